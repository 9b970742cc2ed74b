#pragma once

#include <functional>

#include "codegen/vector_math.h"
#include "loops/ir/interval.h"
#include "loops/jit/lower/storage.h"

namespace mlc::jit {

/// Elements of an array, one for each lane, at equal distances.
struct Elements {
  const Storage* array = nullptr;
  Integer offset;
  int64_t stride = 0;
  int lanes = 1;
  /// A bit for each lane that may be touched.
  Integer active = 1;

  Format format() const { return {element_of(array->type), lanes}; }
  bool is_contiguous() const { return lanes == 1 || stride == 1 || stride == -1; }
  /// Whether several lanes name one element.
  bool is_shared() const { return lanes > 1 && stride == 0; }
  bool operator==(const Elements&) const = default;
};

/// What an update leaves unchanged, and what it makes of `value` and `old`.
Register identity_of(const VectorMath& math, ir::Update update);
Register combine(const VectorMath& math, ir::Update update, Register value, Register old);

/// Loads and stores. An inactive lane touches nothing.
class Memory {
 public:
  explicit Memory(CodeBuilder& code) : code_(code), integers_(code) {}

  Integer read_slot(int slot) const;
  void write_slot(int slot, const Integer& value) const;
  Integer address_of(const Storage& array, const Integer& offset) const;

  Integer load_integer(const Storage& array, const Integer& offset) const;
  Register load_broadcast(const Storage& array, const Integer& offset, int lanes) const;
  /// The elements are contiguous.
  Register load(const Elements& elements) const;
  /// Loads chunks and transposes them. Each lane may read the `row` around its element, and so share the work
  /// with the loads of those. Gives nothing if the row is too short.
  Register load_from_rows(const Elements& elements, ir::Interval row) const;
  /// A line for each line's worth of `count` elements, which may lie outside the array.
  void prefetch(const Storage& array, const Integer& offset, int64_t count) const;

  /// Where lanes share an element, an update touches it even if none is active.
  void write(const Elements& elements, ir::Update update, Register value) const;
  /// The elements are a whole, aligned vector.
  void stream(const Elements& elements, Register value) const;
  void for_each_active_lane(const Integer& active, int lanes, const std::function<void(int)>& body) const;

 private:
  Instruction access(Opcode opcode, const Elements& elements) const;
  Register access_mask(const Elements& elements) const;
  Register in_memory_order(const Elements& elements, Register vector) const;

  CodeBuilder& code_;
  IntegerMath integers_;
};

}  // namespace mlc::jit
