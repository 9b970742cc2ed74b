// An Integer stays symbolic while it is only added and scaled. Anything else puts it in a register, summed
// from its outermost term inwards. Arithmetic wraps around, and division rounds down.

#include "codegen/integer_math.h"

#include <algorithm>
#include <bit>

#include "support/failure.h"
#include "support/linear_form.h"

namespace mlc::jit {
namespace {

int64_t fold(Opcode opcode, int64_t left, int64_t right) {
  switch (opcode) {
    case Opcode::And:
      return left & right;
    case Opcode::Or:
      return left | right;
    case Opcode::Xor:
      return left ^ right;
    case Opcode::Min:
      return std::min(left, right);
    case Opcode::Max:
      return std::max(left, right);
    case Opcode::Less:
      return left < right ? 1 : 0;
    case Opcode::LessOrEqual:
      return left <= right ? 1 : 0;
    default:
      return left == right ? 1 : 0;
  }
}

bool is_power_of_two(int64_t value) { return value > 0 && std::has_single_bit(static_cast<uint64_t>(value)); }
int floor_log2(int64_t value) { return std::bit_width(static_cast<uint64_t>(value)) - 1; }

/// 2^(64 + floor_log2(divisor)) / divisor, rounded up. It is exact enough for every dividend below 2^63.
int64_t reciprocal_of(int64_t divisor) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<int64_t>((Wide{1} << (64 + floor_log2(divisor))) / static_cast<Wide>(divisor) + 1);
}

}  // namespace

Integer operator+(Integer left, const Integer& right) { return sum_of_forms(std::move(left), right); }
Integer operator-(const Integer& left, const Integer& right) { return left + right * -1; }
Integer operator*(Integer value, int64_t factor) { return multiple_of_form(std::move(value), factor); }

Register IntegerMath::compute(Opcode opcode, Register left, Register right, int64_t immediate) const {
  return code_.compute(Bank::General, {opcode, {}, {}, {left, right}, immediate});
}

Register IntegerMath::add_term(Register sum, Integer::Term term) const {
  if (term.factor == code_.innermost_pass())
    return code_.induction(sum ? sum : in_register(0), term.coefficient);
  const bool subtracts = sum && term.coefficient < 0;
  const int64_t times = subtracts ? wrapping_multiply(term.coefficient, -1) : term.coefficient;
  Register multiple = term.factor;
  if (times != 1) {
    multiple = is_power_of_two(times) ? compute(Opcode::ShiftLeft, multiple, {}, floor_log2(times))
                                      : compute(Opcode::Multiply, multiple, {}, times);
  }
  return sum ? compute(subtracts ? Opcode::Subtract : Opcode::Add, sum, multiple) : multiple;
}

/// In this order, each partial sum leaves as many loops as it can.
Register IntegerMath::sum_of(std::vector<Integer::Term> terms, int64_t invariant) const {
  const Register pass = code_.innermost_pass();
  std::ranges::sort(terms, {}, [&](const Integer::Term& term) {
    return std::tuple(code_.depth_of(term.factor), term.factor != pass, term.coefficient < 0, term.factor);
  });
  Register sum;
  const auto add_invariant = [&] {
    if (invariant != 0)
      sum = compute(sum ? Opcode::Add : Opcode::Constant, sum, {}, std::exchange(invariant, 0));
  };
  for (const Integer::Term& term : terms) {
    if (pass && code_.depth_of(term.factor) >= code_.depth_of(pass)) add_invariant();
    sum = add_term(sum, term);
  }
  add_invariant();
  return sum;
}

Register IntegerMath::in_register(const Integer& value) const {
  if (value.known()) return compute(Opcode::Constant, {}, {}, value.constant);
  const Register sum = sum_of(value.terms, 0);
  return value.constant == 0 ? sum : compute(Opcode::Add, sum, {}, value.constant);
}

std::pair<Register, int64_t> IntegerMath::address(Integer value, int bytes) const {
  const TargetFacts& facts = code_.facts();
  int64_t displacement = value.constant;
  if (displacement <= -facts.free_displacement || displacement >= facts.free_displacement) {
    displacement &= (facts.scaled_displacements - 1) * bytes;
  }
  return {sum_of(std::move(value.terms), value.constant - displacement), displacement};
}

int IntegerMath::depth_of(const Integer& value) const {
  int depth = 0;
  for (const Integer::Term& term : value.terms) depth = std::max(depth, code_.depth_of(term.factor));
  return depth;
}

Integer IntegerMath::multiply(const Integer& left, const Integer& right) const {
  if (right.known()) return left * right.constant;
  if (left.known()) return right * left.constant;
  return compute(Opcode::Multiply, in_register(left), in_register(right));
}

Integer IntegerMath::apply(Opcode opcode, const Integer& left, const Integer& right) const {
  if (left.known() && right.known()) return fold(opcode, left.constant, right.constant);
  if (left.known() && opcode != Opcode::Less && opcode != Opcode::LessOrEqual)
    return apply(opcode, right, left);
  if (right == 0 && opcode == Opcode::And) return 0;
  if (right == 0 && (opcode == Opcode::Or || opcode == Opcode::Xor)) return left;
  if (right.known()) return compute(opcode, in_register(left), {}, right.constant);
  return compute(opcode, in_register(left), in_register(right));
}

Integer IntegerMath::clamp(const Integer& value, int64_t lowest, int64_t highest) const {
  return apply(Opcode::Min, apply(Opcode::Max, value, lowest), highest);
}

/// A negative number's quotient is the complement of its complement's.
Integer IntegerMath::divide_by_constant(const Integer& value, int64_t divisor) const {
  if (value.known()) return value.constant < 0 ? ~(~value.constant / divisor) : value.constant / divisor;
  const Register dividend = in_register(value);
  if (is_power_of_two(divisor)) return compute(Opcode::ShiftRight, dividend, {}, floor_log2(divisor));
  const Register sign = compute(Opcode::ShiftRight, dividend, {}, 63);
  const Register scaled = compute(Opcode::MultiplyHigh, compute(Opcode::Xor, dividend, sign),
                                  in_register(reciprocal_of(divisor)));
  return compute(Opcode::Xor, compute(Opcode::ShiftRight, scaled, {}, floor_log2(divisor)), sign);
}

Integer IntegerMath::divide(const Integer& value, const Integer& divisor) const {
  if (divisor == 1) return value;
  if (divisor.known() > 1) return divide_by_constant(value, divisor.constant);

  // The instruction may trap on 0 and on -1, where the quotient happens to be the product.
  const Integer may_trap = apply(Opcode::Equal, apply(Opcode::And, divisor + 1, -2), 0);
  const Integer safe = select(may_trap, 1, divisor);
  const Integer truncated = compute(Opcode::Divide, in_register(value), in_register(safe));
  const Integer is_inexact = 1 - apply(Opcode::Equal, multiply(truncated, safe), value);
  const Integer is_negative = apply(Opcode::Less, apply(Opcode::Xor, value, safe), 0);
  return select(may_trap, multiply(value, divisor), truncated - apply(Opcode::And, is_inexact, is_negative));
}

Integer IntegerMath::modulo(const Integer& value, const Integer& divisor) const {
  if (divisor.known() && is_power_of_two(divisor.constant)) return apply(Opcode::And, value, divisor - 1);
  return select(apply(Opcode::Equal, divisor, 0), 0, value - multiply(divide(value, divisor), divisor));
}

Integer IntegerMath::select(const Integer& condition, const Integer& chosen, const Integer& otherwise) const {
  return otherwise + multiply(condition, chosen - otherwise);
}

Integer IntegerMath::wrap_to_int32(const Integer& value) const {
  if (value.known()) return static_cast<int32_t>(value.constant);
  return compute(Opcode::WrapToInt32, in_register(value));
}

Integer IntegerMath::first_lanes(const Integer& count) const {
  if (count.known()) return (int64_t{1} << count.constant) - 1;
  return in_register(Integer(compute(Opcode::PowerOfTwo, in_register(count))) - 1);
}

void IntegerMath::when(const Integer& condition, CodeBuilder::Condition kind,
                       const std::function<void()>& body) const {
  if (!condition.known()) return code_.when(in_register(condition), kind, body);
  if (condition.constant > 0) body();
}

}  // namespace mlc::jit
