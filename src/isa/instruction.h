#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isa/assembler.h"
#include "isa/target.h"

/// Single instructions that every target has, or can make of a few, for code that allocates its own
/// registers.
namespace mlc::isa {

/// Masks have a bank of their own only on AVX-512. Elsewhere they are vectors with all bits of a lane alike.
enum class Bank : uint8_t { None, General, Vector, Mask };

struct Register {
  Bank bank = Bank::None;
  int number = 0;

  explicit operator bool() const { return bank != Bank::None; }
  auto operator<=>(const Register&) const = default;
};

/// A function's two arguments, which stay in their registers.
constexpr Register kFrame{Bank::General, 0};
constexpr Register kPool{Bank::General, 1};
constexpr int kArgumentRegisters = 2;

enum class Element : uint8_t { Int32, Int64, Float32, Float64 };

constexpr bool is_real(Element element) { return element >= Element::Float32; }
constexpr int bytes_of(Element element) {
  return element == Element::Int64 || element == Element::Float64 ? 8 : 4;
}

/// The low lanes of a vector register; the others hold anything. One lane is a scalar.
struct Format {
  Element element = Element::Int64;
  int lanes = 1;

  int bytes() const { return lanes * bytes_of(element); }
  auto operator<=>(const Format&) const = default;
};

/// Operands are a, b and c. General registers compute in 64 bits, and there the immediate stands in for a
/// missing b.
enum class Opcode : uint8_t {
  // In general and in vector registers.
  Constant,  ///< The immediate, which is 0 for a vector.
  Move,      ///< Within a bank, or the low bits to or from a general register.
  Load,      ///< From a + immediate. Only lanes in b are touched, if there is one; the others become 0.
  Store,     ///< c, likewise.
  Add,
  Subtract,
  Multiply,
  Divide,  ///< Integers round towards zero, and the divisor is neither 0 nor -1.
  Min,     ///< Min and Max keep a NaN in b, and may keep one in a.
  Max,
  And,  ///< And, Or and Xor also take masks.
  Or,
  Xor,
  ShiftLeft,    ///< By the immediate.
  ShiftRight,   ///< By the immediate. General registers keep their sign; vectors do not.
  Less,         ///< Comparisons give 0 or 1 in a general register, and otherwise a mask.
  LessOrEqual,  ///< Not of integer vectors.
  Equal,
  /// From lanes of `source`, or between an integer in a general register and a real scalar.
  Convert,

  // In general registers.
  MultiplyHigh,  ///< The upper half of the unsigned product.
  PowerOfTwo,    ///< 1 << a, for a below 31.
  WrapToInt32,
  Prefetch,  ///< The line at a + immediate, into L2. Any address is safe.

  // In vector registers.
  LoadBroadcast,
  Stream,  ///< Stores a whole, aligned vector past the caches. The function ends with a fence.
  Sqrt,
  MultiplyAdd,        ///< a * b + c, rounded once.
  MultiplyAddByLane,  ///< The same, with the first lane of b in all lanes.
  Select,             ///< b in the lanes of the mask a, and c in the others.
  Broadcast,          ///< The first lane.
  Reverse,
  Join,       ///< a in the lower half of the lanes, and b in the upper.
  UpperHalf,  ///< Of twice as many lanes.

  // The immediate is the number of a label. Labels count from 0.
  Label,
  LoopLabel,  ///< The start of a loop, which JumpIfPositive ends.
  JumpIfPositive,
  JumpUnlessPositive,
};

constexpr bool multiplies_and_adds(Opcode opcode) {
  return opcode == Opcode::MultiplyAdd || opcode == Opcode::MultiplyAddByLane;
}

/// The result may share a register with any operand.
struct Instruction {
  Opcode opcode = Opcode::Move;
  /// Of the result; of the operands for a store or a comparison.
  Format format;
  Register result;
  std::array<Register, 3> operands{};
  int64_t immediate = 0;
  Element source = Element::Int64;

  bool operator==(const Instruction&) const = default;
};

/// What differs between targets, beyond their TargetFacts.
struct InstructionSet {
  /// For each bank. The higher numbers may cost a save and a restore.
  std::array<int, 4> registers;
  /// The bank of a comparison's result.
  Bank masks;
  /// The bank of the lanes that a load or a store touches. In a general register, they are a bit each.
  Bank access_masks;
  /// A displacement costs nothing if it is shorter than so many bytes, or is one of the first so many
  /// multiples of the access's size.
  int64_t free_displacement;
  int64_t scaled_displacements = 1;
  bool keeps_any_nan;
  /// A target has either MultiplyAddByLane or LoadBroadcast.
  bool multiplies_by_lane;
  /// Whether MultiplyAdd is slower unless the result takes the addend's register.
  bool overwrites_addend;
  /// Neoverse cores notice by themselves that whole lines are written.
  bool has_stream;
  bool multiplies_int64;
  bool converts_int64;

  /// Whether vectors have this conversion.
  bool converts(Element from, Element to) const;
};

const InstructionSet& instruction_set(Target target);

/// A function of two pointers that keeps the calling convention. Its only use of the stack is to save
/// registers.
MachineCode encode(Target target, std::span<const Instruction> instructions);

/// Whether the first instruction counts a loop's passes down, and the second repeats the loop.
bool counts_down(std::span<const Instruction> instructions);

/// The highest number in use, or -1.
int last_register(Bank bank, std::span<const Instruction> instructions);

}  // namespace mlc::isa
