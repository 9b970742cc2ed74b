#include "stur/sets/box.h"

#include <algorithm>

namespace mlc::stur {

std::optional<Box> narrowed(Box box, const Expr& condition) {
  for (const Expr& part : conjuncts_of(condition)) {
    if (part.as_integer() == 1) continue;
    const Names names = names_in({part});
    const auto limits = names.size() == 1 ? solve_for(names.front(), part) : std::nullopt;
    if (!limits) return std::nullopt;
    ir::Interval& range = box[names.front()];
    if (limits->begin) range.lowest = std::max(range.lowest, limits->begin->integer());
    if (limits->end) range.highest = std::min(range.highest, limits->end->integer() - 1);
    if (range.lowest > range.highest) return std::nullopt;
  }
  return box;
}

Exprs conditions_of(const Box& box) {
  Exprs conditions;
  for (const auto& [name, range] : box) {
    if (range.lowest != INT64_MIN) conditions.push_back(is_at_most(range.lowest, Expr::variable(name)));
    if (range.highest != INT64_MAX) conditions.push_back(is_at_most(Expr::variable(name), range.highest));
  }
  return conditions;
}

bool lies_within(const Box& inner, const Box& outer) {
  return std::ranges::all_of(outer, [&](const auto& bound) {
    const auto own = inner.find(bound.first);
    return own != inner.end() && own->second.is_within(bound.second.lowest, bound.second.highest);
  });
}

}  // namespace mlc::stur
