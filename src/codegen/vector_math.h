#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "codegen/integer_math.h"

namespace mlc::jit {

/// Arithmetic on vectors of one format, the same on every target. Registers have no type of their own: the
/// bits of a real can be handed to integer arithmetic as they are.
class VectorMath {
 public:
  VectorMath(CodeBuilder& code, Format format) : code_(code), format_(format) {}

  Format format() const { return format_; }
  bool is_wide() const { return isa::bytes_of(format_.element) == 8; }
  /// On integers of the same size.
  VectorMath on_bits() const { return {code_, {is_wide() ? Element::Int64 : Element::Int32, format_.lanes}}; }
  VectorMath with_lanes(int lanes) const { return {code_, {format_.element, lanes}}; }
  /// As bits in a general register.
  int64_t all_lanes() const { return (int64_t{1} << format_.lanes) - 1; }

  Register real(double value) const;
  Register integer(int64_t bits) const;
  Register integers(const std::function<int64_t(int lane)>& bits_of) const;

  Register apply(Opcode opcode, Register a, Register b = {}, Register c = {}) const;
  Register add(Register a, Register b) const { return apply(Opcode::Add, a, b); }
  Register subtract(Register a, Register b) const { return apply(Opcode::Subtract, a, b); }
  Register multiply(Register a, Register b) const;
  Register divide(Register a, Register b) const { return apply(Opcode::Divide, a, b); }
  Register multiply_add(Register a, Register b, Register c) const;
  Register shift(Opcode opcode, Register a, int bits) const;
  /// Min or Max, which keep a NaN on either side. The path from `b` to the result is the shorter.
  Register extreme(Opcode opcode, Register a, Register b) const;
  Register negate(Register a) const;
  Register abs(Register a) const;
  Register convert(Register a, Element source) const;

  Register compare(Opcode opcode, Register a, Register b) const;
  Register select(Register mask, Register chosen, Register otherwise) const;
  /// And, Or or Xor.
  Register combine_masks(Opcode opcode, Register a, Register b) const;
  /// A mask that was made for another format of as many lanes.
  Register adapt_mask(Register mask) const;
  Register mask_of(const Integer& bits) const;
  /// Bit 0 becomes the last lane.
  Register reversed_mask_of(const Integer& bits) const;
  Integer bits_of(Register mask) const;

  Register broadcast(Register scalar) const;
  Register join(std::span<const Register> scalars) const;
  Register lane(Register vector, int index) const;
  /// Each chunk, read through all the vectors, holds a row for each of its lanes. Gives the columns.
  std::vector<Register> columns_of(std::vector<Register> rows) const;
  /// Combines all lanes into a scalar.
  Register reduce(Register vector,
                  const std::function<Register(const VectorMath&, Register, Register)>& combine) const;

 private:
  Register test_bits(const Integer& bits, Register bit_of_lane) const;
  Register bit_of_each_lane() const;

  CodeBuilder& code_;
  Format format_;
};

}  // namespace mlc::jit
