#pragma once

#include <cmath>
#include <string>

#include "stur/brute_force/dense_tensor.h"
#include "support/text.h"

namespace mlc::stur::brute_force {

/// Compares the elements of one output.
class OutputJudge {
 public:
  OutputJudge(const Context& context, const std::string& name)
      : context_(context),
        name_(name),
        tensor_(*context.tensors.at(name)),
        data_(context.run.arrays.at(name)),
        precision_(reference::precision_of(context.run.dtype)),
        tally_(context.run.dtype) {
    const auto found = context.run.is_left_out.find(name);
    if (found != context.run.is_left_out.end()) is_left_out_ = found->second;
  }

  bool is_zero(int64_t offset) const { return context_.element(data_, offset) == 0; }
  bool is_left_out(int64_t offset) const { return is_left_out_ && is_left_out_(tensor_.indices_of(offset)); }
  const Tally& tally() const { return tally_; }

  void compare(int64_t offset, const Value& want) {
    is_constant_ = is_constant_ && want.state == Value::State::StructuralZero;
    if (want.state == Value::State::Unspecified) return;
    const double got = context_.element(data_, offset);
    if (want.state == Value::State::Lost || may_be_out_of_range(got, want)) return tally_.add_blind();
    double size = std::abs(want.number);
    if (context_.run.is_positive_stand_in && tally_.allows(size, want.scale)) size = want.scale;
    if (tally_.add(std::abs(got - want.number), want.scale, size)) {
      tally_.blame(concat(name_, '(', join(tensor_.indices_of(offset), ", "), ')'), got, want.number);
    }
  }

  CheckResult verdict() const { return tally_.verdict(is_constant_); }

 private:
  bool may_be_out_of_range(double got, const Value& want) const {
    // Whether an infinity turns into NaN depends on how the terms are grouped.
    if (!std::isfinite(want.number)) return !std::isfinite(got) && got != -want.number;
    return !std::isfinite(got) && want.scale > precision_.largest;
  }

  const Context& context_;
  const std::string& name_;
  DenseTensor& tensor_;
  const void* data_;
  reference::Precision precision_;
  std::function<bool(std::span<const int64_t>)> is_left_out_;
  Tally tally_;
  bool is_constant_ = true;
};

}  // namespace mlc::stur::brute_force
