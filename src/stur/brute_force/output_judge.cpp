#include "stur/brute_force/output_judge.h"

#include <cmath>

#include "support/text.h"

namespace mlc::stur::brute_force {

OutputJudge::OutputJudge(const Context& context, const Tensor& output)
    : context_(context),
      name_(output.name),
      shape_(array_shape_of(output, context.run.sizes)),
      slack_(context.tensors.at(name_)->slack),
      data_(context.run.arrays.at(name_)),
      precision_(reference::precision_of(context.run.dtype)),
      tally_(context.run.dtype) {
  if (context.run.is_left_out.contains(name_) && !output.packing)
    is_left_out_ = context.run.is_left_out.at(name_);
}

void OutputJudge::compare(int64_t offset, const Value& want) {
  // What cancels or is NaN even on positive random data does so by the program's design.
  const bool is_by_design = context_.run.is_positive_stand_in;
  const double got = context_.element(data_, offset);
  if (want.state == Value::State::Unspecified) return;
  // The infinity of an empty search is no overflow. Like a structural zero, it is the same on any data.
  if (context_.has_empty_search && std::isinf(got) && got == want.number) {
    tally_.add(0, 0, 0);
    return;
  }
  is_constant_ = is_constant_ && want.state == Value::State::StructuralZero;
  if (want.state == Value::State::Lost) {
    if (!is_by_design) tally_.add_lost();
    return;
  }
  if (may_be_out_of_range(got, want)) {
    if (!is_by_design || !std::isnan(want.number)) tally_.add_out_of_range();
    return;
  }
  const double error = std::abs(got - want.number);
  double size = std::abs(want.number);
  if (is_by_design && tally_.allows(size, want.scale)) size = want.scale;
  const bool is_usual = tally_.allows(error, want.scale);
  if (!is_usual) tally_.note_unusual_error();
  if (tally_.add(error, is_usual ? want.scale : slack_ * want.scale, size)) {
    tally_.blame(concat(name_, '(', join(point_at(shape_, offset), ", "), ')'), got, want.number);
  }
}

CheckResult OutputJudge::verdict() {
  if (context_.saturated_calls > context_.calls * 99 / 100) {
    tally_.doubt("the functions are saturated, and hide their arguments");
  }
  return tally_.verdict(is_constant_);
}

bool OutputJudge::may_be_out_of_range(double got, const Value& want) const {
  // Whether an infinity turns into NaN depends on how the terms are grouped.
  if (!std::isfinite(want.number)) return !std::isfinite(got) && got != -want.number;
  return !std::isfinite(got) && want.scale > precision_.largest;
}

}  // namespace mlc::stur::brute_force
