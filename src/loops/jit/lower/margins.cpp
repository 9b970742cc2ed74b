#include "loops/jit/lower/margins.h"

#include "loops/ir/simplify.h"
#include "loops/jit/lower/lane_analysis.h"
#include "support/failure.h"

namespace mlc::jit {

std::optional<Linear> margin_of(const Expr& inequality, const Ranges& ranges) {
  const Op op = inequality.op();
  if ((op != Op::Less && op != Op::LessOrEqual) || contains(inequality, Op::Load) ||
      !compares_indices(inequality, ranges))
    return std::nullopt;
  return ir::to_linear(inequality[1] - inequality[0] - (op == Op::Less ? 1 : 0));
}

std::optional<Linear> margin_over(const For& loop, const Linear& margin, Holds holds) {
  const int64_t slope = margin.coefficient_of(loop.variable);
  if (!margin.is_linear_in(loop.variable) || (slope != 0 && !has_plain_bounds(loop))) return std::nullopt;
  const Expr pass = (slope > 0) == (holds == Holds::InAll) ? loop.begin : loop.end - 1;
  return margin + ir::to_linear(pass - Expr::variable(loop.variable)) * slope;
}

std::vector<For> cut_at_margins(const For& loop, For middle, const std::vector<Linear>& margins,
                                const Ranges& ranges) {
  for (const Linear& margin : margins) {
    const int64_t slope = margin.coefficient_of(loop.variable);
    const Expr rest = to_expr(margin - ir::to_linear(Expr::variable(loop.variable)) * slope);
    ensure(slope != 0, "a loop is cut at margins that move with it");
    if (slope > 0) middle.begin = simplify(max(middle.begin, (slope - 1 - rest) / slope), ranges);
    if (slope < 0) middle.end = simplify(min(middle.end, rest / -slope + 1), ranges);
  }
  std::vector<For> parts;
  if (middle.begin != loop.begin)
    parts.emplace_back(loop).end = simplify(min(middle.begin, loop.end), ranges);
  parts.push_back(middle);
  if (middle.end != loop.end)
    parts.emplace_back(loop).begin = simplify(max(middle.begin, middle.end), ranges);
  return parts;
}

}  // namespace mlc::jit
