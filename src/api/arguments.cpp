#include "api/arguments.h"

#include "einsum/bind.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {

Touch to_touch(UnaryType type) {
  switch (type) {
    case UnaryType::None:
    case UnaryType::Identity:
      return Touch::None;
    case UnaryType::Zero:
      return Touch::Zero;
    case UnaryType::ReLU:
      return Touch::Relu;
  }
  throw Failure(Cause::InvalidOption,
                concat("there is no UnaryType with the value ", static_cast<int>(type)));
}

Shape to_shape(std::span<const uint64_t> dim_sizes) {
  for (const uint64_t size : dim_sizes) {
    if (size > kMaxSize) throw_size_overflow();
  }
  return {dim_sizes.begin(), dim_sizes.end()};
}

Tree bind_operands(const Expression& expression, const std::vector<Shape>& inputs, const Shape& output) {
  Tree tree = bind_shapes(expression, inputs, /*strict=*/false);
  const Shape result = tree.shape_of(tree.root().labels);
  if (result == output) return tree;
  throw Failure(Cause::WrongShape, concat("the output has shape ", format_shape(output),
                                          ", but the expression gives ", format_shape(result)));
}

}  // namespace mlc
