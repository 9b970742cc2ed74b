// What is inferred and planned for known programs.

#include <doctest/doctest.h>

#include "stur/parse/parse.h"
#include "stur/trial.h"
#include "support/mentions.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

const std::string kSymmetric = "S:U(i, j) := (j <= i)\nS:R(i, j, p, q) := (i < j) * (p = j) * (q = i)\n";
const std::string kSkew = "K:U(i, j) := (i < j)\nK:R(i, j, p, q) := -1 * (j < i) * (p = j) * (q = i)\n";
const std::string kToeplitz =
    "H:U(i, j) := (j = 0)\nH:R(i, j, p, q) := (0 < j <= i) * (p = i - j) * (q = 0)\n";

/// Also checks the values.
Compilation compiled(const std::string& rules, const std::vector<std::string>& tensors, int64_t size = 10) {
  const Program program = parse(with_extents(rules, tensors));
  const Options options = options_for({{"N", size}, {"M", 7}, {"W", 1}});
  Compilation compilation = compile(program, options);
  INFO(compilation.explanation);
  CHECK(Trial(program, options, compilation).fault_of_evaluator() == "");
  return compilation;
}

/// The paragraph on one tensor.
std::string said_of(const std::string& tensor, const Compilation& compilation) {
  const std::string text = '\n' + compilation.explanation;
  const size_t start = text.find(concat('\n', tensor, '('));
  size_t end = start;
  do end = text.find('\n', end + 1);
  while (text[end + 1] == ' ');
  return text.substr(start, end + 1 - start);
}

std::string refusal_of(const std::string& rules, const std::vector<std::string>& tensors, Backend backend) {
  Options options = options_for({{"N", 5}, {"M", 7}, {"W", 1}});
  options.backend = backend;
  try {
    compile(parse(with_extents(rules, tensors)), options);
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "";
}

TEST_CASE("zeros propagate through products, sums and transposition") {
  const std::vector<std::string> matrices = {"A N N", "B N N", "C N N"};
  const auto product =
      compiled("C(i, j) := A(i, k) * B(j, k)\nA:U(i, j) := (i <= j)\nB:U(i, j) := (j <= i)", matrices);
  CHECK_MENTIONS(said_of("C", product), "non-zero    { [i, j] : i >= 0 and i <= j <= 9 }");
  CHECK(product.operations == 2 * 220);
  CHECK(product.dense_operations == 2000);

  const auto sum =
      compiled("C(i, j) := A(i, j) + B(j, i)\nA:U(i, j) := (i < j)\nB:U(i, j) := (i <= j)", matrices);
  CHECK_MENTIONS(said_of("C", sum), "non-zero    all");
  CHECK(sum.operations == 0);
}

TEST_CASE("the work of diagonal and banded products grows linearly, also through a kept intermediate") {
  const std::string text = with_extents(
      "outputs: y, z\nC(i, j) := A(i, k) * A(k, l) * D(l, j)\ny(i) := tanh(C(i, j)) * x(j)\nz(i) := C(j, i) "
      "* x(j)\n"
      "A:U(i, j) := (i - W <= j <= i + W)\nD:U(i, j) := (i = j)",
      {"A N N", "D N N", "C N N", "x N", "y N", "z N"});
  const auto at = [&](int64_t size) {
    return compile(parse(text), options_for({{"N", size}, {"M", 0}, {"W", 2}}));
  };
  const Compilation small = at(1000);
  CHECK_MENTIONS(said_of("C", small), "kept");
  CHECK(at(100'000).operations / small.operations == doctest::Approx(100).epsilon(0.01));
}

TEST_CASE("a function keeps zeros only if it is zero at zero") {
  const auto compilation = compiled("A(i, j) := exp(D(i, j))\nB(i, j) := tanh(D(i, j))\nD:U(i, j) := (i = j)",
                                    {"A N N", "B N N", "D N N"});
  CHECK_MENTIONS(said_of("A", compilation), "non-zero    all");
  CHECK_MENTIONS(said_of("B", compilation), "non-zero    { [i, j = i]");
}

TEST_CASE("repeated factors give groups of axes") {
  const auto sixth =
      compiled("P(a, b, c, d, e, f) := u(a) * u(b) * u(c) * u(d) * u(e) * u(f)", {"P N N N N N N", "u N"}, 3);
  CHECK_MENTIONS(said_of("P", sixth), "symmetric   in a, b, c, d, e, f\n");
  CHECK(sixth.operations == 5 * 28);
  CHECK(sixth.is_redundant.at("P")(std::vector<int64_t>{0, 0, 1, 2, 1, 2}));
  CHECK_FALSE(sixth.is_redundant.at("P")(std::vector<int64_t>{0, 0, 1, 1, 2, 2}));

  const auto two =
      compiled("P(a, b, c, d, e) := u(a) * v(b) * u(c) * v(d) * u(e)", {"P N N N N N", "u N", "v N"}, 3);
  CHECK_MENTIONS(said_of("P", two), "symmetric   in a, c, e\n  symmetric   in b, d\n");
}

TEST_CASE("symmetry shows through intermediates, summed variables, functions and sums") {
  const auto compilation =
      compiled(kSymmetric +
                   "outputs: B, C, E, F, G, L\nA(i, j) := u(i) * u(j)\nB(i, j, k) := A(i, k) * u(j)\n"
                   "C(i, j) := X(k, i) * S(k, l) * X(l, j)\nE(i, j) := X(i, j) + (-1) * X(j, i)\n"
                   "F(i, j) := exp(u(i) * u(j)) + X(k, i) * X(k, j)\nG(i, j) := u(i) * u(j) + X(i, j)\nL(i, "
                   "j) := u(i) * u(j) * (i < W)",
               {"A N N", "B N N N", "C N N", "E N N", "F N N", "G N N", "L N N", "S N N", "X N N", "u N"});
  CHECK_MENTIONS(said_of("B", compilation), "symmetric   in i, j, k");
  CHECK_MENTIONS(said_of("C", compilation), "symmetric   in i, j");
  CHECK_MENTIONS(said_of("E", compilation), "skew        in i, j");
  CHECK_MENTIONS(said_of("F", compilation), "symmetric   in i, j");
  CHECK_FALSE(compilation.is_redundant.contains("G"));
  CHECK_FALSE(compilation.is_redundant.contains("L"));
}

TEST_CASE("results inherit the redundancy of inputs") {
  const auto compilation = compiled(
      kSymmetric + kSkew + kToeplitz +
          "A(i, j) := 3 * S(j, i) + S(i, j) * S(i, j)\nB(i, j) := K(i, j) * S(i, j)\nC(i, j) := K(i, k) * "
          "K(k, j)\n"
          "E(i, j, k) := sqrt(H(i, j)) * u(k)\nF(i, j) := H(i, j) + 2 * H(j, i)\nG(i, j) := H(i, j) * u(i)",
      {"A N N", "B N N", "C N N", "E N N N", "F N N", "G N N", "S N N", "K N N", "H N N", "u N"});
  CHECK_MENTIONS(said_of("A", compilation), "symmetric");
  CHECK_MENTIONS(said_of("B", compilation), "skew");
  CHECK_MENTIONS(said_of("C", compilation), "symmetric");
  CHECK_MENTIONS(said_of("E", compilation), "redundant   E[i - j, 0, k]");
  CHECK_MENTIONS(said_of("E", compilation), "operations  200 against 2000 dense");
  CHECK_FALSE(compilation.is_redundant.contains("G"));
}

TEST_CASE("an intermediate is inlined or kept, whichever is cheaper") {
  const std::vector<std::string> tensors = {"A N N", "B N N", "T N N", "C N N", "x N", "y N"};
  const auto chain = compiled("outputs: y\nT(i, j) := A(i, k) * B(k, j)\ny(i) := T(i, j) * x(j)", tensors);
  CHECK_MENTIONS(said_of("T", chain), "inlined");
  CHECK(chain.operations == 400);

  const auto reused = compiled("outputs: C\nT(i, j) := exp(A(i, j))\nC(i, j) := T(i, k) * B(k, j)", tensors);
  CHECK_MENTIONS(said_of("T", reused), "kept");
}

TEST_CASE("a long product is summed in steps, unless its loops are fixed") {
  const std::string rule = "C(i, j) := A(i, k) * B(k, l) * A(j, l)\n";
  CHECK(compiled(rule, {"A N N", "B N N", "C N N"}).operations == 4000);
  CHECK(compiled(rule + "iters: C -> k", {"A N N", "B N N", "C N N"}).operations == 30000);
}

TEST_CASE("a long product takes the einsum's order, and its parts keep their structure") {
  const auto chain =
      compiled("y(i) := A(i, a) * B(a, b) * A(b, c) * B(c, d) * x(d)", {"A N N", "B N N", "x N"});
  CHECK(chain.operations == 4 * 200);
  // Each of the two steps gives one half of a symmetric matrix.
  CHECK(compiled(kSymmetric + "y(i, j) := S(i, a) * S(a, b) * S(b, j)", {"S N N"}).operations <= 2 * 55 * 20);
  const auto separable = compiled("y(i, j) := u(a) * v(b) * X(p, q) * (p = i + a) * (q = j + b)",
                                  {"y N N", "u M", "v M", "X N+M-1 N+M-1"});
  CHECK(separable.operations == 2 * 7 * (10 * 16 + 10 * 10));
}

TEST_CASE("the search copes with many factors, also where a variable is in one of them or in none") {
  const std::string factors =
      "x(a) * A(a, b) * x(b) * A(b, c) * x(c) * A(c, d) * x(d) * A(d, i) * A(i, e) * x(f)";
  for (const char* ties : {"(e = i) * (f < 1)", "(g < 2) * (h = g + i) * (f <= i)"})
    CHECK(compiled(concat("y(i) := ", factors, " * ", ties), {"A N N", "x N", "y N"}, 4).operations < 1000);
}

TEST_CASE("a sum is not repeated along the axes that it does not depend on") {
  CHECK(compiled("y(i) := x(i) + x(j)", {"x N"}, 50).operations == 50 + 50);
  CHECK(compiled("y(i, j) := A(i, k) * x(k) + A(i, j)", {"A N N"}, 50).operations == 2 * 2500 + 2500);
  CHECK(compiled("y(i) := A(j, k) * x(k) * (j <= i)", {"A N N", "y N"}, 50).operations == 2 * 2500 + 1275);
  CHECK(compiled("y(i, j, k) := x(p) * T(i, p, q) * x(j) * (k != p)", {"T N N N", "y N N N"}).operations <
        5000);
  CHECK(compiled("y(i, j) := A(i, j) * (k < i)", {"A N N"}, 50).operations < 2 * 2500);
}

TEST_CASE("work and memory on a packed band are linear, also in a function or a search") {
  for (const char* rules :
       {"y(i, j) := relu(A(i, k) * A(k, j))\ny:P(i, j) := band(2, 2)", "y(i) := max((-1) * abs(A(i, j)))"}) {
    const Program program = parse(with_extents(concat(rules, "\nA:P(i, j) := band(1, 1)"), {"A N N"}));
    const Options options = options_for({{"N", 2100}, {"M", 0}, {"W", 0}}, native_target());
    const Compilation compilation = compile(program, options);
    CHECK(compilation.operations < 30 * 2100);
    for (const ir::Array& array : compilation.main.arrays)
      CHECK(element_count(constant_shape(array)) <= 5 * 2100);
    CHECK(Trial(program, options, compilation).fault_of_jit() == "");
  }
}

TEST_CASE("a chain of dense products needs little of the budget") {
  std::string text = "outputs: T90\nT0:D(i, j) := (i < 8) * (j < 8)\n";
  for (int link = 1; link <= 90; ++link)
    text += concat('T', link, "(i, j) := T", link - 1, "(i, k) * A(k, j)\n");
  Options options = options_for({});
  options.analysis_budget /= 10;
  const Compilation compilation = compile(parse(text), options);
  CHECK(compilation.warnings.empty());
  CHECK(compilation.operations == 90 * 2 * 512);
}

TEST_CASE("the dense plan runs where structure would cost time") {
  const auto chosen = [](const std::string& rules, const std::vector<std::string>& tensors,
                         bool only_computation = false) {
    const Program program = parse(with_extents(rules, tensors));
    Options options = options_for({{"N", 64}, {"M", 0}, {"W", 0}});
    options.structure.reset();
    options.only_computation = only_computation;
    const Compilation compilation = compile(program, options);
    CHECK(Trial(program, options, compilation).fault_of_evaluator() == "");
    return compilation;
  };
  const Compilation power = chosen(kSymmetric + "y(i, j) := S(i, a) * S(a, b) * S(b, j)", {"S N N"});
  CHECK(power.structure != Structure::Declared);
  CHECK(power.operations == 2 * 2 * 64 * 64 * 64);
  CHECK(power.dense_plan_operations == power.operations);
  CHECK(power.dense_operations == 3.0 * 64 * 64 * 64 * 64);
  CHECK_MENTIONS(said_of("y", power), "symmetric   in i, j");

  // The plan that runs finds another symmetry in y than the one that is reported.
  const std::string two =
      concat(kSymmetric, kToeplitz, "y(i, j) := H(i, j) + H(j, i)\nz(i, j) := S(i, k) * S(k, l) * S(l, j)");
  CHECK(chosen(two, {"S N N", "H 4 4"}, true).structure != Structure::Declared);

  const std::string diagonal = "y(i, j) := D(i, k) * X(k, j)\nD:U(i, j) := (i = j)";
  CHECK(chosen(diagonal, {"D N N", "X N N"}).structure == Structure::Declared);
  // Here a zero keeps an infinity out of the sum.
  const std::string guarded = "y(i, j) := log(L(i, k)) * L(i, k) * X(k, j)\nL:U(i, j) := (i != j)";
  CHECK(chosen(guarded, {"L N N", "X N N"}).structure == Structure::Declared);
  const std::string searched = "y(i, l) := L(i, j) * max(X(j, k) * (k < j)) * X(j, l)\nL:U(i, j) := (0 < j)";
  CHECK(chosen(searched, {"L N N", "X N N"}).structure == Structure::Declared);
}

TEST_CASE("inverting a structural zero gives a warning that names the rule") {
  const std::vector<std::string> tensors = {"A N N", "D N N"};
  const auto warned = compiled("D:U(i, j) := (i = j)\nA(i, j) := D^-1(i, j)", tensors);
  REQUIRE(warned.warnings.size() == 1);
  CHECK_MENTIONS(warned.warnings.front(), "program:2: the rule of 'A' inverts");
  CHECK(compiled("D:U(i, j) := (i = j)\nA(i, j) := D^-1(i, j) * (i = j)", tensors).warnings.empty());
}

TEST_CASE("faults that only the sets show are refused with a caret") {
  for (const Backend backend : {Backend::Jit, Backend::Cpp}) {
    const std::string unbounded = refusal_of("y(i) := x(i) * (i < k)", {"x N", "y N"}, backend);
    CHECK_MENTIONS(unbounded, "'k' is unbounded");
    CHECK_MENTIONS(unbounded, "^");
    CHECK(refusal_of("y(i) := x(i) * (k < i * i)", {"x N", "y N"}, backend) == "");

    const std::string map =
        "y(i) := S(i, j)\nS:U(i, j) := (i < j)\nS:R(i, j, p, q) := (j <= i) * (p = j) * (q = i)";
    CHECK_MENTIONS(refusal_of(map, {"S N N", "y N"}, backend),
                   "program:3:20: this part of S:R maps to elements outside S:U");
  }
}

TEST_CASE("a map that is not affine is tried on the first elements") {
  const auto refusal_with = [](const std::string& row) {
    return refusal_of("y(i) := S(i, j)\nS:U(i, j) := (i <= j)\nS:R(i, j, p, q) := (j < i) * (q = 1) * " + row,
                      {"S N N", "y N"}, Backend::Jit);
  };
  CHECK_MENTIONS(refusal_with("(p = i * j % N)"), "maps to elements outside S:U");
  CHECK(refusal_with("(p = i * j % 2)") == "");
}

TEST_CASE("a map that overlaps the unique set gets a warning") {
  const Program program = parse(
      with_extents("y(i) := S(i, j)\nS:U(i, j) := (i <= j)\nS:R(i, j, p, q) := (j <= i) * (p = j) * (q = i)",
                   {"S N N", "y N"}));
  const Compilation compilation = compile(program, options_for({{"N", 6}, {"M", 0}, {"W", 0}}));
  REQUIRE(compilation.warnings.size() == 1);
  CHECK_MENTIONS(compilation.warnings.front(), "count twice");
}

TEST_CASE("past its budget the analysis goes on without structure, and says so") {
  const Program program =
      parse(with_extents(kSymmetric + "A(i, j) := S(i, k) * S(k, j)", {"A N N", "S N N"}));
  Options options = options_for({{"N", 6}, {"M", 0}, {"W", 0}});
  options.analysis_budget = {};
  const Compilation compilation = compile(program, options);
  REQUIRE(compilation.warnings.size() == 1);
  CHECK_MENTIONS(compilation.warnings.front(), "less structure");
  CHECK(compilation.is_redundant.empty());
  CHECK(Trial(program, options, compilation).fault_of_evaluator() == "");
}

TEST_CASE("wherever the budget runs out, the result is right") {
  const Program program =
      parse(with_extents(kSymmetric + "A(i, j) := S(i, k) * S(k, j) * x(k)\nx:U(i) := (i % 3 = 0) + (i < 2)",
                         {"A N N", "S N N", "x N"}));
  Options options = options_for({{"N", 6}, {"M", 0}, {"W", 0}});
  for (options.analysis_budget = 100;; options.analysis_budget *= 3) {
    CAPTURE(options.analysis_budget);
    const Compilation compilation = compile(program, options);
    CHECK(Trial(program, options, compilation).fault_of_evaluator() == "");
    if (compilation.warnings.empty()) break;
  }
}

TEST_CASE("the budget counts the work that is done outside isl") {
  const auto passes_budget = [](const std::string& guard) {
    const Program program = parse(with_extents("y(i) := A(i, j) * " + guard, {"A N N", "y N"}));
    Options options = options_for({{"N", 300}, {"M", 0}, {"W", 0}});
    options.analysis_budget = 100'000;
    return !compile(program, options).warnings.empty();
  };
  CHECK(!passes_budget("(j < i)"));
  // isl sees only a box, but its points are counted one by one.
  CHECK(passes_budget("(i * i * i + j * j * j + i * j * j + i * i * j != 7 * i * j)"));
}

}  // namespace
}  // namespace mlc::stur
