#pragma once

// What the checks of einsums and of STUR programs conclude, and how. Each element is first held against what
// rounding can explain; one that is further off makes the result wrong. But where sums cancel or overflow,
// rounding can explain anything. So a result passes only if it also matches in its leading digits. If it
// does neither, the same code runs on stand-in data, since the code does not depend on its data.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "reference/precision.h"

namespace mlc {

struct CheckResult {
  bool passed = false;
  /// False if the check could not tell wrong from right. It has not passed then.
  bool conclusive = false;
  /// Relative to the size of the terms that were summed. Above the type's tolerance, the result is wrong.
  double max_error = 0;
  bool sampled = false;
  int64_t checked_elements = 0;
  /// Whether an element of the given data is further off than rounding usually takes it.
  bool has_unusual_error = false;
  bool used_stand_in = false;
  /// The worst element of a wrong result, or else why the given data did not settle the matter.
  std::string finding;

  bool is_wrong() const { return conclusive && !passed; }
};

/// Gathers what the elements of one tensor show.
class Tally {
 public:
  explicit Tally(DType dtype) : dtype_(dtype), precision_(reference::precision_of(dtype)) {}

  /// An error of up to the type's tolerance times `scale` is right. `size` is the magnitude of the number
  /// whose digits the element shows. True if it is wrong, and the worst so far.
  bool add(double error, double scale, double size);
  /// An element that is NaN, infinite or too small to have all its digits, as it may be.
  void add_out_of_range();
  /// One that cancellation or rounding has left without a value to compare with.
  void add_lost();
  /// Tells that an element's scale had to be wider than usual.
  void note_unusual_error();
  /// For a doubt that no count of good elements can outweigh.
  void doubt(std::string reason) { doubt_ = std::move(reason); }
  /// For the element that `add` has just called the worst.
  void blame(const std::string& element, reference::Complex got, reference::Complex want);
  void blame_integer(const std::string& element, int64_t got, int64_t want);

  bool allows(double error, double scale) const { return relative(error, scale) <= precision_.tolerance; }
  bool is_wrong() const { return max_error_ > precision_.tolerance; }
  int64_t elements() const { return elements_; }

  /// `is_constant` tells that no data would give another result, which then needs no digits to show.
  CheckResult verdict(bool is_constant) const;

 private:
  double relative(double error, double scale) const;
  std::string reason_for_doubt() const;

  DType dtype_;
  reference::Precision precision_;
  int64_t elements_ = 0;
  // Zeros that match are none of these three.
  int64_t telling_ = 0;
  int64_t cancelled_ = 0;
  int64_t out_of_range_ = 0;
  double max_error_ = 0;
  bool has_unusual_error_ = false;
  double largest_difference_ = 0;
  double largest_size_ = 0;
  std::string doubt_;
  std::string blame_;
};

/// Random signs show more faults; positive numbers cannot cancel.
enum class StandIn : uint8_t { Signed, Positive };

/// Leaves a conclusive result as it is. Otherwise goes on with stand-ins, until one settles the matter.
/// `check_on` runs the code on that kind of data and checks it, or gives nothing if the kind does not suit.
CheckResult settle(CheckResult result, const std::function<std::optional<CheckResult>(StandIn)>& check_on);

}  // namespace mlc
