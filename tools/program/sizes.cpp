#include "program/sizes.h"

#include "stur/sizes.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

stur::GivenShape shape_in(const ArrayFile& file) { return {concat("'", file.name, "'"), file.header.shape}; }

}  // namespace

void infer_sizes(Request& request) {
  std::map<std::string, stur::GivenShape> given;
  for (const auto& [name, file] : request.inputs) {
    if (!is_raw_input(file.name)) given[name] = shape_in(file);
  }
  stur::infer_sizes(request.program, given, request.options.sizes);
}

void check_sizes(Request& request) {
  const stur::Program& program = request.program;
  stur::check_all_symbols_set(program, request.options.sizes, "add --set");
  for (auto& [name, file] : request.inputs) {
    const stur::Tensor& tensor = program.tensor(name);
    if (is_raw_input(file.name)) {
      const Shape shape = request.shape_of(tensor);
      try {
        file = open_raw_array(file.name, request.dtype, shape);
      } catch (const Failure& failure) {
        program.refuse(tensor.position, failure.what());
      }
    }
    stur::check_shape(program, tensor, shape_in(file), request.options.sizes);
  }
}

}  // namespace mlc::cli
