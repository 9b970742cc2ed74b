#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "einsum/path.h"
#include "machine/profile.h"
#include "support/dtype.h"
#include "support/shape.h"
#include "support/touch.h"

namespace mlc {

struct CompileOptions {
  DType dtype = DType::Float32;
  Target target = default_profile().runnable_target();
  Profile profile = default_profile();
  int threads = 1;
  Touches touches;
  Path path;
  /// Directives for the steps, as docs/steering.md describes them.
  std::string schedule;
  bool optimize = true;
  /// A cap on Plan::workspace_bytes.
  std::optional<int64_t> memory_limit;
  /// Empty for row-major inputs; otherwise one entry for each input.
  std::vector<Strides> input_strides;
  /// Empty for a row-major output.
  Strides output_strides;
};

}  // namespace mlc
