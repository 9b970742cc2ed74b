#include "runtime/operands.h"

#include "einsum/bind.h"
#include "runtime/small_array.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {

Shape to_shape(std::span<const uint64_t> sizes) {
  for (const uint64_t size : sizes) {
    if (size > kMaxSize) throw_size_overflow();
  }
  return {sizes.begin(), sizes.end()};
}

Tree bind_operands(const Expression& expression, const std::vector<Shape>& inputs, const Shape& output) {
  Tree tree = bind_shapes(expression, inputs, /*strict=*/false);
  const Shape result = tree.shape_of(tree.root().labels);
  if (result == output) return tree;
  throw Failure(Cause::WrongShape, concat("the output has shape ", format_shape(output),
                                          ", but the expression gives ", format_shape(result)));
}

void execute_on(const CompiledEinsum& einsum, std::span<const OperandView> inputs,
                const OperandView& output) {
  const SmallArray<const void*> addresses(inputs.size(), [&](size_t number) { return inputs[number].data; });
  einsum.execute(addresses.items(), output.data);
}

}  // namespace mlc
