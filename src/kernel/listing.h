#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace mlc {

/// A generated kernel, for dumps and profilers.
struct KernelListing {
  std::string name;  ///< Unique in its plan, and fit for a file name or a symbol.
  std::string description;
  /// Nothing but instructions. Where the host can run them, this is the memory that they run from.
  std::span<const uint8_t> code;
};

}  // namespace mlc
