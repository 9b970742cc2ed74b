#include "job/operand.h"

#include "spec/values.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

/// An operand before the result's type is known. If it has no type of its own, it takes that.
struct Source {
  Operand operand;
  std::optional<ElementType> element;
};

void add_sources(const std::string& name, ArrayOpener& opener, std::vector<Source>& sources) {
  if (is_random_input(name)) {
    const std::optional<DType> dtype = dtype_of_random_input(name);
    sources.push_back({.element = dtype ? std::optional(element_type_of(*dtype)) : std::nullopt});
  } else if (is_raw_input(name)) {
    sources.push_back({.operand = {.file = ArrayFile{name}, .is_raw = true}});
  } else {
    for (const ArrayFile& file : opener.open_all(name)) sources.push_back({{file}, file.header.element});
  }
}

DType default_dtype(const std::vector<Source>& sources) {
  DType dtype = DType::Float32;
  for (const Source& source : sources) {
    if (source.element) dtype = common_dtype(dtype, natural_dtype(*source.element));
  }
  return dtype;
}

DType dtype_in_memory(const Source& source, DType result) {
  if (!source.element) return result;
  // Random data keeps the type that was asked for, and the compiler refuses one that does not fit.
  return source.operand.file ? operand_dtype(*source.element, result) : *dtype_of(*source.element);
}

}  // namespace

TypedOperands open_operands(const Expression& expression, const Spec& spec, ArrayOpener& opener) {
  std::vector<Source> sources(spec.inputs.empty() ? expression.input_count() : 0);
  for (const std::string& name : spec.inputs) add_sources(name, opener, sources);
  check_operand_count(expression, std::ssize(sources),
                      sources.size() == spec.inputs.size() ? "input file" : "array");

  TypedOperands typed{.result = spec.dtype.value_or(default_dtype(sources))};
  for (Source& source : sources) {
    source.operand.dtype = dtype_in_memory(source, typed.result);
    typed.operands.push_back(std::move(source.operand));
  }
  return typed;
}

void check_operand_count(const Expression& expression, int64_t given, std::string_view what) {
  const int64_t wanted = expression.input_count();
  if (given == wanted) return;
  throw Failure(given < wanted ? Cause::TooFewInputs : Cause::TooManyInputs,
                concat("the expression has ", format_count(wanted, "operand"), ", but ",
                       format_count(given, what), given == 1 ? " was" : " were", " given"));
}

}  // namespace mlc::cli
