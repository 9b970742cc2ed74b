#pragma once

#include <cstddef>
#include <cstdint>

#include "io/element_type.h"
#include "io/stored.h"
#include "support/dtype.h"

namespace mlc {

/// The bound below which the type holds every whole number.
constexpr double exact_integer_limit(DType dtype) {
  return static_cast<double>(uint64_t{1} << facts_of(dtype).digits);
}

/// Reads `count` elements and stores them as `dtype`, which must be complex if they are. Reals are rounded
/// once, and integers wrap. Tells whether a value may have changed. Throws Failure if a real is to become an
/// integer, and is none of that type.
bool read_elements(StoredReader& reader, ElementType element, int64_t count, DType dtype,
                   std::byte* destination);

}  // namespace mlc
