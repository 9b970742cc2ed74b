// A load widens in up to three steps, all within one register: a narrow element to a lane of 32 bits, that to
// the type of the sum's lanes, and a real number to a complex one.

#include "kernel/element_access.h"

#include <bit>

namespace mlc {
namespace {

using isa::Element;
using isa::Opcode;
using isa::Register;

int lanes_for(int count) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))); }

Element in_register(Element stored) {
  if (!isa::is_narrow(stored)) return stored;
  return isa::is_real(stored) ? Element::Float32 : Element::Int32;
}

/// Leaves the nearest bfloat16 in the upper half of each lane. Adding just under half of its last place
/// rounds up all above a tie, and its last bit then makes a tie even.
Register nearest_bfloat16(const jit::VectorMath& math, Register x) {
  constexpr int64_t kQuietBit = 1 << 22;
  const jit::VectorMath bits = math.on_bits();
  const Register last_bit = bits.shift(Opcode::ShiftRight, bits.shift(Opcode::ShiftLeft, x, 15), 31);
  const Register rounded = bits.add(bits.add(x, last_bit), bits.integer(0x7fff));
  const Register quiet = bits.apply(Opcode::Or, x, bits.integer(kQuietBit));
  return math.select(math.compare(Opcode::Equal, x, x), rounded, quiet);
}

}  // namespace

Element element_of(DType dtype) {
  switch (facts_of(dtype).part) {
    case DType::Float16:
      return Element::Float16;
    case DType::BFloat16:
      return Element::BFloat16;
    case DType::Int8:
      return Element::Int8;
    case DType::UInt8:
      return Element::UInt8;
    default:
      if (is_integer(dtype)) return real_bytes(dtype) == 8 ? Element::Int64 : Element::Int32;
      return real_bytes(dtype) == 8 ? Element::Float64 : Element::Float32;
  }
}

int conversion_instructions(DType stored, DType sum) {
  if (stored == sum) return 0;
  const Element source = element_of(stored);
  const int to_lane = !isa::is_narrow(source) ? 0 : isa::is_real(source) ? 2 : 1;
  return to_lane + (in_register(source) != element_of(sum) ? 1 : 0) + part_count(sum) - part_count(stored);
}

ElementAccess::ElementAccess(KernelCode& code, DType sum)
    : code_(code),
      sum_(sum),
      from_int64_(code,
                  [](const jit::VectorMath& math, Register x) { return math.convert(x, Element::Int64); }),
      round_to_bfloat16_(code, nearest_bfloat16) {}

void ElementAccess::load(Register vec, Address from, DType stored, int bytes) {
  if (stored == sum_) return code_.load(vec, from, bytes);
  const int count = bytes / element_bytes(sum_);
  load_parts(vec, from, stored, count * part_count(stored));
  if (part_count(stored) == part_count(sum_)) return;
  code_.emit({Opcode::PadWithZeros, {element_of(sum_), 2 * lanes_for(count)}, vec, {vec}});
}

void ElementAccess::load_parts(Register vec, Address from, DType stored, int count) {
  const Element narrow = element_of(stored);
  isa::is_narrow(narrow) ? code_.access_narrow(Opcode::LoadWidened, vec, from, count, narrow)
                         : code_.load(vec, from, count * real_bytes(stored));
  const Element source = in_register(narrow);
  const Element target = element_of(sum_);
  if (source == target) return;
  if (source == Element::Int64 && !code_.facts().converts_int64) return from_int64_.apply(vec, {});
  code_.emit({Opcode::Convert, {target, lanes_for(count)}, vec, {vec}, 0, 0, source});
}

void ElementAccess::broadcast(Register vec, Address from, DType stored) {
  const int bytes = element_bytes(sum_);
  const int whole = code_.format().bytes();
  const isa::Format elements = isa::reals_of(bytes, whole);
  if (stored == sum_) {
    return bytes == kChunkBytes ? code_.emit({Opcode::BroadcastChunk, code_.format(), vec}, from)
                                : code_.emit({Opcode::LoadBroadcast, elements, vec}, from);
  }
  load(vec, from, stored, bytes);
  if (bytes < kChunkBytes) return code_.emit({Opcode::Broadcast, elements, vec, {vec}});
  for (int chunk = 1; chunk < whole / kChunkBytes; ++chunk)
    code_.compute(Opcode::InsertChunk, vec, vec, {}, vec, chunk);
}

void ElementAccess::broadcast_part(Register vec, Address from, DType stored) {
  if (element_of(stored) == element_of(sum_))
    return code_.emit({Opcode::LoadBroadcast, code_.format(), vec}, from);
  load_parts(vec, from, stored, 1);
  code_.compute(Opcode::Broadcast, vec, vec);
}

void ElementAccess::round(Register vec, DType stored, Vecs scratch) {
  if (stored == DType::BFloat16) round_to_bfloat16_.apply(vec, scratch);
}

void ElementAccess::store(Address to, Register vec, DType stored, int bytes) {
  if (stored == sum_) return code_.store(to, vec, bytes);
  code_.access_narrow(Opcode::StoreNarrowed, vec, to, bytes / element_bytes(sum_), element_of(stored));
}

}  // namespace mlc
