#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "isa/instruction.h"
#include "loops/ir/expr.h"

namespace mlc::jit {

/// A frame starts with slots of this size, for the addresses of arrays and for integers.
constexpr int64_t kSlotBytes = 8;

/// An array as kernels see it: with one index.
struct Storage {
  /// Holds its address.
  int slot = 0;
  ir::Type type = ir::Type::Float32;
  int64_t elements = 0;
  /// Whether it is best written past the caches.
  bool is_streamed = false;
  /// How many of its elements L2 holds.
  int64_t cached_elements = 0;
};

using Storages = std::map<std::string, Storage>;

constexpr isa::Element element_of(ir::Type type) {
  if (ir::is_real(type)) return type == ir::Type::Float32 ? isa::Element::Float32 : isa::Element::Float64;
  return type == ir::Type::Int64 ? isa::Element::Int64 : isa::Element::Int32;
}

}  // namespace mlc::jit
