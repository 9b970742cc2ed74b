#include "loops/affine/bounds_check.h"

#include "loops/clamp_indices.h"
#include "loops/schedule/fixtures.h"

namespace mlc::ir::hand_built {
namespace {

const Array kSource = input("A", {kN});

Program copy_of(const Expr& value, const Expr& condition = less(0, 1)) {
  const Array result = output("C", {kN});
  return {{"N", "M"},
          {kSource, result, input("index", {kN}, Type::Int64)},
          {loop(kI, kN, {If{condition, {assign(at(result, {kI}), value)}}})}};
}

std::string bounds_fault(const Program& program) {
  return refusal_of(Cause::OutOfBounds, [&] { check_bounds(program); });
}

TEST_CASE("an access that must leave its array is an error that names both tensors") {
  CHECK_MENTIONS(bounds_fault(copy_of(at(kSource, {kI + 1}))),
                 "in 'C', A[i + 1] lies outside 'A', whose shape is [N], at N = ");
  CHECK_MENTIONS(bounds_fault(bind_symbols(copy_of(at(kSource, {kI * 2})), {{"N", 2}, {"M", 0}})),
                 "at i = 1");
  CHECK_MENTIONS(bounds_fault(copy_of(choose(less(kI, kN), at(kSource, {kI - 1}), f32(0)))),
                 "A[i - 1] lies outside");
}

TEST_CASE("guards, data and free symbols leave an access in doubt, which is no error") {
  CHECK_NOTHROW(check_bounds(copy_of(at(kSource, {kI + 1}), less(kI + 1, kN))));
  CHECK_NOTHROW(check_bounds(copy_of(choose(less(kI, 1), f32(0), at(kSource, {kI - 1})))));
  CHECK_NOTHROW(check_bounds(copy_of(at(kSource, {kI + 1}), less(at(kSource, {kI}), f32(0)))));
  CHECK_NOTHROW(check_bounds(copy_of(at(kSource, {Expr::load("index", Type::Int64, {kI})}))));
  CHECK_NOTHROW(check_bounds(copy_of(at(kSource, {var("M")}))));
}

TEST_CASE("an index is clamped just where the bounds check is blind") {
  const auto is_clamped = [](const Expr& condition) {
    return has_unproved_indices(
        bind_symbols(copy_of(at(kSource, {kI + 1}), condition), {{"N", 8}, {"M", 0}}));
  };
  CHECK(!is_clamped(less(kI + 1, kN)));
  CHECK(is_clamped(less(kI * kI, kN)));
  CHECK(is_clamped(choose(less(2, kI), less(4, kI), truth(false))));
}

}  // namespace
}  // namespace mlc::ir::hand_built
