#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "codegen/code_builder.h"

namespace mlc::jit {

/// A 64-bit integer as a constant plus multiples of general registers. Sums cost nothing until a register is
/// needed, by which time constants have become displacements, and loops' counters inductions.
struct Integer {
  struct Term {
    Register factor;
    int64_t coefficient = 1;

    auto operator<=>(const Term&) const = default;
  };

  Integer(int64_t value = 0) : constant(value) {}
  Integer(Register value) : terms{{value}} {}

  std::optional<int64_t> known() const { return terms.empty() ? std::optional(constant) : std::nullopt; }
  auto operator<=>(const Integer&) const = default;

  int64_t constant = 0;
  /// Sorted by their factors.
  std::vector<Term> terms;
};

Integer operator+(Integer left, const Integer& right);
Integer operator-(const Integer& left, const Integer& right);
Integer operator*(Integer value, int64_t factor);

/// Arithmetic in general registers. Constants fold.
class IntegerMath {
 public:
  explicit IntegerMath(CodeBuilder& code) : code_(code) {}

  Register in_register(const Integer& value) const;
  /// A base and a displacement for an access of `bytes`.
  std::pair<Register, int64_t> address(Integer value, int bytes) const;
  /// That of its deepest register.
  int depth_of(const Integer& value) const;

  Integer multiply(const Integer& left, const Integer& right) const;
  /// Any of And, Or, Xor, Min, Max, Less, LessOrEqual and Equal.
  Integer apply(Opcode opcode, const Integer& left, const Integer& right) const;
  Integer clamp(const Integer& value, int64_t lowest, int64_t highest) const;
  Integer divide(const Integer& value, const Integer& divisor) const;
  Integer modulo(const Integer& value, const Integer& divisor) const;
  /// The condition is 0 or 1.
  Integer select(const Integer& condition, const Integer& chosen, const Integer& otherwise) const;
  Integer wrap_to_int32(const Integer& value) const;
  /// A bit for each of the first `count` lanes, of which there are from 0 to 16.
  Integer first_lanes(const Integer& count) const;

  /// Runs `body` if `condition` is positive.
  void when(const Integer& condition, CodeBuilder::Condition kind, const std::function<void()>& body) const;

 private:
  Register compute(Opcode opcode, Register left, Register right = {}, int64_t immediate = 0) const;
  Register add_term(Register sum, Integer::Term term) const;
  Register sum_of(std::vector<Integer::Term> terms, int64_t invariant) const;
  Integer divide_by_constant(const Integer& value, int64_t divisor) const;

  CodeBuilder& code_;
};

}  // namespace mlc::jit
