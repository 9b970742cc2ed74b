#pragma once

#include "loops/ir/facts.h"
#include "loops/ir/program.h"

namespace mlc::ir {

/// An expression of the same value wherever the facts hold. Int64 sums get their canonical linear form, and
/// quotients, remainders, minima, maxima and conditions that the facts decide are gone. Arithmetic on reals
/// stays as written.
Expr simplify(const Expr& expr, const Facts& facts = {});

/// Simplifies each expression with what the loops around it say, and resolves the conditions that are
/// constant. Every loop and block that can be reached stays, so that it can still be found by name.
Body simplify(Body body, Facts facts);
Program simplify(Program program);

}  // namespace mlc::ir
