#include <doctest/doctest.h>

#include "loops/hand_built.h"
#include "loops/ir/simplify.h"
#include "loops/ir/validate.h"

namespace mlc::ir::hand_built {
namespace {

/// Y[i] = the sum of A[i, k] over k < `terms`, for i >= 1, with the reduction outermost.
Program guarded_row_sums(const Expr& terms) {
  const Expr i = var("i"), k = var("k");
  const Array a = input("A", {3, var("N")}), y = output("Y", {3});
  const Stmt guarded =
      If{Expr::apply(Op::And, {less(0, i), less(k, terms)}), {sum_into(at(y, {i}), at(a, {i, k}))}};
  return {{"N"},
          {a, y},
          {Block{"Y", {}, {reduction(k, var("N"), {loop(i, 3, {guarded}, LoopKind::Vectorized)})}}}};
}

TEST_CASE("a program prints as code, with the kinds of its loops and what its blocks touch") {
  CHECK(to_string(separate_initial_values(guarded_row_sums(2))) == R"(sizes N
input A: float32[3, N]
output Y: float32[3]
block Y:  # reads A; writes Y
  for i in range(3):  # spatial, vectorized
    if 0 < i:
      Y[i] = 0.0
  for k in range(N):  # reduction
    for i in range(3):  # spatial, vectorized
      if 0 < i && k < 2:
        Y[i] += A[i, k]
)");
}

TEST_CASE("the evaluator sets initial values even where a reduction has no terms") {
  const auto sums = [](const Program& program, int64_t columns) {
    std::vector<float> a = {1, 2, 3, 4, 5, 6, 7, 8, 9}, y(3, -1);
    evaluate(simplify(bind_symbols(program, {{"N", columns}})), std::array<void*, 2>{a.data(), y.data()});
    return y;
  };
  CHECK(sums(guarded_row_sums(2), 3) == std::vector<float>{-1, 9, 15});
  CHECK(sums(guarded_row_sums(2), 0) == std::vector<float>{-1, 0, 0});
  CHECK(sums(guarded_row_sums(0), 3) == std::vector<float>{-1, 0, 0});
}

TEST_CASE("the evaluator refuses an index outside its axis, unless the branch is not taken") {
  const Expr i = var("i");
  const Array a = input("A", {2, 4}), y = output("Y", {4});
  const auto run = [&](const Expr& value) {
    const Program program{{}, {a, y}, {loop(i, 4, {assign(at(y, {i}), value)})}};
    evaluate(program, Arguments(program).pointers());
  };
  CHECK_NOTHROW(run(choose(less(i, 3), at(a, {0, i + 1}), f32(0))));
  CHECK_MENTIONS(refusal_of(Cause::OutOfBounds, [&] { run(at(a, {0, i + 1})); }), "A[0, 4] lies outside 'A'");
}

TEST_CASE("sizes that are missing, negative or too large are refused") {
  const Program program{{"N"}, {input("A", {var("N") - 2, var("N")})}, {}};
  const auto bind = [&](Cause cause, const Sizes& sizes) {
    return refusal_of(cause, [&] { bind_symbols(program, sizes); });
  };
  CHECK_MENTIONS(bind(Cause::WrongShape, {}), "'N' has no value");
  CHECK_MENTIONS(bind(Cause::WrongShape, {{"N", -1}}), "'N' is -1");
  CHECK_MENTIONS(bind(Cause::WrongShape, {{"N", 1}}), "'A', -1x1, has a negative extent");
  CHECK_MENTIONS(bind(Cause::LimitExceeded, {{"N", kMaxSymbolValue}}), "'A'");
}

TEST_CASE("validation names the tensor at fault") {
  const Expr i = var("i");
  const Array a = input("A", {4}), y = output("Y", {4}), counts = output("C", {}, Type::Int64);
  const auto refusal = [&](Cause cause, const Stmt& stmt) {
    return refusal_of(cause, [&] { validate({{}, {a, y, counts}, {loop(i, 4, {stmt})}}); });
  };
  CHECK_NOTHROW(validate(guarded_row_sums(2)));
  CHECK_MENTIONS(refusal(Cause::WrongShape, assign(at(y, {i}), at(a, {i, i}))),
                 "in 'Y': 'A' has rank 1, but is given 2");
  CHECK_MENTIONS(refusal(Cause::WrongType, assign(at(y, {i}), i)),
                 "in 'Y': the value i is int64, but must be float32");
  CHECK_MENTIONS(refusal(Cause::WrongType, assign(at(y, {at(a, {i})}), f32(0))), "the index A[i] is float32");
  CHECK_MENTIONS(refusal(Cause::WrongType, assign(at(counts, {}), Expr::load("A", Type::Int64, {i}))),
                 "A[i] is int64");
  CHECK_MENTIONS(refusal(Cause::UnknownName, assign(at(y, {var("j")}), f32(0))), "in 'Y': 'j'");
  CHECK_MENTIONS(refusal(Cause::UnknownName, assign(at(y, {i}), at(input("B", {}), {}))), "no tensor 'B'");
  CHECK_MENTIONS(refusal(Cause::InvalidProgram, assign(at(a, {i}), f32(0))), "in 'A': an input");
  CHECK_MENTIONS(refusal(Cause::InvalidProgram, Block{"", {temporary("Y", {})}, {}}), "in 'Y': two tensors");
  CHECK_MENTIONS(refusal(Cause::InvalidProgram, loop(i, 2, {})), "'i' is already");
  CHECK_MENTIONS(refusal(Cause::InvalidProgram, loop(var("j"), at(counts, {}), {assign(at(counts, {}), 1)})),
                 "writes 'C'");
}

}  // namespace
}  // namespace mlc::ir::hand_built
