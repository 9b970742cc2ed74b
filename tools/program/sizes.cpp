#include "program/sizes.h"

#include "stur/sizes.h"
#include "support/text.h"

namespace mlc::cli {

void settle_sizes(Request& request) {
  const stur::Program& program = request.program;
  stur::GivenShapes given;
  for (const auto& [name, file] : request.inputs) {
    if (!is_raw_input(file.name)) given[name] = {concat("'", file.name, "'"), file.header.shape};
  }
  if (!request.runs) {
    stur::infer_sizes(program, given, request.options.sizes);
    return;
  }
  stur::settle_sizes(program, given, request.options.sizes, "add --set");
  for (auto& [name, file] : request.inputs) {
    if (!is_raw_input(file.name)) continue;
    const stur::Tensor& tensor = program.tensor(name);
    const Shape shape = request.shape_of(tensor);
    try {
      file = open_raw_array(file.name, request.dtype, shape);
    } catch (const Failure& failure) {
      program.refuse(tensor.position, failure.what());
    }
  }
}

}  // namespace mlc::cli
