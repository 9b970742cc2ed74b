// Constants come from the pool. A mask lies in the bank that the target's comparisons write; as a vector it
// has lanes of its own width, so it is adapted where it meets another format.

#include "codegen/vector_math.h"

#include <bit>
#include <utility>

namespace mlc::jit {

Register VectorMath::real(double value) const {
  return integer(is_wide() ? std::bit_cast<int64_t>(value)
                           : std::bit_cast<int32_t>(static_cast<float>(value)));
}

Register VectorMath::integer(int64_t bits) const {
  if (bits == 0) return apply(Opcode::Constant, {});
  return integers([bits](int /*lane*/) { return bits; });
}

Register VectorMath::integers(const std::function<int64_t(int)>& bits_of) const {
  std::vector<uint8_t> bytes;
  bytes.reserve(format_.bytes());
  for (int lane = 0; lane < format_.lanes; ++lane) {
    const int64_t bits = bits_of(lane);
    for (int byte = 0; byte < isa::bytes_of(format_.element); ++byte)
      bytes.push_back(static_cast<uint8_t>(bits >> 8 * byte));
  }
  return code_.compute(Bank::Vector,
                       {Opcode::Load, format_, {}, {isa::kPool}, code_.pool().offset_of(bytes)});
}

Register VectorMath::apply(Opcode opcode, Register a, Register b, Register c) const {
  return code_.compute(Bank::Vector, {opcode, format_, {}, {a, b, c}});
}

Register VectorMath::multiply(Register a, Register b) const {
  if (format_.element != Element::Int64 || code_.facts().multiplies_int64)
    return apply(Opcode::Multiply, a, b);
  const auto of_low_halves = [&](Register x, Register y) {
    return apply(Opcode::MultiplyLowHalves, apply(Opcode::LowHalves, x), apply(Opcode::LowHalves, y));
  };
  const Register low = of_low_halves(a, b);
  const Register crossed = of_low_halves(a, shift(Opcode::ShiftRight, b, 32));
  return add(low,
             shift(Opcode::ShiftLeft, add(crossed, of_low_halves(shift(Opcode::ShiftRight, a, 32), b)), 32));
}

Register VectorMath::multiply_add(Register a, Register b, Register c) const {
  if (code_.facts().multiplies_by_lane) {
    if (code_.definition_of(a).opcode == Opcode::Broadcast) std::swap(a, b);
    const Instruction& factor = code_.definition_of(b);
    if (factor.opcode == Opcode::Broadcast) return apply(Opcode::MultiplyAddByLane, a, factor.operands[0], c);
  }
  return apply(Opcode::MultiplyAdd, a, b, c);
}

Register VectorMath::shift(Opcode opcode, Register a, int bits) const {
  return code_.compute(Bank::Vector, {opcode, format_, {}, {a}, bits});
}

Register VectorMath::extreme(Opcode opcode, Register a, Register b) const {
  if (format_.element == Element::Int64) {
    return opcode == Opcode::Min ? select(compare(Opcode::Less, a, b), a, b)
                                 : select(compare(Opcode::Less, a, b), b, a);
  }
  const bool is_zero = code_.definition_of(a).opcode == Opcode::Constant && !code_.is_variable(a);
  if (!isa::is_real(format_.element) || is_zero || code_.facts().keeps_any_nan) return apply(opcode, a, b);
  const Register is_number = compare(Opcode::Equal, a, a);
  return select(is_number, apply(opcode, a, b), a);
}

Register VectorMath::negate(Register a) const {
  return isa::is_real(format_.element) ? apply(Opcode::Xor, a, real(-0.0)) : subtract(integer(0), a);
}

Register VectorMath::abs(Register a) const {
  if (!isa::is_real(format_.element)) return extreme(Opcode::Max, a, negate(a));
  return apply(Opcode::And, a, integer(is_wide() ? INT64_MAX : INT32_MAX));
}

Register VectorMath::convert(Register a, Element source) const {
  if (a.bank == Bank::Vector && source == Element::Int64 && format_.element == Element::Float64 &&
      !code_.facts().converts_int64) {
    // Each half becomes the last digits of a large power of two, the upper one offset to make it positive.
    const Register high = apply(Opcode::Xor, shift(Opcode::ShiftRight, a, 32), real(0x1p84 + 0x1p63));
    const Register low = apply(Opcode::Or, apply(Opcode::And, a, integer(UINT32_MAX)), real(0x1p52));
    return add(subtract(high, real(0x1p84 + 0x1p63 + 0x1p52)), low);
  }
  return code_.compute(Bank::Vector, {Opcode::Convert, format_, {}, {a}, 0, 0, source});
}

Register VectorMath::compare(Opcode opcode, Register a, Register b) const {
  if (opcode == Opcode::LessOrEqual && !isa::is_real(format_.element)) {
    return combine_masks(Opcode::Xor, compare(Opcode::Less, b, a), mask_of(all_lanes()));
  }
  return code_.compute(code_.facts().masks, {opcode, format_, {}, {a, b}});
}

Register VectorMath::select(Register mask, Register chosen, Register otherwise) const {
  return apply(Opcode::Select, adapt_mask(mask), chosen, otherwise);
}

Register VectorMath::combine_masks(Opcode opcode, Register a, Register b) const {
  return code_.compute(a.bank, {opcode, format_, {}, {adapt_mask(a), adapt_mask(b)}});
}

Register VectorMath::adapt_mask(Register mask) const {
  if (mask.bank == Bank::Mask || code_.definition_of(mask).format.bytes() == format_.bytes()) return mask;
  return on_bits().convert(mask, is_wide() ? Element::Int32 : Element::Int64);
}

Register VectorMath::bit_of_each_lane() const {
  return integers([](int lane) { return int64_t{1} << lane; });
}

Register VectorMath::test_bits(const Integer& bits, Register bit_of_lane) const {
  const Register spread = broadcast(with_lanes(1).apply(Opcode::Move, IntegerMath(code_).in_register(bits)));
  return on_bits().compare(Opcode::Equal, apply(Opcode::And, spread, bit_of_lane), bit_of_lane);
}

Register VectorMath::mask_of(const Integer& bits) const {
  if (code_.facts().masks == Bank::Mask) {
    return code_.compute(Bank::Mask, {Opcode::Move, {}, {}, {IntegerMath(code_).in_register(bits)}});
  }
  if (bits.known()) return integers([&](int lane) { return -(bits.constant >> lane & 1); });
  return test_bits(bits, bit_of_each_lane());
}

Register VectorMath::reversed_mask_of(const Integer& bits) const {
  return test_bits(bits, integers([&](int lane) { return int64_t{1} << (format_.lanes - 1 - lane); }));
}

Integer VectorMath::bits_of(Register mask) const {
  if (mask.bank == Bank::Vector) {
    mask =
        reduce(apply(Opcode::And, adapt_mask(mask), bit_of_each_lane()),
               [](const VectorMath& math, Register a, Register b) { return math.apply(Opcode::Or, a, b); });
  }
  return IntegerMath(code_).apply(Opcode::And, code_.compute(Bank::General, {Opcode::Move, {}, {}, {mask}}),
                                  all_lanes());
}

Register VectorMath::broadcast(Register scalar) const {
  return format_.lanes == 1 ? scalar : apply(Opcode::Broadcast, scalar);
}

Register VectorMath::join(std::span<const Register> scalars) const {
  if (format_.lanes == 1) return scalars.front();
  const int half = format_.lanes / 2;
  const Register low = with_lanes(half).join(scalars.first(half));
  return apply(Opcode::Join, low, with_lanes(half).join(scalars.last(half)));
}

Register VectorMath::lane(Register vector, int index) const {
  if (index == 0) return vector;
  const VectorMath half = with_lanes(format_.lanes / 2);
  const int lanes = half.format_.lanes;
  return index < lanes ? half.lane(vector, index)
                       : half.lane(half.apply(Opcode::UpperHalf, vector), index - lanes);
}

/// A perfect shuffle of n elements doubles each place modulo n - 1. So once the places are multiplied by the
/// number of rows, that of `row * columns + column` is `row + column * rows`.
std::vector<Register> VectorMath::columns_of(std::vector<Register> rows) const {
  const size_t count = rows.size();
  const VectorMath halves(code_, isa::reals_of(kChunkBytes / 2, format_.bytes()));
  for (int bytes = isa::bytes_of(format_.element); bytes < kChunkBytes; bytes *= 2) {
    const std::vector<Register> from = rows;
    for (size_t half = 0; half < count; ++half) {
      // With an odd count, the second half of the elements starts in the middle of a chunk.
      const Register second = from[(count + half) / 2];
      const Register aligned = count % 2 == 0 ? second : halves.apply(Opcode::SwapInPairs, second);
      rows[half] = code_.compute(
          Bank::Vector,
          {Opcode::Interleave, format_, {}, {from[half / 2], aligned}, 0, static_cast<int>(half % 2)});
    }
  }
  return rows;
}

Register VectorMath::reduce(
    Register vector, const std::function<Register(const VectorMath&, Register, Register)>& combine) const {
  if (format_.lanes == 1) return vector;
  const VectorMath half = with_lanes(format_.lanes / 2);
  return half.reduce(combine(half, vector, half.apply(Opcode::UpperHalf, vector)), combine);
}

}  // namespace mlc::jit
