#include "stur/brute_force.h"

#include <algorithm>
#include <limits>
#include <sstream>

#include "reference/precision.h"
#include "stur/brute_force/dense_tensor.h"
#include "stur/brute_force/sample.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::stur {
namespace brute_force {
namespace {

using reference::Precision;

double relative_error(double got, const Value& want, const Precision& precision) {
  constexpr double kInfinite = std::numeric_limits<double>::infinity();
  if (got == want.number) return 0;
  // Whether an infinity turns into NaN depends on how the terms are grouped.
  if (!std::isfinite(want.number)) return std::isfinite(got) || got == -want.number ? kInfinite : 0;
  if (!std::isfinite(got)) return want.scale > precision.largest ? 0 : kInfinite;
  return std::abs(got - want.number) / std::fmax(want.scale, precision.smallest / precision.tolerance);
}

class Checker {
 public:
  Checker(const Program& program, const Run& run, uint64_t seed, double budget)
      : precision_(reference::precision_of(run.dtype)),
        context_{
            .program = program, .run = run, .tolerance = precision_.tolerance, .work = {.limit = budget}},
        random_(seed),
        budget_(budget) {}

  Verdict check() {
    std::vector<std::string> too_large;
    for (const Tensor* tensor : needed_tensors(context_.program)) {
      auto& dense = context_.tensors[tensor->name];
      dense = tensor->definition ? make_computed(context_, *tensor) : make_input(context_, *tensor);
      const bool is_whole = within_limit([&] { return dense->tabulate(); });
      if (!tensor->is_output) continue;
      if (!is_whole) too_large.push_back(tensor->name);
      const int64_t count = is_whole ? element_count(dense->shape()) : 0;
      for (int64_t offset = 0; offset < count; ++offset) compare(tensor->name, *dense, offset);
    }
    for (const std::string& name : too_large) compare_sample(name, budget_ / 2 / std::ssize(too_large));
    verdict_.passed = verdict_.max_error <= precision_.tolerance;
    return verdict_;
  }

 private:
  template <typename Attempt>
  bool within_limit(const Attempt& attempt) {
    try {
      return attempt();
    } catch (const Work::LimitReached&) {
      context_.sums_in_progress = 0;
      return false;
    }
  }

  /// A few elements are checked even if they exceed the budget many times.
  void compare_sample(const std::string& name, double budget) {
    constexpr int64_t kFewestElements = 4;
    constexpr double kMostBudgets = 15;
    DenseTensor& tensor = *context_.tensors.at(name);
    const void* data = context_.run.arrays.at(name);
    const auto is_zero = [&](int64_t offset) { return context_.element(data, offset) == 0; };
    context_.work = {.limit = kMostBudgets * budget_};
    const int64_t checked_before = verdict_.checked_elements;
    int64_t visited = 0;
    const bool has_ended = within_limit([&] {
      for (const int64_t offset : choose_elements(tensor.shape(), is_zero, random_)) {
        if (verdict_.checked_elements - checked_before >= kFewestElements && context_.work.spent > budget)
          break;
        compare(name, tensor, offset);
        ++visited;
      }
      return true;
    });
    if (!has_ended && verdict_.checked_elements == checked_before) {
      throw Failure(Cause::LimitExceeded, concat("--check would take too long for even one element of '",
                                                 name, "'; use smaller sizes"));
    }
    verdict_.sampled = verdict_.sampled || visited < element_count(tensor.shape());
  }

  void compare(const std::string& name, DenseTensor& tensor, int64_t offset) {
    const auto is_left_out = context_.run.is_left_out.find(name);
    if (is_left_out != context_.run.is_left_out.end() && is_left_out->second(tensor.indices_of(offset)))
      return;
    const Value want = tensor.at(offset);
    if (want.state == Value::State::Unspecified) return;
    ++verdict_.checked_elements;
    const double got = context_.element(context_.run.arrays.at(name), offset);
    const double error = relative_error(got, want, precision_);
    if (error <= verdict_.max_error) return;
    verdict_.max_error = error;
    if (error <= precision_.tolerance) return;
    std::ostringstream text;
    text.precision(context_.run.dtype == DType::Float32 ? 8 : 16);
    text << name << '(' << join(tensor.indices_of(offset), ", ") << ") is " << got << ", not " << want.number;
    verdict_.worst_element = text.str();
  }

  Precision precision_;
  Context context_;
  Random random_;
  double budget_;
  Verdict verdict_;
};

}  // namespace
}  // namespace brute_force

Verdict check_by_brute_force(const Program& program, const Run& run, uint64_t seed, double work_budget) {
  return brute_force::Checker(program, run, seed, work_budget).check();
}

}  // namespace mlc::stur
