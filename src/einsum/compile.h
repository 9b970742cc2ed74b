#pragma once

#include <string>
#include <vector>

#include "einsum/options.h"
#include "einsum/plan.h"
#include "einsum/tree.h"

namespace mlc {

/// The tree as one pass left it.
struct PassRecord {
  std::string pass;
  std::string tree;
};

/// Plans the tree and generates its kernels. Throws Failure. `passes`, if given, receives the tree as written
/// and after each pass, and `products` the path that was taken, before any pass swapped operands.
Plan compile(const Tree& written, const CompileOptions& options, std::vector<PassRecord>* passes = nullptr,
             InputPairs* products = nullptr);

}  // namespace mlc
