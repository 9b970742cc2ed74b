#include "stur/brute_force.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "einsum/refusal.h"
#include "stur/brute_force/search.h"
#include "stur/parse/parse.h"
#include "stur/sizes.h"
#include "support/mentions.h"
#include "support/random.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

using Elements = std::map<std::string, std::vector<double>>;

constexpr double kUnread = std::numeric_limits<double>::quiet_NaN();

/// Of a program with the vectors x and y and the matrices A and B, all of extent N.
Verdict verdict_on(const std::string& rules, int64_t extent, const Elements& elements,
                   double budget = kDefaultBruteForceBudget, Run run = {}) {
  const Program program = parse(rules +
                                "\nsymbols: N\nx:D(i) := i < N\ny:D(i) := i < N\n"
                                "A:D(i, j) := (i < N) * (j < N)\nB:D(i, j) := (i < N) * (j < N)");
  run.sizes = {{"N", extent}};
  for (const auto& [name, values] : elements) run.arrays[name] = values.data();
  return check_by_brute_force(program, run, 0, budget);
}

TEST_CASE("inputs are expanded from their unique elements, and a wrong element is caught") {
  const std::string skew =
      "y(i) := A(i, j) * x(j)\nA:U(i, j) := i < j\nA:R(i, j, k, l) := -1 * (i > j) * (k = j) * (l = i)";
  Elements elements = {{"A", {kUnread, 1, 2, kUnread, kUnread, 3, kUnread, kUnread, kUnread}},
                       {"x", {1, 10, 100}},
                       {"y", {210, 299, -32}}};
  const Verdict right = verdict_on(skew, 3, elements);
  CHECK(right.passed);
  CHECK(!right.sampled);
  CHECK(right.checked_elements == 3);
  for (const double wrong : {299.000001, -299.0, kUnread, HUGE_VAL}) {
    elements["y"][1] = wrong;
    const Verdict verdict = verdict_on(skew, 3, elements);
    CHECK(!verdict.passed);
    CHECK(verdict.finding.starts_with("y(1) is "));
    CHECK(verdict.finding.ends_with(", not 299"));
  }
}

TEST_CASE("a packed input holds its elements where LAPACK has them") {
  const auto expands = [](const std::string& layout, std::vector<double> packed, std::vector<double> dense) {
    return verdict_on("B(i, j) := A(i, j)\nA:P(i, j) := " + layout, 3, {{"A", packed}, {"B", dense}}).passed;
  };
  constexpr double kNo = kUnread;
  CHECK(expands("upper", {1, 2, 3, 4, 5, 6}, {1, 2, 4, 0, 3, 5, 0, 0, 6}));
  CHECK(expands("lower", {1, 2, 3, 4, 5, 6}, {1, 0, 0, 2, 4, 0, 3, 5, 6}));
  CHECK(expands("symmetric upper", {1, 2, 3, 4, 5, 6}, {1, 2, 4, 2, 3, 5, 4, 5, 6}));
  CHECK(expands("symmetric lower", {1, 2, 3, 4, 5, 6}, {1, 2, 3, 2, 4, 5, 3, 5, 6}));
  CHECK(expands("band(1, 1)", {kNo, 1, 2, 3, 4, 5, 6, 7, kNo}, {1, 3, 0, 2, 4, 6, 0, 5, 7}));
  CHECK(expands("symmetric band(0, 1)", {kNo, 1, 2, 3, 4, 5}, {1, 2, 0, 2, 3, 4, 0, 4, 5}));
  CHECK(expands("symmetric band(1, 0)", {1, 2, 3, 4, 5, kNo}, {1, 2, 0, 2, 3, 4, 0, 4, 5}));
  CHECK(expands("diagonals(0, 1)", {kNo, 1, 2, 3, 4, 5}, {3, 1, 0, 0, 4, 2, 0, 0, 5}));
  CHECK(expands("upper\nA:R(i, j, k, l) := -1 * (i > j) * (k = j) * (l = i)", {1, 2, 3, 4, 5, 6},
                {1, 2, 4, -2, 3, 5, -4, -5, 6}));
  CHECK(expands("(j, i) in (N, N)", {1, 2, 3, 4, 5, 6, 7, 8, 9}, {1, 4, 7, 2, 5, 8, 3, 6, 9}));
  CHECK(expands("(i) in (N)\nA:U(i, j) := (i + j = N - 1)", {1, 2, 3}, {0, 0, 1, 0, 2, 0, 3, 0, 0}));
  CHECK(!expands("lower", {1, 2, 3, 4, 5, 6}, {1, 0, 0, 2, 3, 0, 4, 5, 6}));
}

TEST_CASE("a packed output is judged by the places that hold an element") {
  const std::string rules = "B(i, j) := x(i) * x(j)\nB:P(i, j) := symmetric band(0, 1)";
  const Verdict right = verdict_on(rules, 3, {{"x", {2, 3, 5}}, {"B", {kUnread, 4, 6, 9, 15, 25}}});
  CHECK(right.passed);
  CHECK(right.checked_elements == 5);
  CHECK(verdict_on(rules, 3, {{"x", {2, 3, 5}}, {"B", {0, 4, 6, 9, 10, 25}}}).finding ==
        "B(2, 0) is 10, not 15");
}

TEST_CASE("a packed output may hold no element") {
  const std::string rules = "y(i) := x^-1(i)\ny:U(i) := i < 0\ny:P(i) := (i) in (N)";
  CHECK(verdict_on(rules, 2, {{"x", {2, 3}}, {"y", {0, 0}}}).passed);
}

TEST_CASE("packed tensors are checked whole, in few steps for each element") {
  constexpr int64_t kExtent = 8000;
  constexpr int64_t kStored = 2 * kExtent;
  std::vector<double> sums(kExtent, 3);
  sums.front() = sums.back() = 2;
  const Verdict band = verdict_on(
      "y(i) := A(i, j) * x(j)\nA:P(i, j) := symmetric band(0, 1)", kExtent,
      {{"A", std::vector<double>(kStored, 1)}, {"x", std::vector<double>(kExtent, 1)}, {"y", sums}},
      1500.0 * kExtent);
  CHECK(band.passed);
  CHECK(!band.sampled);

  const Verdict output = verdict_on(
      "B(i, j) := x(i) * x(j)\nB:P(i, j) := band(0, 1)", kExtent,
      {{"x", std::vector<double>(kExtent, 2)}, {"B", std::vector<double>(kStored, 4)}}, 100.0 * kStored);
  CHECK(output.passed);
  CHECK(output.checked_elements == kStored - 1);
}

TEST_CASE("a layout must give each element a place of its own") {
  const auto fault_of = [](const std::string& layout) {
    const Program program =
        parse("symbols: N\nt() := A(i, j)\nA:U(i, j) := (i <= j) + (i = j)\nA:P(i, j) := " + layout);
    return refusal_of([&] { check_packings(program, {{"N", 3}, {"I", 3}, {"J", 3}}); }).message;
  };
  CHECK(fault_of("(j - i, i) in (N, N)") == "nothing was refused");
  CHECK_MENTIONS(fault_of("(j - i, i) in (N - 1, N)"),
                 "A:P puts A(0, 2) outside its array, which has shape 2x3");
  CHECK_MENTIONS(fault_of("(i - j, i) in (N, N)"), "outside its array");
  CHECK_MENTIONS(fault_of("(i + j) in (2 * N)"), "in the place of A(");
}

TEST_CASE("what comes of inverting a structural zero is skipped, and so is what was left out") {
  const std::string rules = "outputs: y\nB(i, j) := A^-1(i, j)\ny(i) := B(i, j)\nA:U(i, j) := i <= j";
  const Verdict verdict = verdict_on(rules, 2, {{"A", {2, 4, kUnread, 8}}, {"y", {0.75, 12345}}});
  CHECK(verdict.passed);
  CHECK(verdict.checked_elements == 1);
  const std::string one_unspecified = "t() := A^-1(i, j)\ny(i) := x(i)\nA:U(i, j) := i <= j";
  CHECK(verdict_on(one_unspecified, 2, {{"A", {2, 4, kUnread, 8}}, {"x", {1, 2}}, {"y", {1, 2}}, {"t", {7}}})
            .passed);

  const Elements half = {{"x", {2, 3}}, {"B", {4, 6, 0, 9}}};
  const Run lower_left_out{.is_left_out = {{"B", [](auto indices) { return indices[0] > indices[1]; }}}};
  CHECK(verdict_on("B(i, j) := x(i) * x(j)", 2, half, kDefaultBruteForceBudget, lower_left_out).passed);
  CHECK(!verdict_on("B(i, j) := x(i) * x(j)", 2, half).passed);
}

TEST_CASE("functions, symbols and counted variables have their values") {
  const auto gives = [](const std::string& right_side, double value) {
    return verdict_on("t() := " + right_side, 2, {{"x", {3, -4}}, {"t", {value}}}).passed;
  };
  CHECK(gives("sqrt(x(i) * x(i))", 5));
  CHECK(gives("abs(x(i)) + relu(x(i)) * N^-1()", 8.5));
  CHECK(gives("exp(x(i)) * (i = 1) + log(2) * tanh(1) * sigmoid(0)",
              std::exp(-4) + std::log(2) * std::tanh(1) / 2));
  CHECK(gives("erf(0.5)", 0.5204998778130465));
  CHECK(gives("gelu(x(i) * N^-1())", 1.5 * 0.9331927987311419 - 2 * 0.022750131948179195));
  CHECK(gives("(k < 10) * (k % 3 != 1) + x(N) + (1 > 2)", 7));
  CHECK(gives("x(i) * (k = 1000000000000 * i + 5) * (k > 5)", -4));
  CHECK(gives("(k <= m) * (2 * m <= k + N)", 4));
  CHECK(!gives("x(i)", 1));
}

TEST_CASE("min and max count structural zeros, keep NaN, and are infinite over nothing") {
  const auto gives = [](const std::string& right_side, double value) {
    return verdict_on("t() := " + right_side, 3,
                      {{"x", {-3, -4, -5}}, {"y", {1, kUnread, 2}}, {"t", {value}}});
  };
  CHECK(gives("max(x(i))", -3).passed);
  CHECK(gives("min(x(i) * x(j))", 9).passed);
  CHECK(gives("max(x(i) * (i > 0))", -4).passed);
  CHECK(gives("max(x(i) * (i > 0) + -1)", -1).passed);
  CHECK(gives("1 + max(x(i))\nx:U(i) := i > 0", 1).passed);
  CHECK(gives("max(x(i), -4) + min(-1, 2)", -12).passed);
  CHECK(gives("max(x(i) * (i > N))", -HUGE_VAL).passed);
  CHECK(gives("min(x(i) * (i > N))", -HUGE_VAL).is_wrong());
  CHECK(gives("max(y(i))", 2).is_wrong());
  CHECK(gives("max(x(i) + -1e30 * (i = 0))", -4.001).is_wrong());
}

TEST_CASE("the tolerance follows the magnitudes that were summed") {
  CHECK(!verdict_on("t() := x(i)", 3, {{"x", {1e9, 1, -1e9}}, {"t", {1 + 1e-7}}}).conclusive);
  CHECK(verdict_on("t() := x(i)", 3, {{"x", {1e9, 1, -1e9}}, {"t", {1}}}).passed);
  CHECK(verdict_on("t() := x(i)", 3, {{"x", {1, 1, -1}}, {"t", {1 + 1e-7}}}).is_wrong());
  const Verdict unusual = verdict_on("t() := x(i)", 3, {{"x", {1, 1, 1}}, {"t", {3 + 1e-12}}});
  CHECK(unusual.has_unusual_error);
  CHECK(!unusual.conclusive);
  const std::string squared = "outputs: u\nt() := x(i)\nu() := t() * t()";
  CHECK(!verdict_on(squared, 3, {{"x", {1e9, 1, -1e9}}, {"u", {1 + 2e-7}}}).conclusive);
}

TEST_CASE("a sample finds a fault on a diagonal, and says that it is one") {
  constexpr int64_t kExtent = 300;
  constexpr double kBudget = 1e5;
  Elements elements = {{"x", std::vector<double>(kExtent, 2)}, {"B", std::vector<double>(kExtent * kExtent)}};
  for (int64_t i = 0; i < kExtent; ++i) elements["B"][i * kExtent + i] = 2;
  const Verdict verdict = verdict_on("B(i, i) := x(i)", kExtent, elements, kBudget);
  CHECK(verdict.passed);
  CHECK(verdict.sampled);
  for (int64_t i = kExtent / 2; i < kExtent - 1; ++i) elements["B"][i * kExtent + i] = 3;
  CHECK(!verdict_on("B(i, i) := x(i)", kExtent, elements, kBudget).passed);
}

TEST_CASE("a sample finds a lone element that was lost") {
  constexpr int64_t kExtent = 1000;
  const std::string rules = "B(i, j) := A(i, j)\nA:U(i, j) := (i = 700) * (j = 333)";
  Elements elements = {{"A", std::vector<double>(kExtent * kExtent, 2)},
                       {"B", std::vector<double>(kExtent * kExtent)}};
  const Verdict verdict = verdict_on(rules, kExtent, elements, 1e5);
  CHECK(verdict.finding == "B(700, 333) is 0, not 2");
  CHECK(verdict.sampled);
}

TEST_CASE("a sample of a few elements does not pass") {
  const Elements elements = {{"x", std::vector<double>(100, 1)}, {"y", std::vector<double>(100, 100)}};
  CHECK(verdict_on("y(i) := x(j)", 100, elements).passed);
  const Verdict verdict = verdict_on("y(i) := x(j)", 100, elements, 2000);
  CHECK(!verdict.conclusive);
  CHECK(verdict.is_out_of_reach);
  CHECK_MENTIONS(verdict.finding, "of the 100 elements are within the reference's reach");
}

TEST_CASE("large boxes, which are summed as tables, give what a plain loop does") {
  constexpr int64_t kExtent = 150;
  Elements elements = {{"x", std::vector<double>(kExtent)}, {"A", std::vector<double>(kExtent * kExtent)}};
  Random random(1);
  for (auto& [name, values] : elements)
    std::ranges::generate(values, [&] { return 0.5 + random.fraction(); });
  const auto x = [&](int64_t i) { return i >= 0 && i < kExtent ? elements["x"][i] : 0; };
  const auto a = [data = elements["A"].data()](int64_t i, int64_t j) { return data[i * kExtent + j]; };
  const auto check_rule = [&](const std::string& rules, const auto& term) {
    CAPTURE(rules);
    std::vector<double>& y = elements["y"] = std::vector<double>(kExtent);
    for (int64_t i = 0; i < kExtent; ++i) {
      for (int64_t j = 0; j < kExtent; ++j) y[i] += term(i, j);
    }
    CHECK(verdict_on(rules, kExtent, elements).passed);
  };
  check_rule("y(i) := A(i, j) * x(j) * (j <= i)",
             [&](int64_t i, int64_t j) { return j <= i ? a(i, j) * x(j) : 0; });
  check_rule("y(i) := A(j, j) * x(k) * (k = 2 * i - j + 3)",
             [&](int64_t i, int64_t j) { return a(j, j) * x(2 * i - j + 3); });
  check_rule("y(i) := exp(A(j, i) + x(i)) * x^-1(j) * (k < 3)",
             [&](int64_t i, int64_t j) { return 3 * std::exp(a(j, i) + x(i)) / x(j); });
  check_rule(
      "y(i) := A(i, j)\nA:U(i, j) := (i <= j < i + 40)\n"
      "A:R(i, j, k, l) := 2 * (j < i < j + 40) * (k = j) * (l = i)",
      [&](int64_t i, int64_t j) { return std::abs(i - j) >= 40 ? 0
                                         : i <= j              ? a(i, j)
                                                               : 2 * a(j, i); });
}

std::string random_integer(Random& random, int depth) {
  if (depth == 0 || random.chance(0.3)) {
    return random.chance(0.6) ? concat("ijkN"[random.below(4)]) : concat(random.below(9) - 2);
  }
  const std::string left = random_integer(random, depth - 1);
  const char sign = "+-*/%"[random.below(5)];
  return concat('(', left, sign, random_integer(random, depth - 1), ')');
}

TEST_CASE("a search finds just the points at which the comparisons hold, each once") {
  constexpr std::array kRelations = {"<", "<=", "=", "!=", ">=", ">"};
  constexpr int64_t kExtent = 6;
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::string text =
        "symbols: N\nt() := T(i, j, k)\nT:D(i, j, k) := (i < N) * (j < N) * (k < N)\nT:U(i, j, k) := 1";
    for (int count = 1 + random.below(2); count > 0; --count) {
      text += " * (" + random_integer(random, 2);
      text += kRelations[random.below(kRelations.size())];
      text += random_integer(random, 2) + ')';
    }
    CAPTURE(text);
    Program program;
    if (refusal_of([&] { program = parse(text); }).cause) continue;  // It divides by zero.
    const Rule& unique = *program.tensor("T").unique;

    std::multiset<Shape> found;
    Shape point;
    brute_force::Work work{.limit = 1e9};
    auto search = brute_force::searches_of_unique(program, program.tensor("T"), {{"N", kExtent}}).front();
    for (search.start_in({}); search.next(work);)
      for_each_point(search.box(), point, [&] { found.insert(point); });

    std::multiset<Shape> wanted;
    for_each_point(std::vector<brute_force::Interval>(3, {0, kExtent - 1}), point, [&] {
      const ir::Sizes values = {{"i", point[0]}, {"j", point[1]}, {"k", point[2]}, {"N", kExtent}};
      const auto holds = [&](const Comparison& each) { return value_of(each.holds, values) != 0; };
      if (std::ranges::all_of(unique.products[0].comparisons, holds)) wanted.insert(point);
    });
    CHECK(found == wanted);
  }
}

}  // namespace
}  // namespace mlc::stur
