#include "loops/ir/interval.h"

#include <algorithm>

#include "loops/ir/scalar.h"

namespace mlc::ir {
namespace {

using MaybeInterval = std::optional<Interval>;
__extension__ using Wide = __int128;

Interval whole_range(Type type) {
  if (type == Type::Bool) return {0, 1};
  if (type == Type::Int32) return {std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max()};
  return {};
}

/// Nothing if a value would wrap around.
MaybeInterval hull_of(std::initializer_list<Wide> values) {
  const auto [lowest, highest] = std::minmax(values);
  if (lowest < INT64_MIN || highest > INT64_MAX) return std::nullopt;
  return Interval{static_cast<int64_t>(lowest), static_cast<int64_t>(highest)};
}

MaybeInterval interval_sum(Interval left, Interval right) {
  return hull_of({Wide{left.lowest} + right.lowest, Wide{left.highest} + right.highest});
}

MaybeInterval interval_product(Interval left, Interval right) {
  return hull_of({Wide{left.lowest} * right.lowest, Wide{left.lowest} * right.highest,
                  Wide{left.highest} * right.lowest, Wide{left.highest} * right.highest});
}

MaybeInterval interval_quotient(Interval value, Interval divisor) {
  if (divisor.lowest < 0) return std::nullopt;
  // A divisor of 0 gives 0, and the next one gives the most.
  const int64_t least = std::max<int64_t>(divisor.lowest, 1);
  return hull_of({floor_divide(value.lowest, least), floor_divide(value.highest, least),
                  floor_divide(value.lowest, divisor.lowest), floor_divide(value.lowest, divisor.highest),
                  floor_divide(value.highest, divisor.highest)});
}

MaybeInterval interval_remainder(Interval value, Interval divisor) {
  if (divisor.lowest < 0) return std::nullopt;
  const int64_t highest = std::max<int64_t>(divisor.highest - 1, 0);
  return Interval{0, value.lowest >= 0 ? std::min(highest, value.highest) : highest};
}

MaybeInterval interval_of_operation(Op op, Interval left, Interval right) {
  switch (op) {
    case Op::Cast:
      return left;
    case Op::Select:
      return Interval{std::min(left.lowest, right.lowest), std::max(left.highest, right.highest)};
    case Op::Add:
      return interval_sum(left, right);
    case Op::Subtract:
      return hull_of({Wide{left.lowest} - right.highest, Wide{left.highest} - right.lowest});
    case Op::Multiply:
      return interval_product(left, right);
    case Op::Divide:
      return interval_quotient(left, right);
    case Op::Modulo:
      return interval_remainder(left, right);
    case Op::Min:
      return Interval{std::min(left.lowest, right.lowest), std::min(left.highest, right.highest)};
    case Op::Max:
      return Interval{std::max(left.lowest, right.lowest), std::max(left.highest, right.highest)};
    case Op::Relu:
      return Interval{std::max<int64_t>(left.lowest, 0), std::max<int64_t>(left.highest, 0)};
    case Op::Negate:
      return hull_of({-Wide{left.highest}, -Wide{left.lowest}});
    case Op::Abs:
      return hull_of({std::max<Wide>({left.lowest, -Wide{left.highest}, 0}),
                      std::max<Wide>(left.highest, -Wide{left.lowest})});
    default:
      return std::nullopt;
  }
}

}  // namespace

Interval interval_of(const Expr& expr, const Ranges& ranges) {
  if (expr.as_integer()) return {expr.integer(), expr.integer()};
  if (expr.op() == Op::Variable) {
    const auto found = ranges.find(expr.name());
    return found == ranges.end() ? Interval() : found->second;
  }
  const Interval whole = whole_range(expr.type());
  if (expr.op() == Op::Load || !is_integer(expr.type()) || !is_integer(expr.operands().back().type()))
    return whole;
  // In the linear form, what cancels is gone: (i + 4) - i is just 4.
  if (expr.type() == Type::Int64 && (expr.op() == Op::Add || expr.op() == Op::Subtract))
    return exact_interval_of(to_linear(expr), ranges).value_or(whole);

  const size_t count = expr.operands().size();
  const Interval right = interval_of(expr[count - 1], ranges);
  const Interval left = count == 1 ? right : interval_of(expr[count - 2], ranges);
  const MaybeInterval result = interval_of_operation(expr.op(), left, right);
  return result && result->is_within(whole.lowest, whole.highest) ? *result : whole;
}

std::optional<Interval> exact_interval_of(const Linear& form, const Ranges& ranges) {
  MaybeInterval sum = Interval{form.constant, form.constant};
  for (const auto& [factor, coefficient] : form.terms) {
    const MaybeInterval multiple = interval_product(interval_of(factor, ranges), {coefficient, coefficient});
    sum = multiple ? interval_sum(*sum, *multiple) : std::nullopt;
    if (!sum) break;
  }
  return sum;
}

Interval range_of(const For& loop, const Ranges& ranges) {
  const Interval begin = interval_of(loop.begin, ranges);
  const int64_t end = interval_of(loop.end, ranges).highest;
  return end > begin.lowest ? Interval{begin.lowest, end - 1} : begin;
}

Ranges ranges_inside(const For& loop, Ranges ranges) {
  ranges.insert_or_assign(loop.variable, range_of(loop, ranges));
  return ranges;
}

int64_t greatest_distance(const Expr& begin, const Expr& end, const Ranges& ranges) {
  int64_t distance = Interval().highest;
  for (const Expr& low : operands_of(Op::Max, begin)) {
    for (const Expr& high : operands_of(Op::Min, end))
      distance = std::min(distance, interval_of(high - low, ranges).highest);
  }
  return distance;
}

Ranges ranges_of_symbols(const Program& program) {
  Ranges ranges;
  for (const std::string& symbol : program.symbols) ranges[symbol] = {0, kMaxSymbolValue};
  return ranges;
}

}  // namespace mlc::ir
