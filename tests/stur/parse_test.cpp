#include "stur/parse/parse.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "einsum/refusal.h"
#include "loops/ir/print.h"
#include "support/mentions.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

using Words = std::vector<std::string>;

/// Declares the vectors x and y and the matrices A and B after the given lines.
Program parse_with_declarations(const std::string& lines) {
  return parse(lines +
                   "\nsymbols: N, M\nx:D(i) := (i < M)\ny:D(i) := (i < N)\n"
                   "A:D(i, j) := (i < N) * (j < M)\nB:D(i, j) := (i < N) * (j < N)\n",
               "p.stur");
}

std::string spell(const std::vector<Product>& products);

std::string spell(const Factor& factor) {
  std::string text = factor.is_inverted ? "1/" : "";
  if (const auto* number = std::get_if<double>(&factor.value)) {
    return text + ir::format_real(ir::Type::Float64, *number);
  }
  if (const auto* symbol = std::get_if<SymbolValue>(&factor.value)) return text + symbol->symbol;
  if (const auto* access = std::get_if<Access>(&factor.value)) {
    return concat(text, access->tensor, '[', join(access->indices, ","), ']');
  }
  const Call& call = std::get<Call>(factor.value);
  const std::string range = call.range.empty() ? "" : " in " + spell({{.comparisons = call.range}});
  return concat(text, "f(", call.is_search() ? concat("over ", join(call.searched, ","), range, ": ") : "",
                spell(call.argument), call.second.empty() ? "" : ", ", spell(call.second), ')');
}

/// "sum j: A[i,j] x[j] {j <= i}"
std::string spell(const std::vector<Product>& products) {
  return join(products, " + ", [](const Product& product) {
    Words words;
    if (!product.summed.empty()) words.push_back(concat("sum ", join(product.summed, ","), ':'));
    for (const Factor& factor : product.factors) words.push_back(spell(factor));
    for (const Comparison& each : product.comparisons)
      words.push_back(concat('{', to_string(each.holds), '}'));
    return join(words, " ");
  });
}

std::string reading_of(const std::string& right_side) {
  return spell(parse_with_declarations("y(i) := " + right_side).tensor("y").definition->products);
}

int64_t extent_of(const std::string& bounds) {
  const Program program = parse(concat("symbols: N, M\nt() := v(i)\nv:D(i) := ", bounds));
  return shape_of(program.tensor("v"), {{"N", 7}, {"M", 4}}).front();
}

/// `lines` has a '$' before the place of the caret, which is on its last line.
void check_refused(std::string lines, const std::string& words) {
  const size_t place = lines.find('$');
  lines.erase(place, 1);
  const size_t column = place - (lines.rfind('\n', place) + 1);
  const std::string message = refusal_of([&] { parse_with_declarations(lines); }).message;
  CAPTURE(lines);
  CHECK_MENTIONS(message, concat("p.stur:", std::ranges::count(lines, '\n') + 1, ':', column + 1, ": "));
  CHECK_MENTIONS(message, words);
  CHECK(message.ends_with(" ^"));
}

TEST_CASE("a right side is a sum of products, each of which sums its own variables") {
  CHECK(reading_of("A(i, j) * x(j) + y2() + (0 <= k < M)") ==
        "sum j: A[i,j] x[j] + y2[] + sum k: {0 <= k} {k < M}");
  CHECK(reading_of("((x(i) * (2 * (x(i)))) + ((3) + 4))") == "x[i] 2.0 x[i] + 3.0 + 4.0");
  CHECK(reading_of("-12 * (-1) * 3.14 * .5 * 2. * 1e-3") == "-12.0 -1.0 3.14 0.5 2.0 0.001");
  CHECK(reading_of("x^-1(i) * -2.5^-1 * N^-1() * M() * (-4)^-1 * x(i) ^ - 1") ==
        "1/x[i] 1/-2.5 1/N M 1/-4.0 1/x[i]");
  CHECK(reading_of("A(i, M) * a.b_1()") == "A[i,M] a.b_1[]");
}

TEST_CASE("comparisons chain, and need no parentheses") {
  CHECK(reading_of("(N > i >= 1) * (i != M) * (i == N)") == "{i < N} {1 <= i} {i != M} {i == N}");
  CHECK(reading_of("x(j) * i < j * x(i) + i = M") == "sum j: x[j] x[i] {i < j} + {i == M}");
  CHECK(reading_of("i < N * (i < M)") == "{i < N} {i < M}");
  CHECK(reading_of("2 * (i < M) + (i + 1) * N < M") == "2.0 {i < M} + {(i + 1) * N < M}");
}

TEST_CASE("integer arithmetic binds as in C, and rounds down") {
  CHECK(extent_of("(i < N - M - 1)") == 2);
  CHECK(extent_of("(i < 2 + N * M % 5 * 2)") == 8);
  CHECK(extent_of("(i < 9 + -N / 2)") == 5);
  CHECK(extent_of("(i < -N % M)") == 1);
}

TEST_CASE("an extent is the least upper bound, in whatever form") {
  for (const char* bounds :
       {"(0 <= i < M)", "(2 < i) * (i < M)", "M > i", "(i <= M - 1)", "(i + 3 < N)", "(i = 3)", "(N - i > 3)",
        "(2 * i < N)", "(2 * i <= N)", "(i < N) * (i < M) * 1", "(3 = i)"}) {
    CAPTURE(bounds);
    CHECK(extent_of(bounds) == 4);
  }
  CHECK(extent_of("(i < M - N)") == 0);
  const Program chained = parse("symbols: N\nt() := L(i, j)\nL:D(i, j) := (0 <= i <= j < N)");
  CHECK(shape_of(chained.tensor("L"), {{"N", 3}}) == Shape{3, 3});
}

/// Those of the named tensors, in terms of symbols: "x: N K; y: N".
std::string extents_in(const std::string& text, const Words& tensors) {
  const Program program = parse(text);
  return join(tensors, "; ", [&](const std::string& name) {
    return concat(name, ": ", join(program.tensor(name).shape, " ", [](const ir::Expr& each) {
                    return to_string(each);
                  }));
  });
}

TEST_CASE("without a :D, the axes that one variable indexes share a symbol that is named after it") {
  const std::string layer = "y(n, j) := gelu(x(n, k) * W(k, j) + b(j))";
  CHECK(parse(layer).symbols == Words{"N", "K", "J"});
  CHECK(extents_in(layer, {"x", "W", "b", "y"}) == "x: N K; W: K J; b: J; y: N J");
  CHECK(extents_in("t(i) := a(i)\nu(i) := b(i)\nv(k) := t(k) * c(k)", {"a", "b", "c", "v"}) ==
        "a: I; b: I2; c: I; v: I");
  CHECK(extents_in("y(i) := max(A(i, k) * x(k))", {"x", "y"}) == "x: K; y: I");
  CHECK(extents_in("y(i) := I(i, j) * (J < 2)", {"I"}) == "I: I2 J2");
  CHECK(extents_in("D(i, i) := x(i)", {"D"}) == "D: I I");
}

TEST_CASE("a :D gives its extents to the tensors that have none") {
  CHECK(extents_in("symbols: N\ny(i) := A(i, j) * x(j)\ny:D(i) := i < 2 * N", {"A", "x"}) ==
        "A: 2 * N J; x: J");
  const std::string pair = "\na:D(i) := i < 3\nb:D(i) := i < 5";
  CHECK(extents_in("y(i) := a(i) * b(i)\nz(i) := a(i) + b(i)" + pair, {"y", "z"}) == "y: 3; z: 5");
  std::string chain = "symbols: N, M\nt0:D(i) := i < N\nb:D(i) := i < M\n";
  for (int link = 0; link < 40; ++link)
    chain += concat('t', link + 1, "(i) := t", link, "(i) * b(i) + b(i) * t", link, "(i)\n");
  CHECK(extents_in(chain, {"t40"}) == "t40: min(M, N)");
}

TEST_CASE("comparisons bound an axis that no access does") {
  const auto length_of = [](const std::string& right_side) {
    const Program program = parse("symbols: I, J\na:D(i) := i < I\nb:D(j) := j < J\ny(t) := " + right_side);
    return shape_of(program.tensor("y"), {{"I", 7}, {"J", 3}}).front();
  };
  CHECK(length_of("a(i) * b(j) * (t = i + j)") == 9);
  CHECK(length_of("a(i) * b(j) * (i = t + j)") == 7);
  CHECK(length_of("a(i) * b(j) * (t = i * J + j)") == 21);
  CHECK(length_of("a(i) * (i = 2 * t)") == 4);
  CHECK(length_of("a(i) * (t = i / 2)") == 4);
  CHECK(length_of("a(i) * (t = i) + b(j) * (t = I + j)") == 10);
  CHECK(length_of("(t < J)") == 3);
  check_refused("$z(i, k) := x(i)", "the extent of 'z' along 'k' cannot be inferred");
  check_refused("$z(k) := x(i) * (k > i)", "declare z:D");
  check_refused("$z(k) := x(i) * (k < K)", "with N under 'symbols:'");
}

TEST_CASE("a symmetric or packed matrix is square unless something says otherwise") {
  const std::string product = "y(i) := A(i, j) * x(j)\n";
  CHECK(extents_in(product + "A:U(i, j) := i <= j", {"A"}) == "A: I J");
  CHECK(extents_in(product + "A:U(i, j) := i <= j\nA:R(i, j, k, l) := (i > j) * (k = j) * (l = i)", {"A"}) ==
        "A: I I");
  CHECK(extents_in(product + "A:P(i, j) := band(1, 2)", {"A"}) == "A: I I");
  CHECK(extents_in(product + "A:P(i, j) := band(1, 2)\ny:D(i) := i < 5\nx:D(j) := j < 7", {"A"}) == "A: 5 7");
}

TEST_CASE("faults of a layout are pointed at") {
  check_refused("B:P(i, j) := $triangle", "the layouts are upper, lower, band(BELOW, ABOVE)");
  check_refused("B:P(i, j) := $band(1)", "the layouts are");
  check_refused("B:P(i, j) := symmetric $band(1, 1)", "one of its two widths must be 0");
  check_refused("B:P(i, j) := $band(K, 1)", "'K' is neither an index of B:P nor a symbol");
  check_refused("B:P(i, j) := $band(i, 1)", "cannot depend on the index 'i'");
  check_refused("x:P(i) := $upper", "'x' has rank 1");
  check_refused("B:P(i, j) := (j, i)$", "'in' and the shape");
  check_refused("B:P(i, j) := $(j, i) in (N)", "the array has rank 1");
  check_refused("B:P(i, j) := upper\n$B:P(i, j) := lower", "already has a layout (p.stur:1)");
  check_refused("B:P(i, j) := upper\n$B:U(i, j) := (i = 2 * k)", "already says which elements are unique");
  check_refused("outputs: y\nB(i, j) := 1\ny(i) := B(i, j)\nB:P(i, j) := $upper", "'B' is neither");
}

TEST_CASE("a function's argument sums only the variables that it contracts") {
  CHECK(reading_of("sigmoid(A(i, j) * x(j) + 1)") == "f(sum j: A[i,j] x[j] + 1.0)");
  CHECK(reading_of("exp(A(i, j) + 1)") == "sum j: f(A[i,j] + 1.0) {j < M}");
  CHECK(reading_of("x(j) * tanh^-1(A(i, j) * x(j))") == "sum j: x[j] 1/f(A[i,j] x[j]) {j < M}");
  CHECK(reading_of("relu(x(i))") == "f(x[i]) {i < M}");
  CHECK(reading_of("log(i) * exp()\nlog:D(i) := i < N") == "log[i] exp[]");
}

TEST_CASE("a max of one argument searches all variables that occur only inside it") {
  CHECK(reading_of("max(B(i, k) * x(k))") == "f(over k in {k < N} {k < M}: B[i,k] x[k])");
  CHECK(reading_of("max(abs(x(k) * x(k)))") == "f(over k in {k < M}: f(x[k] x[k]))");
  CHECK(reading_of("max(x(k)) * min(B(i, k))") == "f(over k in {k < M}: x[k]) f(over k in {k < N}: B[i,k])");
  CHECK(reading_of("exp(B(i, j) + max(B(i, k)))") ==
        "sum j: f(B[i,j] + f(over k in {k < N}: B[i,k])) {j < N}");
  CHECK(reading_of("min(x(k) + max(A(j, k)))") ==
        "f(over k in {k < M}: x[k] + f(over j in {j < N}: A[j,k]))");
  CHECK(reading_of("relu(x(k) * max(A(j, k)))") == "f(sum k: x[k] f(over j in {j < N}: A[j,k]) {k < M})");
  CHECK(reading_of("max(i, j)\nmax:D(i, j) := (i < N) * (j < N)") == "sum j: max[i,j]");
}

TEST_CASE("the comparisons that all products share bound a search") {
  CHECK(reading_of("max(x(k) * (k <= i) * (k > 1) + (i >= k))") ==
        "f(over k in {k <= i} {k < M}: x[k] {1 < k} + )");
}

TEST_CASE("a max of two arguments is a function like the others") {
  CHECK(reading_of("max(A(i, k) * x(k), 0)") == "f(sum k: A[i,k] x[k], 0.0)");
  CHECK(reading_of("min(1, x(k) * (k < 2))") == "sum k: f(1.0, x[k] {k < 2}) {k < M}");
}

TEST_CASE("a symbol or a repeated variable on the left becomes an equation") {
  const Rule diagonal = *parse_with_declarations("B(i, i) := x(i) * x(i_)").tensor("B").definition;
  CHECK(diagonal.variables == Words{"i", "i__"});
  CHECK(spell(diagonal.products) == "sum i_: x[i] x[i_] {i__ == i}");
  CHECK(spell(parse_with_declarations("y(M) := 2").tensor("y").definition->products) == "2.0 {M_ == M}");
}

TEST_CASE("tensors follow those that they read, and all computed ones but layouts are outputs") {
  const std::string rules =
      "t() := y(i)\n@preprocess_start\nB(i, j) := A(i, j)\n@preprocess_end\n((y(i)) := B(i, j))\n";
  const auto outputs_of = [](const Program& program) {
    return join(needed_tensors(program), "",
                [](const Tensor* each) { return each->name + (each->is_output ? "!" : " "); });
  };
  CHECK(outputs_of(parse_with_declarations(rules)) == "A B y!t!");
  const Program selected =
      parse_with_declarations(rules + "outputs: B\noutputs: y,\niters: y -> j, i; B -> j");
  CHECK(outputs_of(selected) == "A B!y!");
  CHECK(selected.tensor("B").is_preprocessed);
  CHECK(selected.tensor("y").loop_order == Words{"j", "i"});
}

TEST_CASE(
    "declarations may be repeated in other words, and that of a computed tensor's structure is ignored") {
  const Program program = parse_with_declarations(
      "y(i) := B(i, j)\nB:D(j, i) := (j <= N - 1) * (N > i)\nB:U(a, b) := (a <= b)\n"
      "B:U(i, j) := (j > i) + (i = j)\ny:U(i) := (i = 0)");
  CHECK(program.tensor("B").unique);
  CHECK(!program.tensor("y").unique);
  REQUIRE(program.warnings.size() == 1);
  CHECK_MENTIONS(program.warnings.front(), "p.stur:5: y:U is ignored");
}

TEST_CASE("line ends, marks, spaces and comments do not matter") {
  const Program program = parse(
      "\xEF\xBB\xBF symbols :N\r\n\r\n\t# caf\xE9 in Latin-1\r\xCE\xA3 ( ) :=\xC2\xA0v( i ) // sum\r\nv : "
      "D(i):=i<N");
  CHECK(spell(program.tensor("\xCE\xA3").definition->products) == "sum i: v[i]");
}

TEST_CASE("an error shows its line and a caret") {
  CHECK(refusal_of([] { parse("\r\n\xC3\xA9() := v(i) v(i)\r\n", "f.stur"); }).message ==
        "f.stur:2:13: expected '*' or '+', found 'v'\n"
        "  \xC3\xA9() := v(i) v(i)\n"
        "              ^");
}

TEST_CASE("faults of syntax are pointed at") {
  check_refused("y(i) $= x(i)", "expected ':=', found '='");
  check_refused("y(i) := x(i) *$", "found the end of the line");
  check_refused("y(i) := x(i) $x(i)", "expected '*' or '+'");
  check_refused("y(i) := $(x(i)", "not closed");
  check_refused("y(i) := x(i)$)", "closes nothing");
  check_refused("y(i) := 2 * $(x(i) + 1)", "a sum cannot be a factor");
  check_refused("y(i) := $(x(i) + 1) * 2", "a sum cannot be a factor");
  check_refused("y(i) := x(i) $- x(i)", "(-1) *");
  check_refused("y(i) := x(i) $/ 2", "^-1");
  check_refused("y(i) := x(i $+ 1)", "x(k) * (k = i + 1)");
  check_refused("y(i) := x(i) * $N", "N()");
  check_refused("y(i) := x^$2(i)", "the only power");
  check_refused("y(i) := $0^-1", "zero has no inverse");
  check_refused("y(i) := $sin(x(i))", "no function 'sin'");
  check_refused("y(i) := exp(x(i)$, 1)", "exp takes one argument");
  check_refused("y(i) := max(x(i), 1$, 2)", "max takes one or two arguments");
  check_refused("y(i) := (x(i) $< 1)", "only integers");
  check_refused("y(i) := (i < $0.5)", "only integers");
  check_refused("y(i) := (i $/ 0 < N)", "divides by zero");
  check_refused("y(i) := x(i) $\xE2\x89\xA4 2", "no meaning");
  check_refused("y(i) := x(i) $\xFF", "UTF-8");
  check_refused("y$^-1(i) := x(i)", "cannot be inverted");
  check_refused("x:$Z(i) := (i < 1)", "D, U, R or P");
  check_refused("$symbol: K", "'symbols:'");
  check_refused("$@preprocess_start", "no @preprocess_end");
  check_refused("$@preprocess_end", "no @preprocess_start");
}

TEST_CASE("faults of meaning are pointed at") {
  check_refused("y(i) := $A(i)", "has rank 2");
  check_refused("y(i) := matrix(i, j)\n$matrx:U(i, j) := (i <= j)", "no rule reads or computes 'matrx'");
  check_refused("$y(i, j) := A(i, j)", "has rank 1");
  check_refused("B:U(i, j) := (i <= j)\n$B:R(i, j) := (i > j)", "takes 4 indices");
  check_refused("$B:R(i, j, k, l) := (k = j) * (l = i)", "B:U must say");
  check_refused("x:U(i) := $y(i)", "only comparisons");
  check_refused("x:U(i) := i = 0\nx:R(i, k) := $y(i) * (k = 0)", "only numbers and symbols");
  check_refused("y(i) := $y(i)", "cycle: y reads y");
  check_refused("y(i) := x(i)\nx(i) := 2 * $y(i)", "cycle: y reads x reads y");
  check_refused("y(i) := 1\n$y(i) := 2", "already has a rule (p.stur:1)");
  check_refused("v:D(i) := i < N\n$v:D(i) := i <= N", "differs from the one at p.stur:1");
  check_refused("B:U(i, j) := i < j\n$B:U(j, i) := i < j", "differs");
  check_refused("$v:D(i) := (0 <= i)", "'i' is unbounded");
  check_refused("v:D(i) := (0 <= $i < K)", "'K' is neither");
  check_refused("v:D(i) := (i < 2) + $(i < 3)", "not a sum");
  check_refused("v:D(i) := ($i % 2 = 0) * (i < N)", "structure goes in a :U");
  check_refused("v:D(i, $i) := (i < N)", "a variable of its own");
  check_refused("$N() := 1", "is a symbol");
  check_refused("y(i) := exp(A(i, j) + $max(A(i, j)))", "this max has no variable to run over");
  check_refused("y(i) := $N(i)", "takes no indices");
  check_refused("y(i) := x(i)\noutputs: $x", "no rule computes 'x'");
  check_refused("y(i) := x(i)\niters: y -> $k", "no variable 'k'");
  check_refused("y(i) := x(i)\niters: y -> i, $i", "twice");
  check_refused("s() := 1\n@preprocess_start\n@preprocess_end\n$@preprocess", "expected @preprocess_start");
  check_refused("$", "no output");
  const auto late = [] { parse("s() := 1\n@preprocess_start\nt() := s()\n@preprocess_end"); };
  CHECK_MENTIONS(refusal_of(late).message, "program:3:8: preprocessing cannot read 's'");
}

TEST_CASE("size and nesting have limits") {
  check_refused("y(i) := (i < $99999999999999999999)", "exceeds 2^60");
  check_refused("y(i) := (i < 4000000000 $* 4000000000)", "exceeds 2^60");
  check_refused("y(i) := $1e999", "too large");
  CHECK(reading_of("1e-999 * 1.7976931348623157e308").starts_with("0.0 1.797"));
  check_refused(concat("y(i) := ", repeated("(", 64), '$', repeated("(", 100000)), "nested");
  check_refused(concat("y(i) := (i < ", repeated("- ", 127), '$', repeated("- ", 10000), "1)"), "operands");
  check_refused(concat("y(i) := ", repeated("1 * ", 256), '$', repeated("1 * ", 10000), '1'), "at most 256");
  std::string chain;
  for (int link = 0; link < 2000; ++link) chain += concat('s', link, "() := s", link + 1, "()\n");
  CHECK_MENTIONS(refusal_of([&] { parse(chain); }).message, "at most 1000 tensors");
  CHECK(refusal_of([] { parse(std::string(kMaxProgramBytes + 1, ' ')); }).cause == Cause::LimitExceeded);
}

}  // namespace
}  // namespace mlc::stur
