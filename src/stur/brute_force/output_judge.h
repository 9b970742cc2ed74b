#pragma once

#include "stur/brute_force/source.h"

namespace mlc::stur::brute_force {

/// Compares the elements of one output.
class OutputJudge {
 public:
  OutputJudge(const Context& context, const Tensor& output);

  bool is_zero(int64_t offset) const { return context_.element(data_, offset) == 0; }
  bool is_left_out(int64_t offset) const { return is_left_out_ && is_left_out_(point_at(shape_, offset)); }
  const Shape& shape() const { return shape_; }
  const Tally& tally() const { return tally_; }

  void compare(int64_t offset, const Value& want);
  CheckResult verdict();

 private:
  bool may_be_out_of_range(double got, const Value& want) const;

  const Context& context_;
  const std::string& name_;
  Shape shape_;
  double slack_;
  const void* data_;
  reference::Precision precision_;
  std::function<bool(std::span<const int64_t>)> is_left_out_;
  Tally tally_;
  bool is_constant_ = true;
};

}  // namespace mlc::stur::brute_force
