#include "stur/brute_force/source.h"

namespace mlc::stur::brute_force {
namespace {

class Function : public Source {
 public:
  Function(Context& context, const Call& call, Scope scope, Position position)
      : context_(context), function_(call.function) {
    scope.add(call.searched);
    first_ = make_sum(context, call.argument, scope);
    if (!call.second.empty()) second_ = make_sum(context, call.second, scope);
    may_lack_numbers = function_ == ir::Op::Log || function_ == ir::Op::Sqrt || first_->may_lack_numbers ||
                       (second_ && second_->may_lack_numbers);
    slack = std::max(first_->slack, second_ ? second_->slack : 0);
    if (!call.is_search()) return;
    range_.emplace(context.program, Product{.comparisons = call.range, .position = position},
                   context.run.sizes, scope, Search::Pieces::Square);
  }

  std::vector<Value> values_in(Box box) override {
    if (range_) return extremes_in(box);
    std::vector<Value> values = first_->values_in(box);
    const std::vector<Value> others = second_ ? second_->values_in(box) : std::vector<Value>();
    for (size_t at = 0; at < values.size(); ++at)
      values[at] =
          second_ ? extreme_of(function_, values[at], others[at], context_.tolerance) : apply(values[at]);
    return values;
  }

 private:
  std::vector<Value> extremes_in(Box box) {
    constexpr double kLargestSlab = 1 << 18;
    // Any candidate wins over this, and is then in its own state.
    const Value none = {.number = function_ == ir::Op::Max ? -HUGE_VAL : HUGE_VAL};
    std::vector<Value> extremes(static_cast<size_t>(volume_of(box)), none);
    std::vector<int64_t> point;
    for (range_->start_in(box); range_->next(context_.work);) {
      context_.work.charge(volume_of(range_->box()));
      for (const std::vector<Interval>& slab : slabs_of(range_->box(), kLargestSlab)) {
        const std::vector<Value> candidates = first_->values_in(slab);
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

  Value apply(const Value& argument) {
    constexpr double kStepsOfFunction = 10;
    context_.work.charge(kStepsOfFunction);
    const std::optional<bool> saturates = is_saturated(function_, argument.number);
    if (saturates && argument.state == Value::State::Known) {
      ++context_.calls;
      context_.saturated_calls += *saturates ? 1 : 0;
    }
    return apply_function(function_, argument, context_.tolerance);
  }

  Context& context_;
  ir::Op function_;
  SourcePtr first_;
  SourcePtr second_;
  /// Of a search: the outer variables, and then the searched ones.
  std::optional<Search> range_;
};

}  // namespace

SourcePtr make_function(Context& context, const Call& call, Scope outer, Position position) {
  return std::make_shared<Function>(context, call, std::move(outer), position);
}

}  // namespace mlc::stur::brute_force
