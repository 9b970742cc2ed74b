#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "einsum/refusal.h"
#include "support/arithmetic.h"
#include "support/buffer.h"
#include "support/shape.h"
#include "support/text.h"

namespace mlc {

TEST_CASE("size arithmetic stops at its limit") {
  CHECK(checked_multiply(int64_t{1} << 30, int64_t{1} << 30) == kMaxSize);
  CHECK(checked_add(kMaxSize - 1, 1) == kMaxSize);
  CHECK(refusal_of([] { checked_multiply(kMaxSize, 2); }).cause == Cause::LimitExceeded);
  CHECK(refusal_of([] { checked_multiply(kMaxSize, kMaxSize); }).cause == Cause::LimitExceeded);
  CHECK(refusal_of([] { checked_add(-kMaxSize, -1); }).cause == Cause::LimitExceeded);
}

TEST_CASE("an empty axis makes a shape empty, however large the others are") {
  CHECK(element_count({}) == 1);
  CHECK(element_count({kMaxSize, kMaxSize, 0}) == 0);
  CHECK(row_major_strides({kMaxSize, 0, kMaxSize}) == Strides{0, 0, 0});
  CHECK(row_major_strides({2, 3, 4}) == Strides{12, 4, 1});
}

TEST_CASE("shapes and amounts of memory are printed for people") {
  CHECK(format_shape({}) == "()");
  CHECK(format_shape({4, 5}) == "4x5");
  CHECK(format_bytes(512) == "512 B");
  CHECK(format_bytes(3 << 19) == "1.5 MiB");
}

TEST_CASE("a buffer of any size starts on a cache line") {
  for (const int64_t bytes : {0, 1, 1000, 300'001, 3 << 20, (32 << 20) + 1}) {
    const Buffer buffer(bytes);
    CHECK(buffer.size() == bytes);
    CHECK(reinterpret_cast<uintptr_t>(buffer.data()) % kCacheLineBytes == 0);
  }
}

TEST_CASE("a broken invariant is a logic error that says what was expected") {
  CHECK_THROWS_WITH_AS(ensure(false, "pigs fly", "src/farm.cpp", 7),
                       "internal error at farm.cpp:7: expected that pigs fly", std::logic_error);
}

}  // namespace mlc
