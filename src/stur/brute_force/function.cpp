#include "stur/brute_force/function.h"

namespace mlc::stur::brute_force {

Function::Function(Context& context, const Call& call, Scope scope, Position position)
    : context_(context), function_(call.function) {
  scope.add(call.searched);
  arguments_.emplace_back(context, call.argument, scope);
  if (!call.second.empty()) arguments_.emplace_back(context, call.second, scope);
  if (!call.is_search()) return;
  range_.emplace(context.program, Product{.comparisons = call.range, .position = position}, context.run.sizes,
                 scope, Search::Pieces::Square);
}

bool Function::may_lack_numbers() const {
  return function_ == ir::Op::Log || function_ == ir::Op::Sqrt ||
         std::ranges::any_of(arguments_, &Sum::may_lack_numbers);
}

std::vector<Value> Function::values_in(Box box) {
  if (range_) return extremes_in(box);
  std::vector<Value> values = arguments_.front().values_in(box);
  if (arguments_.size() == 1) {
    for (Value& value : values) value = apply(value);
    return values;
  }
  const std::vector<Value> others = arguments_.back().values_in(box);
  for (size_t at = 0; at < values.size(); ++at)
    values[at] = extreme_of(function_, values[at], others[at], context_.tolerance);
  return values;
}

std::vector<Value> Function::extremes_in(Box box) {
  constexpr double kLargestSlab = 1 << 18;
  // Any candidate wins over this, and is then in its own state.
  const Value none = {.number = function_ == ir::Op::Max ? -HUGE_VAL : HUGE_VAL};
  std::vector<Value> extremes(static_cast<size_t>(volume_of(box)), none);
  std::vector<int64_t> point;
  for (range_->start_in(box); range_->next(context_.work);) {
    context_.work.charge(volume_of(range_->box()));
    for (const std::vector<Interval>& slab : slabs_of(range_->box(), kLargestSlab)) {
      const std::vector<Value> candidates = arguments_.front().values_in(slab);
      auto candidate = candidates.begin();
      for_each_point(slab, point, [&] {
        Value& extreme = extremes[offset_in(box, point)];
        extreme = extreme_of(function_, extreme, *candidate++, context_.tolerance);
      });
    }
  }
  for (Value& extreme : extremes) {
    if (extreme.state != none.state || extreme.number != none.number) continue;
    extreme = Value::exactly(none.number);
    context_.has_empty_search = true;
  }
  return extremes;
}

Value Function::apply(const Value& argument) {
  constexpr double kStepsOfFunction = 10;
  context_.work.charge(kStepsOfFunction);
  const std::optional<bool> saturates = is_saturated(function_, argument.number);
  if (saturates && argument.state == Value::State::Known) {
    ++context_.calls;
    context_.saturated_calls += *saturates ? 1 : 0;
  }
  return apply_function(function_, argument, context_.tolerance);
}

}  // namespace mlc::stur::brute_force
