#pragma once

#include <cstdint>

#include "io/element_type.h"
#include "support/arithmetic.h"
#include "support/shape.h"
#include "support/text.h"

namespace mlc {

/// What a file says of an array.
struct ArrayHeader {
  ElementType element;
  Shape shape;
  bool fortran_order = false;

  /// Throws Failure if that is too large to count.
  int64_t data_bytes() const { return checked_multiply(element_count(shape), element.bytes); }
};

/// Throws Failure.
inline void check_file_rank(size_t rank) {
  constexpr size_t kMaxFileRank = 128;
  if (rank <= kMaxFileRank) return;
  throw Failure(Cause::LimitExceeded, concat("it has ", rank, " axes; the limit is ", kMaxFileRank));
}

}  // namespace mlc
