#pragma once

#include <span>
#include <string_view>

#include "runtime/operands.h"
#include "support/dtype.h"
#include "support/touch.h"

namespace mlc {

/// An einsum that is compiled and run in one call.
struct OneShot {
  std::string_view expression;
  std::span<const OperandView> inputs;
  OperandView output;
  Touches touches;
  DType dtype = DType::Float32;
  /// If given, it is called before compiling, and may throw to refuse the expression.
  void (*check_expression)(const Expression&) = nullptr;
};

/// Compiles only if no recent call was the same in all but its data. Throws.
void run_one_shot(const OneShot& call);

}  // namespace mlc
