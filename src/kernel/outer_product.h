#pragma once

#include <span>

#include "kernel/kernel_code.h"

namespace mlc {

struct VectorSource {
  Address from;
  int bytes = 0;
};

/// A place among consecutive steps of straight code.
struct Run {
  int position = 0;
  int length = 1;
};

/// sums[s * vectors.size() + v] += vectors[v] * (the real number at scalars[s]). Takes a scratch register for
/// each vector and at least one more. Over the calls of a `run`, each scalar steps to its neighbour in memory
/// and nothing else uses `scratch`, so that one load may serve several calls.
void add_outer_product(KernelCode& code, Vecs sums, std::span<const VectorSource> vectors,
                       std::span<const Address> scalars, Run run, Vecs scratch);

}  // namespace mlc
