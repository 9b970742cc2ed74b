#include <bit>
#include <limits>

#include "loops/jit/agreement.h"

namespace mlc::jit::testing {
namespace {

struct Function {
  Op op;
  long double (*exact)(long double);
  /// In units of the last place, as docs/jit.md states it.
  double most_error;
};

constexpr std::array<Function, 6> kFunctions = {{
    {Op::Exp, [](long double x) { return std::exp(x); }, 1},
    {Op::Log, [](long double x) { return std::log(x); }, 1},
    {Op::Tanh, [](long double x) { return std::tanh(x); }, 3},
    {Op::Sigmoid, [](long double x) { return 1 / (1 + std::exp(-x)); }, 3},
    {Op::Erf, [](long double x) { return std::erf(x); }, 4},
    {Op::Gelu,
     [](long double x) { return x == -HUGE_VALL ? -0.0L : x / 2 * std::erfc(-x / std::sqrt(2.0L)); }, 2},
}};

/// Special values, any bits at all, and numbers of the sizes at which the functions change.
template <typename Real>
std::vector<Real> sample_arguments() {
  using Limits = std::numeric_limits<Real>;
  using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  std::vector<Real> arguments;
  for (const Real value :
       {Real{0}, Real{1}, Limits::infinity(), Limits::quiet_NaN(), Limits::max(), Limits::min(),
        Limits::denorm_min(), std::log(Limits::max()), std::log(Limits::denorm_min())}) {
    for (const Real near :
         {value, std::nextafter(value, Real{0}), std::nextafter(value, Limits::infinity())}) {
      arguments.insert(arguments.end(), {near, -near});
    }
  }
  Random random(3);
  for (int round = 0; round < 20'000 / kSampling / kSampling; ++round) {
    arguments.push_back(std::bit_cast<Real>(static_cast<Bits>(random.bits())));
    for (const double reach : {0.5, 2.0, 20.0, 0.8 * Limits::max_exponent})
      arguments.push_back(static_cast<Real>((2 * random.fraction() - 1) * reach));
  }
  return arguments;
}

/// The places are those of `scale`.
template <typename Real>
double error_in_last_places(Real actual, long double exact, long double scale) {
  using Limits = std::numeric_limits<Real>;
  const auto rounded = static_cast<Real>(exact);
  if (std::isnan(rounded)) return std::isnan(actual) ? 0 : HUGE_VAL;
  if (std::isnan(actual) || std::signbit(actual) != std::signbit(rounded)) return HUGE_VAL;
  if (std::isinf(rounded) || exact == 0) return actual == rounded ? 0 : HUGE_VAL;
  const long double place =
      std::ldexp(1.0L, std::max(std::ilogb(scale), Limits::min_exponent - 1) - (Limits::digits - 1));
  return static_cast<double>(std::abs(actual - exact) / place);
}

TEST_CASE_TEMPLATE("the JIT's transcendentals keep their bounds everywhere", Real, float, double) {
  if (sizeof(Real) == sizeof(long double)) {
    MESSAGE("skipped: the exact values need a long double that is wider than double");
    return;
  }
  const Type type = sizeof(Real) == 4 ? Type::Float32 : Type::Float64;
  std::vector<Real> arguments = sample_arguments<Real>();
  const int64_t count = std::ssize(arguments);
  const Array x = input("x", {count}, type);
  const Array y = output("y", {count}, type);
  for (const Function& function : kFunctions) {
    std::vector<long double> exact(count);
    std::ranges::transform(arguments, exact.begin(), function.exact);
    for (const Target target : runnable_targets()) {
      for (const LoopKind kind : kScalarAndVector) {
        std::vector<Real> results(count);
        const Program program{
            {}, {x, y}, {loop(i, count, {assign(at(y, {i}), unary(function.op, at(x, {i})))}, kind)}};
        run_compiled(program, std::array<void*, 2>{arguments.data(), results.data()}, target);
        std::pair<double, Real> worst{};
        for (int64_t n = 0; n < count; ++n) {
          const long double scale = function.op == Op::Gelu && arguments[n] < 0 ? arguments[n] : exact[n];
          const double error = error_in_last_places(results[n], exact[n], scale);
          if (error > worst.first) worst = {error, arguments[n]};
        }
        CHECK_MESSAGE(worst.first <= function.most_error, name_of(function.op), "(", worst.second, ") on ",
                      name_of(target));
      }
    }
  }
}

}  // namespace
}  // namespace mlc::jit::testing
