#pragma once

// How far rounding moves a result. The textbook bound, the whole expression on absolute values, is of no use
// in a network: with signed data it outgrows the values at every step. There are two estimates instead.
//
// The usual error takes roundings to be independent, so that their squares add up. It is cheap and tight,
// and holds for random data. It is kept as a scale: the error is at most the type's tolerance times that.
//
// Other data can round the same way again and again, and any can amplify an early error. For that, a probe
// moves each intermediate by the most that its own sum could lose, and the caller sees where the result ends
// up.

#include <cstdint>

#include "reference/evaluate.h"
#include "support/random.h"

namespace mlc::reference {

class Rounding {
 public:
  explicit Rounding(const Evaluation& evaluation)
      : precision_(precision_of(evaluation.dtype)),
        slices_per_sum_(evaluation.slices_per_sum),
        is_random_(evaluation.is_random) {}

  /// The step's result, with the squared scales of its usual error.
  Tensor with_usual_error(const Step& step) const;

  /// The most that each of the step's `sums` could lose on this kind of data, if the operands were exact.
  Numbers worst_losses(const Step& step, const Tensor& sums) const;
  /// The step's result, moved by those. Probe 0 moves all elements away from zero, probe 1 moves them the
  /// same way, and the others toss a coin for each.
  Tensor moved_by_worst_losses(const Step& step, int probe, Random& random) const;

 private:
  double roundings_in_sequence(const Step& step) const;
  double usual_share(const Step& step) const;

  Precision precision_;
  int64_t slices_per_sum_;
  bool is_random_;
};

/// The step's result, with the scales that it inherits, and `own_weight` times the squares of its terms.
Tensor with_scales(const Step& step, double own_weight, double tolerance);

}  // namespace mlc::reference
