#pragma once

#include <vector>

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
  bool has_intermediates_;
};

}  // namespace mlc::reference
