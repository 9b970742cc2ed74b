#include "loops/schedule/automatic.h"

#include "loops/schedule/fixtures.h"

namespace mlc::ir::hand_built {
namespace {

/// Checks the results as well, unless the program is too large for the evaluator.
std::string chosen_code(const Program& program, bool is_checked = true,
                        std::set<std::string> left_alone = {}) {
  const Program chosen = schedule_automatically(bind_symbols(program, {{"N", 0}}),
                                                {{Target::Avx512, host_profile(), 2}, std::move(left_alone)});
  if (is_checked) check_same_results(chosen, program);
  return to_string(chosen);
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t place = text.find(part); place != std::string::npos; place = text.find(part, place + 1)) {
    ++count;
  }
  return count;
}

Stmt row_reduction(const Array& result, const Expr& columns, const Expr& value, Update update) {
  const Store store{result.name, {kI}, value, update, f32(update == Update::Add ? 0 : -INFINITY)};
  return block(result, loop(kI, result.shape[0], {reduction(kK, columns, {store})}));
}

Program row_softmax(int64_t rows, int64_t columns) {
  const Array x = input("X", {rows, columns});
  const Array most = temporary("M", {rows});
  const Array powers = temporary("E", {rows, columns});
  const Array sums = temporary("S", {rows});
  const Array y = output("Y", {rows, columns});
  return {{},
          {x, most, powers, sums, y},
          {row_reduction(most, columns, at(x, {kI, kK}), Update::Max),
           each_element(powers, unary(Op::Exp, at(x, {kI, kJ}) - at(most, {kI}))),
           row_reduction(sums, columns, at(powers, {kI, kK}), Update::Add),
           each_element(y, at(powers, {kI, kJ}) / at(sums, {kI}))}};
}

TEST_CASE("a row softmax gets one loop over its rows, with one exp and only a row of temporaries") {
  const std::string code = chosen_code(row_softmax(100, 300));
  INFO(code);
  CHECK(occurrences(code, "range(100)") == 1);
  CHECK(occurrences(code, "exp(") == 1);
  CHECK(occurrences(code, "temporary") == 0);
  CHECK_MENTIONS(code, "for i in range(100):  # spatial, parallel");
  CHECK_MENTIONS(code, "local E: float32[300]");
  CHECK(occurrences(chosen_code(row_softmax(4, 32)), "parallel") == 0);
}

TEST_CASE("a producer is inlined if that is cheap") {
  Program program = neighbour_sums(20);
  CHECK(occurrences(chosen_code(program), "exp(") == 1);
  program.body[0] = each_element(program.arrays[1], unary(Op::Abs, at(program.arrays[0], {kI, kJ})));
  CHECK_MENTIONS(chosen_code(program), "abs(A[i, j]) + abs(A[i, j + 1])");
  CHECK_MENTIONS(chosen_code(program, true, {"T"}), "T[i, j] = abs(A[i, j])");
}

TEST_CASE("a dense product goes to the engine, and its operand is not inlined") {
  Program program = matrix_product(4);
  const Array rectified = temporary("R", {4, 4});
  program.body = {
      each_element(rectified, unary(Op::Relu, at(program.arrays[0], {kI, kJ}))),
      product_into(program.arrays[2], at(rectified, {kI, kK}), at(program.arrays[1], {kK, kJ}), 4)};
  program.arrays.push_back(rectified);
  const std::string code = chosen_code(program);
  CHECK_MENTIONS(code, "spatial, contraction");
  CHECK_MENTIONS(code, "R[i, k] * B[k, j]");
}

TEST_CASE("a product that was written out by hand goes to the engine too") {
  Program program = matrix_product(12);
  const Expr element = at(program.arrays[2], {kI, kJ});
  const Expr term = at(program.arrays[0], {kI, kK}) * at(program.arrays[1], {kK, kJ});
  program.body = {loop(
      kI, 12, {loop(kJ, 12, {assign(element, f32(0)), loop(kK, 12, {assign(element, element + term)})})})};
  CHECK_MENTIONS(chosen_code(program), "contraction");
}

TEST_CASE("other reductions get a register tile") {
  Program program = matrix_product(128);
  const Expr distance = at(program.arrays[0], {kI, kK}) - at(program.arrays[1], {kK, kJ});
  program.body = {product_into(program.arrays[2], distance, distance, 128)};
  const std::string code = chosen_code(program, false);
  INFO(code);
  CHECK(code.find("parallel") < code.find("reduction"));
  CHECK(code.find("reduction") < code.find("unrolled"));
  CHECK(code.find("unrolled") < code.find("vectorized"));
  CHECK(occurrences(code, "vectorized") == 1);
}

TEST_CASE("short contiguous axes share one vector loop") {
  const Array a = input("A", {50, 3});
  const Array c = output("C", {50, 3});
  CHECK_MENTIONS(chosen_code({{}, {a, c}, {each_element(c, unary(Op::Tanh, at(a, {kI, kJ})))}}),
                 "range(150):  # spatial, vectorized");
}

TEST_CASE("a long total is cut into parts for threads") {
  const Array a = input("A", {150'001});
  const Array total = output("total", {});
  const std::string code =
      chosen_code({{}, {a, total}, {reduction(kK, 150'001, {sum_into(at(total, {}), at(a, {kK}))})}});
  CHECK_MENTIONS(code, "range(64):  # spatial, parallel");
  CHECK_MENTIONS(code, "reduction, vectorized");
}

TEST_CASE("the sums of columns take several rows at a time, and share the rows among threads") {
  const Array a = input("A", {601, 250});
  const Array sums = output("sums", {250});
  const Stmt nest = loop(kJ, 250, {reduction(kK, 601, {sum_into(at(sums, {kJ}), at(a, {kK, kJ}))})});
  const std::string code = chosen_code({{}, {a, sums}, {nest}});
  CHECK_MENTIONS(code, "spatial, parallel");
  CHECK_MENTIONS(code, "for j in range(250):  # spatial, vectorized");
  CHECK_MENTIONS(code, "reduction, unrolled");
}

TEST_CASE("a short reduction becomes one expression") {
  const Array a = input("A", {102});
  const Array c = output("C", {100});
  const Stmt nest = loop(kI, 100, {reduction(kK, 3, {sum_into(at(c, {kI}), at(a, {kI + kK}))})});
  CHECK_MENTIONS(chosen_code({{}, {a, c}, {nest}}), "C[i] = 0.0 + A[i] + A[i + 1] + A[i + 2]");
}

TEST_CASE("a reduction over very short rows has a row in each lane") {
  const Array a = input("A", {100, 3});
  const Array x = input("x", {3});
  const Array y = output("y", {100});
  for (const Update update : {Update::Add, Update::Max}) {
    const Stmt nest = row_reduction(y, 3, at(a, {kI, kK}) * at(x, {kK}), update);
    CHECK_MENTIONS(chosen_code({{}, {a, x, y}, {nest}}), "for i in range(100):  # spatial, vectorized");
  }
}

TEST_CASE("a recurrence stays serial") {
  const std::string code = chosen_code(running_sum(1'000'000), false);
  CHECK(occurrences(code, "parallel") + occurrences(code, "vectorized") == 0);
}

}  // namespace
}  // namespace mlc::ir::hand_built
