#include <doctest/doctest.h>

#include <cmath>

#include "reference/matrix_chain.h"

namespace mlc {
namespace {

template <typename Narrow>
MatrixChain narrow_product(const Shape& extents, Touches touches = {}) {
  return {kDTypeOf<Narrow>, {kDTypeOf<Narrow>, kDTypeOf<Narrow>}, extents, touches};
}

/// The verdict on `stored` as the narrow copy of a float.
template <typename Narrow>
CheckResult judge_rounding(float exact, Narrow stored) {
  const Evaluation evaluation = {.dtype = kDTypeOf<Narrow>,
                                 .inputs = {{.data = &exact, .shape = {1}, .dtype = DType::Float32}},
                                 .output = {&stored, {1}}};
  return check_against_reference(parse_expression("i->i"), evaluation);
}

TEST_CASE_TEMPLATE("only the nearest narrow number is right, or either one near a tie", Narrow, Float16,
                   BFloat16) {
  const auto number = [](int bits) {
    Narrow narrow{};
    narrow.bits = static_cast<uint16_t>(bits);
    return narrow;
  };
  const int one = Narrow(1).bits;
  for (const int bits : {one - 2, one - 1, one, one + 77, one - 1 + 0x8000, Narrow(1e-7).bits + 0}) {
    const Narrow inner = number(bits);
    const Narrow outer = number(bits + 1);
    const float tie = (inner + outer) / 2;
    CAPTURE(tie);
    CHECK(!judge_rounding(tie * (1 + 1e-6F), inner).is_wrong());
    CHECK(!judge_rounding(tie * (1 - 1e-6F), outer).is_wrong());
    CHECK(judge_rounding(tie * (1 + 1e-4F), inner).is_wrong());
    CHECK(judge_rounding(tie * (1 - 1e-4F), outer).is_wrong());
  }
  CHECK(judge_rounding(1, Narrow(NAN)).is_wrong());
  CHECK(judge_rounding(NAN, Narrow(1)).is_wrong());
  CHECK(judge_rounding(INFINITY, Narrow(1)).is_wrong());
}

TEST_CASE("float16 overflows and underflows where rounding does, and proves nothing then") {
  CHECK(judge_rounding(65'510, Float16(65'504)).passed);
  CHECK(judge_rounding(65'510, Float16(INFINITY)).is_wrong());
  CHECK(judge_rounding(65'530, Float16(65'504)).is_wrong());
  CHECK(judge_rounding(65'530, Float16(-INFINITY)).is_wrong());
  CHECK(!judge_rounding(65'530, Float16(INFINITY)).conclusive);
  CHECK(!judge_rounding(-1e9, Float16(-INFINITY)).conclusive);
  CHECK(!judge_rounding(2e-8, Float16(0)).conclusive);
  CHECK(judge_rounding(4e-8, Float16(0)).is_wrong());
}

TEST_CASE_TEMPLATE("narrow results of ordinary data are conclusive", Narrow, Float16, BFloat16) {
  for (const int64_t depth : {1, 7, 3000}) {
    for (const Touch first : {Touch::Zero, Touch::None}) {
      MatrixChain chain = narrow_product<Narrow>({17, depth, 15}, {first});
      chain.spoil_sum = [](double sum) { return static_cast<float>(sum); };
      CHECK(chain.run().judge().passed);
    }
  }
}

TEST_CASE_TEMPLATE("truncation and narrow sums are caught", Narrow, Float16, BFloat16) {
  for (const bool is_random : {true, false}) {
    for (const int64_t depth : {2, 3000}) {
      MatrixChain chain = narrow_product<Narrow>({8, depth, 8});
      chain.evaluation.is_random = is_random;
      chain.spoil_result = [](double exact) {
        Narrow narrow(exact);
        if (std::abs(narrow) > std::abs(exact)) --narrow.bits;
        return static_cast<double>(narrow);
      };
      CHECK(chain.run().check().is_wrong());
      chain.spoil_result = nullptr;
      chain.spoil_sum = [](double sum) { return static_cast<double>(Narrow(sum)); };
      CHECK(chain.run().check().is_wrong());
    }
  }
}

TEST_CASE("a sum that is lost in the rounding of a large output proves nothing") {
  MatrixChain chain = narrow_product<BFloat16>({6, 4, 6}, {Touch::None});
  std::ranges::fill(chain.prior<BFloat16>(), BFloat16(4096));
  CHECK(!chain.run().judge().conclusive);
  CHECK(chain.check().passed);
}

TEST_CASE("one narrow element that is off by one step is caught, however large the output") {
  MatrixChain chain = narrow_product<BFloat16>({120, 6, 110});
  ++chain.run().output<BFloat16>()[7777].bits;
  CHECK(chain.judge({.work_budget = 0}).is_wrong());
}

}  // namespace
}  // namespace mlc
