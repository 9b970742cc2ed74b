#pragma once

#include <cstdint>
#include <vector>

/// A64 instructions as 32-bit words, one function for each instruction format. An operand that its field
/// cannot hold is an internal error.
namespace mlc::a64 {

using Word = uint32_t;

/// A 64-bit general register.
struct X {
  int id;
  bool operator==(const X&) const = default;
};
/// A SIMD register.
struct V {
  int id;
};

constexpr X kSp{31};
/// The same number, where an instruction cannot take the stack pointer.
constexpr X kZero{31};

/// A 128-bit vector as four or as two numbers.
enum class Lanes : uint8_t { S4, D2 };

enum class Direction : uint8_t { Store, Load };

enum class Condition : uint8_t { Eq = 0, Ne = 1, Lt = 11, Gt = 12, Le = 13 };

// Each enumerator is the instruction with all operand fields zero.
enum class WideMove : Word { Movn = 0x92800000, Movz = 0xd2800000, Movk = 0xf2800000 };
enum class Arithmetic : Word { Add = 0x80000000, Sub = 0xc0000000, Subs = 0xe0000000 };
enum class Pair : Word { Stnp = 0x6c000000, Stp = 0x6d000000, Ldp = 0x6d400000 };
enum class ThreeGeneral : Word {
  And = 0x8a000000,
  Orr = 0xaa000000,
  Eor = 0xca000000,
  Mul = 0x9b007c00,
  Umulh = 0x9bc07c00,
  Sdiv = 0x9ac00c00,
  Lsl = 0x9ac02000,
};
/// Mul, Smin and Smax have no 64-bit lanes.
enum class ThreeSame : Word {
  Fadd = 0x4e20d400,
  Faddp = 0x6e20d400,
  Fsub = 0x4ea0d400,
  Fmul = 0x6e20dc00,
  Fdiv = 0x6e20fc00,
  Fmin = 0x4ea0f400,
  Fmax = 0x4e20f400,
  Fmla = 0x4e20cc00,
  Fcmeq = 0x4e20e400,
  Fcmge = 0x6e20e400,
  Fcmgt = 0x6ea0e400,
  Add = 0x4ea08400,
  Sub = 0x6ea08400,
  Mul = 0x4ea09c00,
  Smin = 0x4ea06c00,
  Smax = 0x4ea06400,
  Cmeq = 0x6ea08c00,
  Cmgt = 0x4ea03400,
};
enum class Bitwise : Word {
  And = 0x4e201c00,
  Orr = 0x4ea01c00,
  Eor = 0x6e201c00,
  Bsl = 0x6e601c00,
  Bit = 0x6ea01c00,
  Bif = 0x6ee01c00
};
enum class TwoSame : Word { Fsqrt = 0x6ea1f800, Scvtf = 0x4e21d800, Fcvtzs = 0x4ea1b800 };
/// Between two 32-bit and two 64-bit lanes.
enum class Resize : Word { Fcvtl = 0x0e617800, Fcvtn = 0x0e616800, Sxtl = 0x0f20a400, Xtn = 0x0ea12800 };
/// Fmov copies the bits; the others convert between a real and an integer.
enum class ToScalar : Word { Fmov = 0x9e670000, ScvtfSingle = 0x9e220000, ScvtfDouble = 0x9e620000 };
enum class FromScalar : Word { Fmov = 0x9e660000, FcvtzsSingle = 0x9e380000, FcvtzsDouble = 0x9e780000 };
enum class Permute : Word { Trn1 = 0x4e802800, Trn2 = 0x4e806800, Zip1 = 0x4e803800, Zip2 = 0x4e807800 };

/// Whether `offset` is a 12-bit count of accesses of `bytes`.
bool fits_scaled(int64_t offset, int bytes);
/// Whether `offset` is a signed 9-bit count of bytes.
bool fits_unscaled(int64_t offset);
/// Whether `offset` is a signed 7-bit count of `bytes`.
bool fits_pair(int64_t offset, int bytes);

Word move_wide(WideMove op, X rd, int64_t imm16, int shift);
Word arithmetic_immediate(Arithmetic op, X rd, X rn, int64_t imm12, int shift);
Word arithmetic_register(Arithmetic op, X rd, X rn, X rm);
Word three_general(ThreeGeneral op, X rd, X rn, X rm);
Word shift_left(X rd, X rn, int bits);
Word shift_right_signed(X rd, X rn, int bits);
Word extend_signed_word(X rd, X rn);
Word conditional_select(X rd, X rn, X rm, Condition condition);
Word conditional_set(X rd, Condition condition);

// `offset` is in bytes from the branch.
Word branch(int64_t offset);
Word branch_if(Condition condition, int64_t offset);
Word branch_if_bit_clear(X rt, int bit, int64_t offset);
Word ret();

// These choose the scaled or the unscaled form, as assemblers do.
Word transfer(Direction direction, X rt, X rn, int64_t offset);
Word transfer(Direction direction, V vt, int bytes, X rn, int64_t offset);
Word load_signed_word(X rt, X rn, int64_t offset);
Word store_word(X rt, X rn, int64_t offset);
/// PRFM PLDL2KEEP.
Word prefetch(X rn, int64_t offset);

/// PRFM PLDL2KEEP at rn + 8 * rm.
Word prefetch_indexed(X rn, X rm);
Word transfer_doubles(Pair op, V first, V second, X rn, int64_t offset);
Word load_vector_pair(V first, V second, X rn, int64_t offset);
Word transfer_single_lane(Direction direction, V vt, int lane, X rn);
Word transfer_double_lane(Direction direction, V vt, int lane, X rn);
Word load_replicated(Lanes lanes, V vt, X rn);

Word three_same(ThreeSame op, Lanes lanes, V vd, V vn, V vm);
Word bitwise(Bitwise op, V vd, V vn, V vm);
Word two_same(TwoSame op, Lanes lanes, V vd, V vn);
Word resize(Resize op, V vd, V vn);
Word shift_left(Lanes lanes, V vd, V vn, int bits);
Word shift_right_unsigned(Lanes lanes, V vd, V vn, int bits);
Word duplicate_lane(Lanes lanes, V vd, V vn, int lane);
Word to_scalar(ToScalar op, V vd, X rn);
Word from_scalar(FromScalar op, X rd, V vn);
Word fmla_by_lane(Lanes lanes, V vd, V vn, V vm, int lane);
Word permute(Permute op, Lanes lanes, V vd, V vn, V vm);
Word extract(V vd, V vn, V vm, int first_byte);
/// REV64 on four singles.
Word swap_single_pairs(V vd, V vn);
Word move_zero(V vd);

/// The shortest run of wide moves that we know for a constant.
void append_constant(std::vector<Word>& words, X rd, int64_t value);
/// rd = rn + value. A value of more than 24 bits is built in `scratch`.
void append_addition(std::vector<Word>& words, X rd, X rn, int64_t value, X scratch);
/// In the byte order of instructions, which is the same on every host.
std::vector<uint8_t> to_bytes(const std::vector<Word>& words);

}  // namespace mlc::a64
