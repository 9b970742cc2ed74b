#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace mlc {

/// A generated kernel, for dumps and profilers.
struct KernelListing {
  std::string name;  ///< Unique in its plan, and fit for a file name or a symbol.
  std::string description;
  /// Nothing but instructions. Where the host can run them, this is the memory that they run from.
  std::span<const uint8_t> code;
  /// For a kernel of an einsum: what each of its four arguments points at, and its part of the work.
  std::vector<std::string> arguments;
  std::string work;
};

}  // namespace mlc
