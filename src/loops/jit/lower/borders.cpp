#include <algorithm>

#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/lower/margins.h"
#include "loops/jit/lower/tiles.h"
#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

constexpr size_t kMostBorders = 32;

/// Rewrites the body of a loop for the passes in its middle.
class InteriorMaker {
 public:
  InteriorMaker(For& loop, const Ranges& ranges) : variable_(loop.variable) {
    decide(loop.body, ranges_inside(loop, ranges));
  }

  /// Those that the middle lies within.
  std::vector<Linear> margins;

 private:
  void decide(Body& body, const Ranges& ranges) {
    for (ir::Stmt& stmt : body) {
      if (For* loop = stmt.as<For>()) {
        inner_loops_.push_back(loop);
        decide(loop->body, ranges_inside(*loop, ranges));
        inner_loops_.pop_back();
        continue;
      }
      for_own_expressions(stmt, [&](Expr& expr) {
        expr = rewrite(expr, [&](const Expr& node) { return decided(node, ranges); });
      });
      if (auto* branch = stmt.as<ir::If>()) decide(branch->body, ranges);
    }
  }

  Expr decided(const Expr& node, const Ranges& ranges) {
    const bool is_extreme = node.op() == Op::Min || node.op() == Op::Max;
    if ((!is_extreme && !is_comparison(node.op())) || node[0].type() != Type::Int64) return node;
    const std::optional<Linear> margin = margin_of(is_extreme ? is_at_most(node[0], node[1]) : node, ranges);
    const std::optional<ir::Interval> range = margin ? exact_interval_of(*margin, ranges) : std::nullopt;
    if (!range) return node;
    const bool mostly_holds = range->highest / 2 + range->lowest / 2 >= 0;
    if (!require(mostly_holds ? *margin : Linear{-1} - *margin, ranges)) return node;
    if (!is_extreme) return ir::truth(mostly_holds);
    return node[mostly_holds == (node.op() == Op::Min) ? 0 : 1];
  }

  bool require(const Linear& in_pass, const Ranges& ranges) {
    std::optional<Linear> margin = in_pass;
    for (auto loop = inner_loops_.rbegin(); margin && loop != inner_loops_.rend(); ++loop)
      margin = margin_over(**loop, *margin, Holds::InAll);
    if (!margin || !margin->is_linear_in(variable_) || margin->coefficient_of(variable_) == 0) return false;
    const std::optional<ir::Interval> range = exact_interval_of(*margin, ranges);
    if (!range || !range->is_within(-kMaxSize, kMaxSize) || range->highest < 0) return false;
    if (std::ranges::count(margins, *margin) > 0) return true;
    if (margins.size() == kMostBorders) return false;
    margins.push_back(*margin);
    return true;
  }

  std::string variable_;
  std::vector<const For*> inner_loops_;
};

}  // namespace

std::vector<For> peel_borders(For loop, const Ranges& ranges) {
  For interior = loop;
  const std::vector<Linear> margins = InteriorMaker(interior, ranges).margins;
  if (margins.empty() || !has_plain_bounds(loop)) return {std::move(loop)};
  return cut_at_margins(loop, std::move(interior), margins, ranges);
}

}  // namespace mlc::jit
