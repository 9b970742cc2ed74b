// How large a program's numbers get depends on its functions and its structure, so it is found by trial: the
// program runs, and if its outputs have left the type's range, all random inputs are scaled by one factor.

#include "program/draw_inputs.h"

#include <algorithm>
#include <cmath>

#include "job/warnings.h"

namespace mlc::cli {
namespace {

/// What the rules do to their inputs.
struct Traits {
  bool needs_positive_data = false;
  bool has_function = false;
  bool has_exp = false;
  bool has_high_degree = false;
};

/// The most elements of inputs that one term multiplies.
double degree_of(const std::vector<stur::Product>& products, const std::map<std::string, double>& degrees) {
  double most = 0;
  for (const stur::Product& product : products) {
    double degree = 0;
    for (const stur::Factor& factor : product.factors) {
      if (const auto* access = std::get_if<stur::Access>(&factor.value)) degree += degrees.at(access->tensor);
      if (const auto* call = std::get_if<stur::Call>(&factor.value))
        degree += std::max(degree_of(call->argument, degrees), degree_of(call->second, degrees));
    }
    most = std::max(most, degree);
  }
  return most;
}

Traits traits_of(const stur::Program& program) {
  // Even with sums of a million positive terms, this many factors stay within float32.
  constexpr double kSafeDegree = 6;
  Traits traits;
  const auto see = [&](const stur::Factor& factor) {
    const auto* call = std::get_if<stur::Call>(&factor.value);
    const ir::Op function = call != nullptr ? call->function : ir::Op::Constant;
    const bool varies = call != nullptr || std::holds_alternative<stur::Access>(factor.value);
    traits.needs_positive_data |=
        function == ir::Op::Log || function == ir::Op::Sqrt || (factor.is_inverted && varies);
    traits.has_function |= call != nullptr;
    traits.has_exp |= function == ir::Op::Exp;
  };
  std::map<std::string, double> degrees;
  for (const stur::Tensor& tensor : program.tensors) {
    if (tensor.definition) stur::visit_factors(tensor.definition->products, see);
    degrees[tensor.name] = tensor.definition ? degree_of(tensor.definition->products, degrees) : 1;
    traits.has_high_degree |= degrees[tensor.name] > kSafeDegree;
  }
  return traits;
}

class ScaleSearch {
 public:
  ScaleSearch(const Request& request, Storage& storage, const Execute& execute, uint64_t seed, Spread spread)
      : request_(request),
        storage_(storage),
        execute_(execute),
        seed_(seed),
        spread_(spread),
        traits_(traits_of(request.program)),
        precision_(reference::precision_of(request.dtype)) {}

  /// Leaves the inputs unscaled if they will do, and also if no scale does: NaN and zeros have other causes.
  void run() {
    if (!traits_.has_exp && !traits_.has_high_degree) return fill(0);
    try_scale(0);
    if (miss(precision_.smallest, precision_.largest) == 0) return;
    // Outputs near 1 leave the intermediates the most room.
    constexpr double kNearOne = 0x1p20;
    constexpr double kLongestStep = 16;
    constexpr int kMostTrials = 16;
    double best = 0;
    double exponent = 0;
    double step = 0.5;
    const int first_miss = miss(1 / kNearOne, kNearOne);
    bool has_overshot = false;
    for (int trial = 0; trial < kMostTrials; ++trial) {
      const int direction = miss(1 / kNearOne, kNearOne);
      if (direction == 0) return;
      has_overshot = has_overshot || direction != first_miss;
      step *= has_overshot ? 0.5 : 2;
      if (step > kLongestStep) break;
      exponent -= direction * step;
      try_scale(exponent);
      if (best == 0 && miss(precision_.smallest, precision_.largest) == 0) best = exponent;
    }
    fill(best);
  }

 private:
  /// Scaled by this power of two.
  void fill(double exponent) {
    storage_.fill_random_inputs(seed_,
                                {spread_.centre * std::exp2(exponent), spread_.radius * std::exp2(exponent)});
  }

  void try_scale(double exponent) {
    fill(exponent);
    execute_(storage_);
    sizes_.clear();
    for (const auto& [name, data] : storage_.arrays()) {
      const stur::Tensor& tensor = request_.program.tensor(name);
      const int64_t count = element_count(request_.shape_of(tensor));
      if (!tensor.is_output || count == 0) continue;
      sizes_.push_back(largest_magnitude(data, count, request_.dtype));
    }
  }

  /// 1 if the inputs of the last trial were too large, -1 if they were too small, and else 0.
  int miss(double smallest, double largest) const {
    if (std::ranges::any_of(sizes_, [&](double size) { return size > largest; })) return 1;
    const auto vanishes = [&](double size) { return size < smallest; };
    if (traits_.has_high_degree) return std::ranges::any_of(sizes_, vanishes) ? -1 : 0;
    // Large arguments make exp underflow, or overflow into a quotient of zero.
    return !sizes_.empty() && std::ranges::all_of(sizes_, vanishes) ? 1 : 0;
  }

  const Request& request_;
  Storage& storage_;
  const Execute& execute_;
  uint64_t seed_;
  Spread spread_;
  Traits traits_;
  reference::Precision precision_;
  /// The largest magnitude in each output.
  std::vector<double> sizes_;
};

double longest_extent(const Request& request) {
  int64_t longest = 1;
  for (const stur::Tensor* tensor : stur::needed_tensors(request.program)) {
    for (const int64_t extent : stur::shape_of(*tensor, request.options.sizes))
      longest = std::max(longest, extent);
  }
  return static_cast<double>(longest);
}

constexpr Spread kPositive = {.centre = 1, .radius = 0.5};

}  // namespace

void draw_inputs(const Request& request, Storage& storage, const Execute& execute) {
  if (!storage.has_random_inputs()) return;
  const Spread spread = traits_of(request.program).needs_positive_data ? kPositive : Spread();
  ScaleSearch(request, storage, execute, request.spec.seed, spread).run();
}

void draw_stand_in(const Request& request, StandIn kind, Storage& storage, const Execute& execute) {
  const bool is_signed = kind == StandIn::Signed;
  Spread spread = is_signed ? Spread() : kPositive;
  if (traits_of(request.program).has_function) {
    // Brings a dot product near 1, where a function neither saturates nor amplifies its rounding.
    const double scale = std::pow(longest_extent(request), is_signed ? -0.25 : -0.5);
    spread = {scale * spread.centre, scale * spread.radius};
  }
  ScaleSearch(request, storage, execute, ~request.spec.seed, spread).run();
}

}  // namespace mlc::cli
