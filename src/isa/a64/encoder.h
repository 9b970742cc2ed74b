#pragma once

#include <cstdint>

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

/// A 128-bit vector as four or as two numbers.
enum class Lanes : uint8_t { S4, D2 };

enum class Direction : uint8_t { Store, Load };

// Each enumerator is the instruction with all operand fields zero.
enum class WideMove : Word { Movz = 0xd2800000, Movk = 0xf2800000 };
enum class Arithmetic : Word { Add = 0x80000000, Sub = 0xc0000000, Subs = 0xe0000000 };
enum class Pair : Word { Stnp = 0x6c000000, Stp = 0x6d000000, Ldp = 0x6d400000 };
enum class ThreeSame : Word { Fadd = 0x4e20d400, Faddp = 0x6e20d400, Fmax = 0x4e20f400, Fmla = 0x4e20cc00 };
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
/// `offset` is in bytes from this instruction.
Word branch_if_not_equal(int64_t offset);
Word ret();

// These choose the scaled or the unscaled form, as assemblers do.
Word transfer(Direction direction, X rt, X rn, int64_t offset);
Word transfer(Direction direction, V vt, int bytes, X rn, int64_t offset);
Word load_signed_word(X rt, X rn, int64_t offset);

/// PRFM PLDL2KEEP at rn + 8 * rm.
Word prefetch_indexed(X rn, X rm);
Word transfer_doubles(Pair op, V first, V second, X rn, int64_t offset);
Word load_vector_pair(V first, V second, X rn, int64_t offset);
Word transfer_single_lane(Direction direction, V vt, int lane, X rn);
Word load_replicated(Lanes lanes, V vt, X rn);

Word three_same(ThreeSame op, Lanes lanes, V vd, V vn, V vm);
Word fmla_by_lane(Lanes lanes, V vd, V vn, V vm, int lane);
Word fneg(Lanes lanes, V vd, V vn);
Word permute(Permute op, Lanes lanes, V vd, V vn, V vm);
Word extract(V vd, V vn, V vm, int first_byte);
/// REV64 on four singles.
Word swap_single_pairs(V vd, V vn);
Word move_zero(V vd);

}  // namespace mlc::a64
