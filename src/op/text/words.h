#pragma once

#include <string>

#include "op/compile.h"

namespace mlc {

/// The main pass of an operation in the user's names. Operands are the kernel's, as in a Nest.
class Words {
 public:
  /// `names` are those of the axes before they were fused.
  Words(const OperationPlan& plan, const UserNames& names);
  Words(const Words&) = delete;
  Words& operator=(const Words&) = delete;

  const std::string& axis(int axis) const { return names_.axes[axis]; }
  /// With partial sums, C is one of those.
  std::string tensor(Operand operand) const;
  /// "in0[i,k]"
  std::string element(Operand operand) const;
  /// "in0[i,k] * in1[k,j]"
  std::string term() const;
  /// The tensor's part of a box: "4 i × 16 j".
  std::string box(Operand operand, const Extents& extents) const;
  /// "out[i,j] = the sum over k of in0[i,k] * in1[k,j]"
  std::string formula(Touches touches, bool of_partial_sum) const;

  const Roles roles;
  const Nest nest;

 private:
  std::string indexed(const std::string& name, Operand operand) const;

  UserNames names_;
};

}  // namespace mlc
