#pragma once

#include <optional>
#include <vector>

#include "reference/factors.h"
#include "reference/narrowing.h"
#include "reference/rounding.h"
#include "reference/verdict.h"

namespace mlc::reference {

/// Compares slices of an evaluation's output with what they should be.
class Judge {
 public:
  Judge(const Formula& formula, const Schedule& schedule, const Evaluation& evaluation,
        const CheckOptions& options);

  void compare(const Slice& slice, Tally& tally) const;

 private:
  struct Element;

  void compare_integers(const Slice& slice, Tally& tally) const;
  void compare_floating(const Slice& slice, Tally& tally) const;
  /// Calls `visit(point, offset)` with each element's place in `sums` and in the output.
  template <typename Visit>
  void for_each_element(const Slice& slice, const Tensor& sums, const Visit& visit) const;

  /// False if it is further off than usual, and so is yet to be tallied.
  bool tally_if_usual(const Element& element, Tally& tally) const;
  bool may_be_out_of_range(const Element& element) const;
  /// Widens their scales to what rounding can do at worst.
  void allow_for_worst_rounding(const Slice& slice, std::vector<Element>& unusual, const Tally& tally) const;
  void add(const Element& element, Tally& tally) const;

  const Formula& formula_;
  const Schedule& schedule_;
  const Evaluation& evaluation_;
  CheckOptions options_;
  Precision precision_;
  Rounding rounding_;
  Factors factors_;
  /// For a result that is stored with fewer digits than its sums have.
  std::optional<Narrowing> narrowing_;
  bool has_intermediates_;
};

}  // namespace mlc::reference
