#include <algorithm>
#include <utility>

#include "loops/ir/print.h"
#include "loops/ir/simplify.h"
#include "loops/schedule/reshape.h"
#include "loops/schedule/step.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

Expr rounded_up_quotient(const Expr& value, const Expr& divisor) { return (value + (divisor - 1)) / divisor; }

std::vector<Expr> extents_for(const std::vector<int64_t>& factors, const Expr& extent, const Place& place) {
  int64_t product = 1;
  for (const int64_t factor : factors) {
    product = checked_multiply(product, factor == Split::kInferred ? 1 : factor);
  }
  if (std::ranges::count(factors, Split::kInferred) == 0 &&
      !unproven({is_at_most(extent, product)}, place).empty()) {
    refuse_step(concat("the factors give ", product, " passes, but the loop makes ", excerpt_of(extent),
                       "; write _ for one factor to have it inferred"));
  }
  std::vector<Expr> extents;
  for (const int64_t factor : factors) {
    extents.push_back(factor == Split::kInferred ? simplify(rounded_up_quotient(extent, product), place.facts)
                                                 : factor);
  }
  return extents;
}

LoopKind inherited_kind(LoopKind kind, bool is_outermost, bool is_innermost) {
  if (kind == LoopKind::Unrolled) return kind;
  return (kind == LoopKind::Vectorized ? is_innermost : is_outermost) ? kind : LoopKind::Serial;
}

}  // namespace

For split_loop(For loop, const std::vector<int64_t>& factors, const Names& variables, const Place& place) {
  Band band = band_of(std::move(loop), 1);
  const For whole = std::exchange(band.loops, {}).front();
  // An inferred inner extent is a stride, which a negative extent would turn around.
  const bool infers_outermost = factors.front() == Split::kInferred;
  const Expr extent =
      simplify(infers_outermost ? whole.end - whole.begin : max(whole.end - whole.begin, 0), place.facts);
  const std::vector<Expr> extents = extents_for(factors, extent, place);

  Expr done = 0;
  for (size_t level = 0; level < factors.size(); ++level) {
    Expr stride = 1;
    for (size_t inner = level + 1; inner < factors.size(); ++inner) stride = stride * extents[inner];
    const Expr left = rounded_up_quotient(extent - done, stride);
    band.loops.push_back({.variable = variables[level],
                          .end = level == 0 && infers_outermost ? left : min(extents[level], left),
                          .kind = inherited_kind(whole.kind, level == 0, level + 1 == factors.size()),
                          .is_reduction = whole.is_reduction});
    done = done + Expr::variable(variables[level]) * stride;
  }
  band.body = in_new_variables(band.body, {{whole.variable, done + whole.begin}}, variables, place);
  return band.assembled();
}

}  // namespace mlc::ir
