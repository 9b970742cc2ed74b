// Einsums that are compiled and run in one call. Those of recent calls are kept.

#pragma once

#include "binding/contraction.h"

namespace mlc::python {

struct Call {
  std::string_view expression;
  std::span<const Array> operands;
  /// Its `object` may be null.
  Array out;
  DType dtype = DType::Float64;
  Order order = Order::Keep;
  std::vector<int> conjugated;
  PathSteps path;
  std::optional<int64_t> memory_limit;
};

/// Gives `out`, a new array, or where NumPy does, a view. Throws.
nb::object run_call(const Call& call);

/// The result of `einsum(*arguments, out=out, order=order)` if nothing in that needs converting, and
/// otherwise None. Most calls are of this kind, and are spared the Python code that the others take.
nb::object try_plain_call(const nb::tuple& arguments, nb::handle out, nb::handle order);

}  // namespace mlc::python
