#pragma once

#include "loops/ir/interval.h"
#include "stur/sets/algebra.h"

namespace mlc::stur {

/// A region that bounds each variable by numbers, as all regions of a dense program do. It is not empty.
using Box = ir::Ranges;

/// Absent if the condition is more than such bounds, or leaves no point.
std::optional<Box> narrowed(Box box, const Expr& condition);
Exprs conditions_of(const Box& box);
bool lies_within(const Box& inner, const Box& outer);

}  // namespace mlc::stur
