// Files that show generated kernels to other tools. Writing them throws Failure.

#pragma once

#include <string>
#include <vector>

#include "exec/listing.h"
#include "isa/target.h"

namespace mlc {

struct Dump {
  std::string folder;  ///< Ends with a slash.
  Target target = Target::Neon;
  int64_t kernel_count = 0;
  std::string manifest;  ///< In JSON.
};

/// Writes NAME.bin for each kernel, and manifest.json: all or none. Creates the folder if need be, and
/// removes the kernels of an earlier dump from it.
Dump dump_kernels(const std::string& folder, const std::vector<KernelListing>& kernels, Target target);

/// Adds the kernels' addresses and names to the file in which Linux perf looks for this process's.
void add_to_perf_map(const std::vector<KernelListing>& kernels);

}  // namespace mlc
