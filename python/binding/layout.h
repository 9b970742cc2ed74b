// Where the elements of a result lie, by NumPy's rules.

#pragma once

#include <optional>
#include <vector>

#include "binding/arrays.h"
#include "einsum/tree.h"

namespace mlc::python {

/// NumPy's `order`. Keep follows the operands as far as they agree.
enum class Order : char { RowMajor = 'C', ColumnMajor = 'F', Keep = 'K' };

Strides result_strides(const Tree& tree, const std::vector<Form>& inputs, Order order);

/// If the result is a view of the only operand, the `targets` of `rearranged`.
std::optional<std::vector<int>> axes_of_view(const Tree& tree);

}  // namespace mlc::python
