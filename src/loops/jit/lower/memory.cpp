#include "loops/jit/lower/memory.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "support/buffer.h"

namespace mlc::jit {

Register identity_of(const VectorMath& math, ir::Update update) {
  if (update == ir::Update::Add) return math.integer(0);
  if (isa::is_real(math.format().element)) return math.real(-std::numeric_limits<double>::infinity());
  return math.integer(math.is_wide() ? INT64_MIN : INT32_MIN);
}

Register combine(const VectorMath& math, ir::Update update, Register value, Register old) {
  return update == ir::Update::Add ? math.add(value, old) : math.extreme(Opcode::Max, value, old);
}

Integer Memory::read_slot(int slot) const {
  return code_.compute(Bank::General, {Opcode::Load, {}, {}, {isa::kFrame}, slot * kSlotBytes});
}

void Memory::write_slot(int slot, const Integer& value) const {
  code_.store({Opcode::Store, {}, {}, {isa::kFrame, {}, integers_.in_register(value)}, slot * kSlotBytes},
              slot);
}

Integer Memory::address_of(const Storage& array, const Integer& offset) const {
  return read_slot(array.slot) + offset * ir::bytes_of(array.type);
}

Register Memory::access_mask(const Elements& elements) const {
  const VectorMath math(code_, elements.format());
  if (elements.active == math.all_lanes()) return {};
  const Integer bits =
      elements.stride < 0 ? math.bits_of(math.reversed_mask_of(elements.active)) : elements.active;
  if (code_.facts().access_masks == Bank::General) return integers_.in_register(bits);
  // An access spans at least a chunk, and must not touch the lanes beyond a shorter vector.
  return math.with_lanes(std::max(elements.lanes, kChunkBytes / ir::bytes_of(elements.array->type)))
      .mask_of(bits);
}

Instruction Memory::access(Opcode opcode, const Elements& elements) const {
  const Integer lowest = elements.offset + (elements.stride < 0 ? 1 - elements.lanes : 0);
  const auto [base, displacement] =
      integers_.address(address_of(*elements.array, lowest), elements.format().bytes());
  const auto bits = static_cast<uint64_t>(elements.stride < 0 ? 0 : elements.active.known().value_or(0));
  const int first = std::has_single_bit(bits + 1) ? std::popcount(bits) : 0;
  if (first > 0 && first < elements.lanes && !code_.facts().masks_first_lanes(opcode))
    return {opcode, elements.format(), {}, {base}, displacement, first};
  return {opcode, elements.format(), {}, {base, access_mask(elements)}, displacement};
}

Register Memory::in_memory_order(const Elements& elements, Register vector) const {
  if (elements.lanes == 1 || elements.stride > 0) return vector;
  return VectorMath(code_, elements.format()).apply(Opcode::Reverse, vector);
}

Integer Memory::load_integer(const Storage& array, const Integer& offset) const {
  return code_.load(Bank::General, access(Opcode::Load, {&array, offset}), array.slot);
}

Register Memory::load_broadcast(const Storage& array, const Integer& offset, int lanes) const {
  if (lanes == 1 || code_.facts().multiplies_by_lane) {
    return VectorMath(code_, {element_of(array.type), lanes}).broadcast(load({&array, offset}));
  }
  Instruction instruction = access(Opcode::LoadBroadcast, {&array, offset});
  instruction.format.lanes = lanes;
  return code_.load(Bank::Vector, instruction, array.slot);
}

Register Memory::load(const Elements& elements) const {
  return in_memory_order(elements,
                         code_.load(Bank::Vector, access(Opcode::Load, elements), elements.array->slot));
}

Register Memory::load_from_rows(const Elements& elements, ir::Interval row) const {
  const int side = kChunkBytes / ir::bytes_of(elements.array->type);
  const int64_t length = row.highest - row.lowest + 1;
  // Short rows without gaps are read whole, and others a square at a time.
  const bool is_dense = elements.stride > 0 && elements.stride <= length && elements.stride / side < 2;
  const int64_t width = is_dense ? elements.stride : side;
  if (length < width || elements.lanes < side) return {};
  const int64_t start = row.lowest + std::min(-row.lowest / width * width, length - width);

  std::vector<Register> vectors(width);
  for (int lane = 0; lane < elements.lanes; lane += side) {
    Integer offset = elements.offset + start + Integer(elements.stride) * lane;
    for (Register& vector : vectors) {
      Instruction chunk = access(Opcode::Load, {elements.array, offset, 1, side, (1 << side) - 1});
      if (vector)
        chunk = {Opcode::InsertChunk, elements.format(), {}, {chunk.operands[0], {}, vector},
                 chunk.immediate,     lane / side};
      vector = code_.load(Bank::Vector, chunk, elements.array->slot);
      offset = offset + (is_dense ? side : elements.stride);
    }
  }
  return VectorMath(code_, elements.format()).columns_of(vectors)[-start];
}

void Memory::prefetch(const Storage& array, const Integer& offset, int64_t count) const {
  for (int64_t byte = 0; byte < count * ir::bytes_of(array.type); byte += kCacheLineBytes) {
    const auto [base, displacement] = integers_.address(address_of(array, offset) + byte, kSlotBytes);
    code_.prefetch(base, displacement);
  }
}

void Memory::write(const Elements& elements, ir::Update update, Register value) const {
  const VectorMath math(code_, elements.format());
  if (elements.is_contiguous()) {
    if (update != ir::Update::Assign) value = combine(math, update, value, load(elements));
    Instruction store = access(Opcode::Store, elements);
    store.operands[2] = in_memory_order(elements, value);
    return code_.store(store, elements.array->slot);
  }
  if (elements.is_shared() && update != ir::Update::Assign) {
    if (elements.active != math.all_lanes())
      value = math.select(math.mask_of(elements.active), value, identity_of(math, update));
    const Register total = math.reduce(
        value, [&](const VectorMath& half, Register a, Register b) { return combine(half, update, a, b); });
    return write({elements.array, elements.offset}, update, total);
  }
  for_each_active_lane(elements.active, elements.lanes, [&](int lane) {
    write({elements.array, elements.offset + Integer(elements.stride) * lane}, update,
          math.lane(value, lane));
  });
}

void Memory::stream(const Elements& elements, Register value) const {
  Instruction store = access(Opcode::Stream, elements);
  store.operands[2] = value;
  code_.store(store, elements.array->slot);
}

void Memory::for_each_active_lane(const Integer& active, int lanes,
                                  const std::function<void(int)>& body) const {
  for (int lane = 0; lane < lanes; ++lane) {
    integers_.when(integers_.apply(Opcode::And, active, int64_t{1} << lane), CodeBuilder::Condition::Opaque,
                   [&] { body(lane); });
  }
}

}  // namespace mlc::jit
