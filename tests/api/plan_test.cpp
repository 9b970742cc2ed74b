#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "api/fixtures.h"
#include "support/random.h"
#include "support/text.h"

namespace mlc {
namespace {

using Extents = std::map<char, int64_t>;
using Wide = std::complex<double>;

template <typename T>
constexpr bool kIsReal = std::is_floating_point_v<T>;

template <typename T>
T narrowed(Wide value) {
  if constexpr (kIsReal<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

/// Where a tensor lies in an arena that all tensors of a problem share.
struct Placement {
  std::string labels;
  int64_t origin = 0;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;

  int64_t offset(const Extents& index) const {
    int64_t sum = origin;
    for (size_t axis = 0; axis < labels.size(); ++axis) sum += index.at(labels[axis]) * strides[axis];
    return sum;
  }
};

/// From `end` on, which it advances: axes in any order, some padded, reversed or (for an input) broadcast.
Placement place_randomly(const std::string& labels, const Extents& extents, bool is_input, int64_t& end,
                         Random& random) {
  Placement placement{labels, end, {}, std::vector<int64_t>(labels.size())};
  for (const char label : labels) placement.shape.push_back(extents.at(label));
  std::vector<size_t> order(labels.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (!order.empty() && random.chance(0.5)) std::swap(order.front(), order[random.below(order.size())]);

  int64_t span = random.chance(0.2) ? 2 : 1;
  for (const size_t axis : order) {
    if (is_input && random.chance(0.1)) continue;
    const bool is_reversed = random.chance(0.2);
    placement.strides[axis] = is_reversed ? -span : span;
    if (is_reversed) placement.origin += span * (placement.shape[axis] - 1);
    span = span * placement.shape[axis] + (random.chance(0.2) ? 3 : 0);
  }
  end += span;
  return placement;
}

struct Problem {
  std::string expression;
  Extents extents;
  std::vector<Placement> inputs;
  Placement output;
  int64_t arena_size = 0;
  Wide alpha = 1;
  Wide beta = 0;
  bool rectifies_first = false;
  bool rectifies_last = false;
};

Problem random_problem(bool is_real, Random& random) {
  static const std::vector<std::vector<std::string>> kTerms = {
      {"ik", "kj", "ij"},      {"ij", "ji"},     {"ij", "ij"},
      {"ij", "ij", "ij"},      {"ii", "i"},      {"ijk", "j"},
      {"i", "i", ""},          {"i", "j", "ij"}, {"", "i", "i"},
      {"ii", "ij", "j"},       {"", ""},         {"bik", "bkj", "bji"},
      {"ik", "kj", "jl", "il"}};
  std::vector<std::string> terms = kTerms[random.below(kTerms.size())];
  const std::string result = terms.back();
  terms.pop_back();

  Problem problem{concat(join(terms, ","), "->", result)};
  for (const std::string& term : terms) {
    for (const char label : term) problem.extents.emplace(label, 1 + random.below(label == 'j' ? 37 : 6));
    problem.inputs.push_back(place_randomly(term, problem.extents, true, problem.arena_size, random));
  }
  int64_t end = random.chance(0.3) ? random.below(problem.arena_size) : problem.arena_size;
  problem.output = place_randomly(result, problem.extents, false, end, random);
  problem.arena_size = std::max(problem.arena_size, end);
  if (terms.front() == result && random.chance(0.5)) problem.inputs.front() = problem.output;

  if (random.chance(0.6)) problem.alpha = {-2, is_real ? 0.0 : 1.0};
  if (random.chance(0.6)) problem.beta = random.chance(0.3) ? Wide(1) : Wide(-0.5, is_real ? 0 : 2);
  problem.rectifies_first = is_real && random.chance(0.3);
  problem.rectifies_last = is_real && random.chance(0.3);
  return problem;
}

/// Counts through all indices. False after the last.
bool advance(Extents& index, const Extents& extents) {
  for (auto& [label, value] : index) {
    if (++value < extents.at(label)) return true;
    value = 0;
  }
  return false;
}

/// The whole arena as it should be afterwards.
template <typename T>
std::vector<T> solve(const Problem& problem, std::vector<T> arena) {
  Extents index = problem.extents;
  for (auto& entry : index) entry.second = 0;
  std::map<int64_t, Wide> sums;
  do {
    Wide term = problem.alpha;
    for (const Placement& input : problem.inputs) term *= Wide(arena[input.offset(index)]);
    sums[problem.output.offset(index)] += term;
  } while (advance(index, problem.extents));

  const auto touch = [](bool rectifies, Wide value) { return rectifies && value.real() < 0 ? 0 : value; };
  for (const auto& [offset, sum] : sums) {
    const Wide prior = touch(problem.rectifies_first, problem.beta * Wide(arena[offset]));
    arena[offset] = narrowed<T>(touch(problem.rectifies_last, prior + sum));
  }
  return arena;
}

template <typename T>
void check_problem(const Problem& problem) {
  std::vector<T> arena(problem.arena_size);
  for (size_t i = 0; i < arena.size(); ++i)
    arena[i] = narrowed<T>(Wide(small_integer(i, 1), small_integer(i, 2)));
  const std::vector<T> expected = solve(problem, arena);

  const auto view = [&](const Placement& at) {
    return View<T>(arena.data() + at.origin, at.shape, at.strides);
  };
  std::vector<View<const T>> inputs;
  for (const Placement& input : problem.inputs) inputs.push_back(view(input));
  const auto touch = [](bool rectifies) { return rectifies ? UnaryType::ReLU : UnaryType::None; };
  const EinsumPlan<T> plan(problem.expression, inputs, view(problem.output),
                           PlanOptions()
                               .alpha(problem.alpha)
                               .beta(problem.beta)
                               .first_touch(touch(problem.rectifies_first))
                               .last_touch(touch(problem.rectifies_last)));
  CHECK_OK(plan.execute());
  CHECK(arena == expected);
}

TEST_CASE_TEMPLATE("plans are exact for any strides, factors, touches and overlap", T, float, double,
                   std::complex<float>, std::complex<double>) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    const Problem problem = random_problem(kIsReal<T>, random);
    INFO("seed ", seed, ": ", problem.expression);
    check_problem<T>(problem);
  }
}

TEST_CASE_TEMPLATE("large outputs are scaled and multiplied in place", T, float, std::complex<double>) {
  // Large enough for blocks and threads, with ragged edges and padded rows.
  const Placement first{"ij", 0, {301, 403}, {410, 1}}, second{"ij", 130'000, {301, 403}, {1, 301}};
  Problem problem{"ij,ij->ij", {{'i', 301}, {'j', 403}}, {first, second}, first, 260'000, 3, 1};
  check_problem<T>(problem);
  problem.inputs.front() = second;
  problem.beta = -2;
  check_problem<T>(problem);
}

TEST_CASE("the output is read only for a beta or a first touch") {
  const std::vector<double> input = {1, 2};
  const auto result = [&](double prior, const PlanOptions& options) {
    double sum = prior;
    CHECK_OK(EinsumPlan<double>("i->", {{input.data(), {2}}}, {&sum, {}}, options).execute());
    return sum;
  };
  CHECK(result(NAN, {}) == 3);
  CHECK(result(NAN, PlanOptions().beta(0).first_touch(UnaryType::ReLU)) == 3);
  CHECK(result(NAN, PlanOptions().beta(2).first_touch(UnaryType::Zero)) == 3);
  CHECK(result(10, PlanOptions().first_touch(UnaryType::Identity)) == 13);
  CHECK(result(10, PlanOptions().beta(2).alpha(-1)) == 17);

  PlanOptions original = PlanOptions().alpha(2), copy = original;
  copy.alpha(5);
  CHECK(result(0, original) == 6);
  CHECK(result(0, copy) == 15);
}

TEST_CASE("empty tensors need no data") {
  float sum = 5;
  const PlanOptions options = PlanOptions().alpha(3).beta(2);
  CHECK_OK(EinsumPlan<float>("ij->", {{nullptr, {0, 4}}}, {&sum, {}}, options).execute());
  CHECK(sum == 10);
  CHECK_OK(EinsumPlan<float>("ij->ji", {{nullptr, {0, 4}}}, {nullptr, {4, 0}, {0, 0}}, options).execute());
}

TEST_CASE("a plan is a value, and runs on other data") {
  const Tensor a = integer_tensor({4, 5}, 1), b = integer_tensor({5, 6}, 2);
  Tensor c({4, 6});
  EinsumPlan<float> plan;
  CHECK_REFUSED(plan.execute(), InvalidArgument, "empty");
  {
    const EinsumPlan<float> original("ik,kj->ij", {{nullptr, {4, 5}}, {nullptr, {5, 6}}}, {nullptr, {4, 6}});
    plan = original;
  }
  CHECK(plan.flops() == 2 * 4 * 5 * 6);
  CHECK_OK(plan.execute({a.data, b.data}, c.data));
  CHECK(elements_of(c) == matrix_product(a, b));
  fill_number(c, 0);
  CHECK_OK(plan.execute(std::vector<const float*>{a.data, b.data}, c.data));
  CHECK(elements_of(c) == matrix_product(a, b));

  CHECK_REFUSED(plan.execute(), InvalidArgument, "the data of the output is a null pointer");
  CHECK_REFUSED(plan.execute({a.data, nullptr}, c.data), InvalidArgument, "operand 1");
  CHECK_REFUSED(plan.execute({a.data}, c.data), EinsumNotEnoughInputTensors, "2 inputs, but was given 1");
}

TEST_CASE("a plan keeps its memory limit, also for the temporary") {
  constexpr size_t kLimit = 64 << 10;
  Tensor a = integer_tensor({200, 200}, 1), c({200, 200});
  std::vector<float> square = matrix_product(a, a);
  const View<float> matrix(a.data, {200, 200});
  const EinsumPlan<float> plan("[[i,j],[j,k]->[i,k]],[k,l]->[i,l]", {matrix, matrix, matrix},
                               {c.data, {200, 200}}, PlanOptions().memory_limit(kLimit));
  CHECK(plan.workspace_bytes() <= kLimit);
  CHECK_OK(plan.execute());
  CHECK(elements_of(c) == matrix_product(Tensor(square.data(), {200, 200}), a));

  const std::vector<float> before = elements_of(a);
  CHECK_REFUSED(plan.execute({a.data, a.data, a.data}, a.data), OutOfMemory, "temporary of 160000 bytes");
  CHECK(elements_of(a) == before);
}

TEST_CASE("a plan refuses what it cannot use, in error() and in every execution") {
  const auto refusal = [](const View<float>& input, const View<float>& output,
                          const PlanOptions& options = {}) {
    const EinsumPlan<float> plan("ij->ij", {input}, output, options);
    CHECK(plan.execute().message == plan.error().message);
    return plan.error();
  };
  const View<float> fine(nullptr, {2, 3});
  CHECK_REFUSED(refusal({nullptr, {2, 3}, {1}}, fine), InvalidArgument,
                "operand 0 has shape 2x3 but 1 stride");
  CHECK_REFUSED(refusal({nullptr, {2, 3}, {INT64_MIN, 1}}, fine), LimitExceeded, "too large");
  CHECK_REFUSED(refusal({nullptr, {2, -3}}, fine), ExecuteWrongDimension, "negative");
  CHECK_REFUSED(refusal(fine, {nullptr, {3, 2}}), ExecuteWrongDimension, "the output has shape 3x2");
  CHECK_REFUSED(refusal(fine, {nullptr, {2, 3}, {0, 1}}), InvalidArgument, "overlap one another");
  CHECK_REFUSED(refusal(fine, {nullptr, {2, 3}, {-2, 1}}), InvalidArgument, "strides -2,1");
  CHECK_REFUSED(refusal(fine, fine, PlanOptions().beta({0, 1})), InvalidArgument,
                "beta has an imaginary part");
  CHECK_REFUSED(refusal(fine, fine, PlanOptions().threads(-1)), InvalidArgument, "not -1");
  CHECK_REFUSED(refusal(fine, fine, PlanOptions().threads(5000)), InvalidArgument, "not 5000");

  const EinsumPlan<std::complex<float>> unordered("->", {{nullptr, {}}}, {nullptr, {}},
                                                  PlanOptions().last_touch(UnaryType::ReLU));
  CHECK_REFUSED(unordered.error(), InvalidArgument, "complex");
}

}  // namespace
}  // namespace mlc
