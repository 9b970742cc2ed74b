#pragma once

#include <span>
#include <string_view>

#include "api/dense.h"
#include "support/touch.h"

namespace mlc {

/// An einsum that is compiled and run in one call.
struct OneShot {
  std::string_view expression;
  std::span<const Dense> inputs;
  Dense output;
  Touches touches;
  bool must_be_single_contraction = false;
};

/// Compiles only if no recent call had the same expression, shapes and touches. Throws.
void run_one_shot(const OneShot& call);

}  // namespace mlc
