#include "reference/verdict.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

/// An element shows its leading digits if its error is within this many tolerances of its own size.
constexpr double kTolerancesOfTellingElement = 10;
/// Some elements of any signed result cancel by chance.
constexpr double kLeastTellingShare = 0.9;

std::string format_number(reference::Complex number, DType dtype) {
  std::ostringstream text;
  text.precision(1 + static_cast<int>(facts_of(sum_type_of(dtype)).digits * std::log10(2)));
  text << number.real();
  if (is_complex(dtype)) text << std::showpos << number.imag() << 'j';
  return text.str();
}

}  // namespace

double Tally::relative(double error, double scale) const {
  if (!std::isfinite(error)) return std::numeric_limits<double>::infinity();
  // An error below the least normal number is right, unless that is the 1 of integers.
  return error / std::fmax(scale, is_integer(dtype_) ? 1 : precision_.smallest / precision_.tolerance);
}

bool Tally::add(double error, double scale, double size) {
  ++elements_;
  if (size >= precision_.smallest) {
    ++(error <= kTolerancesOfTellingElement * precision_.tolerance * size ? telling_ : cancelled_);
  } else if (size > 0 || error > 0) {
    ++(error > precision_.smallest ? cancelled_ : out_of_range_);
  }
  largest_difference_ = std::max(largest_difference_, error);
  largest_size_ = std::max(largest_size_, size);
  const double relative_error = relative(error, scale);
  if (relative_error <= max_error_) return false;
  max_error_ = relative_error;
  return is_wrong();
}

void Tally::add_lost() {
  ++elements_;
  ++cancelled_;
}

void Tally::add_out_of_range() {
  ++elements_;
  ++out_of_range_;
}

void Tally::note_unusual_error() {
  has_unusual_error_ = true;
  doubt("the errors are larger than usual, though rounding can explain them");
}

void Tally::blame(const std::string& element, reference::Complex got, reference::Complex want) {
  blame_ = concat(element, " is ", format_number(got, dtype_), ", not ", format_number(want, dtype_));
}

void Tally::blame_integer(const std::string& element, int64_t got, int64_t want) {
  blame_ = concat(element, " is ", got, ", not ", want);
}

std::string Tally::reason_for_doubt() const {
  const int64_t live = telling_ + cancelled_ + out_of_range_;
  if (elements_ == 0) return "no element has a value to compare";
  if (live == 0) return "all elements are zero";
  const bool too_few_tell = static_cast<double>(telling_) < kLeastTellingShare * static_cast<double>(live);
  if (too_few_tell && out_of_range_ > cancelled_) {
    return concat("elements are NaN, infinite or beyond the range of ", name_of(dtype_));
  }
  if (too_few_tell ||
      largest_difference_ > kTolerancesOfTellingElement * precision_.tolerance * largest_size_) {
    return "rounding leaves too few digits of the sums";
  }
  return doubt_;
}

CheckResult Tally::verdict(bool is_constant) const {
  CheckResult result{.max_error = max_error_,
                     .checked_elements = elements_,
                     .has_unusual_error = has_unusual_error_,
                     .finding = blame_};
  if (!is_wrong() && !is_constant) result.finding = reason_for_doubt();
  result.passed = !is_wrong() && result.finding.empty();
  result.conclusive = result.passed || is_wrong();
  return result;
}

CheckResult settle(CheckResult result, const std::function<std::optional<CheckResult>(StandIn)>& check_on) {
  for (const StandIn kind : {StandIn::Signed, StandIn::Positive}) {
    if (result.conclusive) break;
    std::optional<CheckResult> other;
    try {
      other = check_on(kind);
    } catch (const Failure& failure) {
      result.finding += concat(", and other data could not be tried: ", failure.what());
      break;
    }
    if (!other) continue;
    result.used_stand_in = true;
    result.passed = other->passed;
    result.conclusive = other->conclusive;
    result.max_error = std::max(result.max_error, other->max_error);
    if (other->is_wrong()) result.finding = "on stand-in data, " + other->finding;
  }
  return result;
}

}  // namespace mlc
