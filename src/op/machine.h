#pragma once

#include "isa/host.h"
#include "isa/target.h"
#include "support/dtype.h"

namespace mlc {

/// What an operation is planned for.
struct Machine {
  Target target = Target::Neon;
  Caches caches;
  int threads = 1;

  const TargetFacts& facts() const { return facts_of(target); }
  int64_t lanes(DType dtype) const { return facts().vector_bytes / element_bytes(dtype); }
};

}  // namespace mlc
