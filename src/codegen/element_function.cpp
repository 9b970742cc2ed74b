// exp splits its argument into a power of two and a small rest, log does the reverse, and a Taylor series
// serves the rest. tanh and sigmoid build on exp, and so do erf and gelu, through a polynomial for the
// logarithm of erfc. Special arguments are clamped or selected, lane by lane.

#include "codegen/element_function.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "codegen/vector_math.h"

namespace mlc::jit {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What the functions need to know of a type. Their Taylor series are cut off where the next
/// term stays below a fifth of the last place.
struct Precision {
  int fraction_bits;
  int bias;
  int exp_degree;
  int atanh_terms;
  /// ln 2 in two parts. The first is short enough that its product with any exponent is exact.
  double ln2_high;
  double ln2_low;

  /// The least number whose last place is 1: adding it rounds to an integer, which the low bits then hold.
  double rounder() const { return std::ldexp(1.0, fraction_bits); }
};

const Precision& precision_of(const VectorMath& math) {
  static constexpr Precision kSingle = {23, 127, 7, 4, 0x1.62e4p-1, 0x1.7f7d1cf79abcap-20};
  static constexpr Precision kDouble = {52, 1023, 13, 9, 0x1.62e42fee00000p-1, 0x1.a39ef35793c76p-33};
  return math.is_wide() ? kDouble : kSingle;
}

/// erfc(a) = exp(-a P(a)) for 0 <= a <= limit, beyond which erf rounds to 1.
struct TailFit {
  double limit;
  /// Of P, from the constant term up.
  std::span<const double> coefficients;

  int degree() const { return static_cast<int>(coefficients.size()) - 1; }
};

/// The coefficients come from Remez's exchange for -log(erfc a) / a, with the weight a max(erfc a, floor) /
/// erf a, which makes the relative error of erf least. Floors of 1e-6 and 1e-14 keep the tail from going
/// astray.
TailFit tail_fit_of(const VectorMath& math) {
  static constexpr std::array kSingle = {1.128379228,     0.6366149914,   0.1028310856,     -0.01938712072,
                                         0.0003218342541, 0.001150627047, -0.0003391010242, 3.414054885e-05};
  static constexpr std::array kDouble = {
      1.1283791670955126,      0.636619772367623,       0.10277260329939117,     -0.019128446947767812,
      -0.00020919541325762722, 0.0016962118536702395,   -0.000590153134291789,   2.5976303556410517e-05,
      6.423881325027824e-05,   -2.923059768406626e-05,  2.667059246182535e-06,   3.7029443679885335e-06,
      -2.545863163315456e-06,  9.303410824028462e-07,   -2.1394364012891086e-07, 2.465708896702528e-08,
      2.5891549978709246e-09,  -1.877691135349396e-09,  4.4499021205236087e-10,  -6.366870751275461e-11,
      5.7804804550613835e-12,  -3.0897029368592133e-13, 7.449036593921078e-15};
  return math.is_wide() ? TailFit{6, kDouble} : TailFit{4, kSingle};
}

/// The sum of coefficient(k) * x^(k - first), for k from `first` to `last`.
template <typename Coefficient>
Register polynomial(const VectorMath& math, Register x, int first, int last, const Coefficient& coefficient) {
  Register sum = math.real(coefficient(last));
  for (int k = last - 1; k >= first; --k) sum = math.multiply_add(sum, x, math.real(coefficient(k)));
  return sum;
}

double inverse_factorial(int k) {
  double factorial = 1;
  for (int factor = 2; factor <= k; ++factor) factorial *= factor;
  return 1 / factorial;
}

/// x = n * ln 2 + rest, with an integer n and |rest| <= ln 2 / 2.
struct Reduction {
  Register n;
  /// Holds n + offset in its low bits.
  Register biased;
  Register rest;
};

Reduction reduce_by_ln2(const VectorMath& math, Register x, int offset) {
  const Precision& precision = precision_of(math);
  const Register shifter = math.real(precision.rounder() + offset);
  const Register biased = math.multiply_add(x, math.real(std::numbers::log2e), shifter);
  const Register n = math.subtract(biased, shifter);
  const Register coarse = math.multiply_add(n, math.real(-precision.ln2_high), x);
  return {n, biased, math.multiply_add(n, math.real(-precision.ln2_low), coarse)};
}

/// The power of two whose biased exponent lies in the low bits.
Register power_of_two(const VectorMath& math, Register biased) {
  return math.shift(Opcode::ShiftLeft, biased, precision_of(math).fraction_bits);
}

/// Beyond this magnitude, exp is 0 or infinite.
double exp_limit(const Precision& precision) { return 0.7 * (precision.bias + precision.fraction_bits + 1); }

/// For |x| <= exp_limit. Scaling in two steps lets the result overflow, or fade through the subnormals.
Register exp_within_limits(const VectorMath& math, Register x) {
  const Precision& precision = precision_of(math);
  const auto [n, biased, rest] = reduce_by_ln2(math, x, 2 * precision.bias);
  const Register half = math.multiply_add(n, math.real(0.5), math.real(precision.rounder() + precision.bias));
  const Register other_half = math.on_bits().subtract(biased, half);
  const Register series = polynomial(math, rest, 0, precision.exp_degree, inverse_factorial);
  const Register scaled = math.multiply(series, power_of_two(math, half));
  return math.multiply(scaled, power_of_two(math, other_half));
}

/// For a positive, finite x = 2^e * (1 + f), where 1 + f lies within a factor of sqrt 2 from 1.
Register log_of_positive(const VectorMath& math, Register x) {
  const Precision& precision = precision_of(math);
  const VectorMath bits = math.on_bits();
  const Register is_subnormal = math.compare(Opcode::Less, x, math.real(std::ldexp(1.0, 1 - precision.bias)));
  const Register rounder = math.real(precision.rounder());
  const Register normal = math.select(is_subnormal, math.multiply(x, rounder), x);

  constexpr double kLowest = std::numbers::sqrt2 / 2;
  const int64_t lowest =
      math.is_wide() ? std::bit_cast<int64_t>(kLowest) : std::bit_cast<int32_t>(float{kLowest});
  const int64_t one = int64_t{precision.bias} << precision.fraction_bits;
  const Register carried = bits.add(normal, bits.integer(one - lowest));
  const Register fraction =
      bits.apply(Opcode::And, carried, bits.integer((int64_t{1} << precision.fraction_bits) - 1));
  const Register f = math.subtract(bits.add(fraction, bits.integer(lowest)), math.real(1));
  const Register field =
      bits.apply(Opcode::Or, bits.shift(Opcode::ShiftRight, carried, precision.fraction_bits), rounder);
  const double offset = precision.rounder() + precision.bias;
  const Register larger_offset = math.real(offset + precision.fraction_bits);
  const Register e = math.subtract(field, math.select(is_subnormal, larger_offset, math.real(offset)));

  // log(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2 s = f - s f keeps the largest term exact.
  const Register s = math.divide(f, math.add(f, math.real(2)));
  const Register square = math.multiply(s, s);
  const Register series =
      polynomial(math, square, 1, precision.atanh_terms, [](int k) { return 2.0 / (2 * k + 1); });
  const Register correction = math.multiply_add(square, series, math.negate(f));
  const Register small = math.multiply_add(s, correction, math.multiply(e, math.real(precision.ln2_low)));
  return math.multiply_add(e, math.real(precision.ln2_high), math.add(f, small));
}

Register exp_of(const VectorMath& math, Register x) {
  const double limit = exp_limit(precision_of(math));
  const Register not_too_low = math.apply(Opcode::Max, math.real(-limit), x);
  return exp_within_limits(math, math.apply(Opcode::Min, math.real(limit), not_too_low));
}

Register log_of(const VectorMath& math, Register x) {
  const Register result = log_of_positive(math, x);
  const Register zero = math.real(0);
  const Register at_zero = math.real(-kInfinity);
  const Register below_zero = math.real(std::numeric_limits<double>::quiet_NaN());
  const Register undefined = math.select(math.compare(Opcode::Equal, x, zero), at_zero, below_zero);
  const Register finite = math.select(math.compare(Opcode::Less, zero, x), result, undefined);
  return math.select(math.compare(Opcode::Equal, x, math.real(kInfinity)), x, finite);
}

/// exp(x) - 1 without a cancellation near 0, where exp(x) is a normal number.
Register exp_less_one(const VectorMath& math, Register x) {
  const Precision& precision = precision_of(math);
  const auto [n, biased, rest] = reduce_by_ln2(math, x, precision.bias);
  const Register series = polynomial(math, rest, 2, precision.exp_degree, inverse_factorial);
  const Register rest_less_one = math.multiply_add(math.multiply(rest, rest), series, rest);
  const Register scale = power_of_two(math, biased);
  return math.multiply_add(scale, rest_less_one, math.subtract(scale, math.real(1)));
}

Register with_sign_of(const VectorMath& math, Register x, Register magnitude) {
  return math.apply(Opcode::Or, magnitude, math.apply(Opcode::And, x, math.real(-0.0)));
}

/// tanh |x| = m / (m + 2) with m = exp(2 |x|) - 1.
Register tanh_of(const VectorMath& math, Register x) {
  constexpr double kSaturated = 20;
  const Register magnitude = math.apply(Opcode::Min, math.real(kSaturated), math.abs(x));
  const Register m = exp_less_one(math, math.add(magnitude, magnitude));
  return with_sign_of(math, x, math.divide(m, math.add(m, math.real(2))));
}

/// From exp(-|x|), which cannot overflow.
Register sigmoid_of(const VectorMath& math, Register x) {
  const Register negative = math.apply(Opcode::Or, x, math.real(-0.0));
  const Register e =
      exp_within_limits(math, math.apply(Opcode::Max, math.real(-exp_limit(precision_of(math))), negative));
  const Register one = math.real(1);
  const Register numerator = math.select(math.compare(Opcode::Less, x, math.real(0)), e, one);
  return math.divide(numerator, math.add(e, one));
}

Register erf_of(const VectorMath& math, Register x) {
  const TailFit fit = tail_fit_of(math);
  const Register a = math.apply(Opcode::Min, math.real(fit.limit), math.abs(x));
  const Register slope = polynomial(math, a, 0, fit.degree(), [&](int k) { return -fit.coefficients[k]; });
  return with_sign_of(math, x, math.abs(exp_less_one(math, math.multiply(a, slope))));
}

/// max(x, 0) + t Phi(t) with t = -|x| and Phi(t) = erfc(-t / sqrt 2) / 2. It follows matrix products, where
/// each instruction counts, so all factors are folded into the coefficients, and the exponential has the
/// base 2.
Register gelu_of(const VectorMath& math, Register x) {
  using std::numbers::ln2, std::numbers::sqrt2;
  const Precision& precision = precision_of(math);
  const TailFit fit = tail_fit_of(math);
  const Register minus_zero = math.real(-0.0);
  const Register negative = math.apply(Opcode::Or, x, minus_zero);
  const Register is_near = math.compare(Opcode::Less, math.real(-sqrt2 * fit.limit), negative);
  const Register t = math.select(is_near, negative, minus_zero);

  // 2 Phi(t) = 2^(t * slope) = 2^(n + rest), and one less in the bias halves it.
  const Register slope = polynomial(
      math, t, 0, fit.degree(), [&](int k) { return -fit.coefficients[k] / std::pow(-sqrt2, k + 1) / ln2; });
  const Register shifter = math.real(precision.rounder() + precision.bias - 1);
  const Register biased = math.multiply_add(t, slope, shifter);
  const Register rest = math.multiply_add(t, slope, math.subtract(shifter, biased));
  const Register series = polynomial(math, rest, 0, precision.exp_degree - 1,
                                     [](int k) { return std::pow(ln2, k) * inverse_factorial(k); });
  const Register phi = math.multiply(series, power_of_two(math, biased));
  return math.multiply_add(t, phi, math.apply(Opcode::Max, minus_zero, x));
}

}  // namespace

Register apply_function(const VectorMath& math, ElementFunction function, Register x) {
  switch (function) {
    case ElementFunction::Negate:
      return math.negate(x);
    case ElementFunction::Abs:
      return math.abs(x);
    case ElementFunction::Relu:
      return math.extreme(Opcode::Max, math.integer(0), x);
    case ElementFunction::Sqrt:
      return math.apply(Opcode::Sqrt, x);
    case ElementFunction::Exp:
      return exp_of(math, x);
    case ElementFunction::Log:
      return log_of(math, x);
    case ElementFunction::Tanh:
      return tanh_of(math, x);
    case ElementFunction::Sigmoid:
      return sigmoid_of(math, x);
    case ElementFunction::Erf:
      return erf_of(math, x);
    default:
      return gelu_of(math, x);
  }
}

}  // namespace mlc::jit
