// Instructions on vectors and masks, for AVX2 and for AVX-512 (EVEX). Each takes the narrowest of XMM, YMM
// and ZMM that holds its format. An element is wide if it has 8 bytes.

#include <bit>

#include "isa/x86/avx_operands.h"
#include "support/failure.h"

namespace mlc::isa::x86 {
namespace {

using Xbyak::Xmm;

using Binary = void (Xbyak::CodeGenerator::*)(const Xmm&, const Xmm&, const Xbyak::Operand&);
using RealBinary = void (Xbyak::CodeGenerator::*)(const Xmm&, const Xbyak::Operand&, const Xbyak::Operand&);
using Code = Xbyak::CodeGenerator;

constexpr uint8_t kEqual = 0;
constexpr uint8_t kLess = 17;
constexpr uint8_t kLessOrEqual = 18;
// Orders of four elements.
constexpr uint8_t kHalvesSwapped = 0b01'00'11'10;
constexpr uint8_t kEvenFirst = 0b11'01'10'00;
constexpr uint8_t kPairsSwapped = 0b10'11'00'01;

/// Encodes one instruction.
class VectorEncoder {
 public:
  VectorEncoder(Emitter& x, bool is_evex, const Instruction& in)
      : x_(x),
        in_(in),
        is_evex_(is_evex),
        is_wide_(bytes_of(in.format.element) == 8),
        bytes_(in.format.bytes()),
        to_(vector(in.result, bytes_)),
        a_(vector(in.operands[0], bytes_)),
        b_(vector(in.operands[1], bytes_)),
        c_(vector(in.operands[2], bytes_)) {}

  void encode() {
    const auto shift = static_cast<uint8_t>(in_.immediate);
    switch (in_.opcode) {
      case Opcode::Constant:
        return x_.vxorps(vector(in_.result), vector(in_.result), vector(in_.result));
      case Opcode::Move:
        return move();
      case Opcode::Load:
        return load(memory());
      case Opcode::Store:
        return store();
      case Opcode::LoadWidened:
        return load_widened();
      case Opcode::StoreNarrowed:
        return store_narrowed();
      case Opcode::Stream:
        return stream();
      case Opcode::LoadBroadcast:
        return broadcast(memory());
      case Opcode::Broadcast:
        return broadcast(vector(in_.operands[0]));
      case Opcode::Add:
        return compute(&Code::vaddps, &Code::vaddpd, &Code::vpaddd, &Code::vpaddq);
      case Opcode::Subtract:
        return compute(&Code::vsubps, &Code::vsubpd, &Code::vpsubd, &Code::vpsubq);
      case Opcode::Multiply:
        return multiply();
      case Opcode::LowHalves:
        return move();
      case Opcode::MultiplyLowHalves:
        return x_.vpmuludq(to_, a_, b_);
      case Opcode::AddLowProduct:
        x_.vpmuludq(c_, a_, b_);
        return x_.vpaddq(to_, to_, c_);
      case Opcode::Min:
        return compute(&Code::vminps, &Code::vminpd, &Code::vpminsd, &Code::vpminsq);
      case Opcode::Max:
        return compute(&Code::vmaxps, &Code::vmaxpd, &Code::vpmaxsd, &Code::vpmaxsq);
      case Opcode::Divide:
        return is_wide_ ? x_.vdivpd(to_, a_, b_) : x_.vdivps(to_, a_, b_);
      case Opcode::Sqrt:
        return is_wide_ ? x_.vsqrtpd(to_, a_) : x_.vsqrtps(to_, a_);
      case Opcode::And:
      case Opcode::Or:
      case Opcode::Xor:
        return logic();
      case Opcode::ShiftLeft:
        return is_wide_ ? x_.vpsllq(to_, a_, shift) : x_.vpslld(to_, a_, shift);
      case Opcode::ShiftRight:
        return is_wide_ ? x_.vpsrlq(to_, a_, shift) : x_.vpsrld(to_, a_, shift);
      case Opcode::Less:
      case Opcode::LessOrEqual:
      case Opcode::Equal:
        return is_evex_ ? compare(opmask(in_.result)) : compare(to_);
      case Opcode::Convert:
        return convert();
      case Opcode::MultiplyAdd:
        return multiply_add();
      case Opcode::MultiplyAddFromMemory:
        return accumulate(b_, x_.ptr_b[location(x_, in_)]);
      case Opcode::SubtractAdd:
        return is_wide_ ? x_.vaddsubpd(to_, a_, b_) : x_.vaddsubps(to_, a_, b_);
      case Opcode::AddHalves:
        upper_half(b_);
        return compute(&Code::vaddps, &Code::vaddpd, &Code::vpaddd, &Code::vpaddq);
      default:
        return shuffle();
    }
  }

 private:
  Xbyak::Address memory(int bytes = 0) { return x_.ptr[location(x_, in_, bytes)]; }

  void shuffle() {
    switch (in_.opcode) {
      case Opcode::Select:
        return select();
      case Opcode::Reverse:
        return reverse();
      case Opcode::Join:
        return join();
      case Opcode::UpperHalf:
        return upper_half(to_);
      case Opcode::Interleave:
        return interleave(b_);
      case Opcode::SpreadInPairs:
        if (is_wide_) return interleave(a_);
        return in_.part == 0 ? x_.vmovsldup(to_, a_) : x_.vmovshdup(to_, a_);
      case Opcode::SwapInPairs:
        return x_.vpermilps(to_, a_, is_wide_ ? kHalvesSwapped : kPairsSwapped);
      case Opcode::PadWithZeros:
        return pad_with_zeros();
      case Opcode::InsertChunk:
        if (in_.operands[0].bank == Bank::General) return insert_chunk(in_.operands[2], memory(), in_.part);
        return insert_chunk(in_.operands[2], vector(in_.operands[0]), in_.part);
      case Opcode::BroadcastChunk:
        if (is_evex_) return x_.vbroadcastf32x4(wide(in_.result, bytes_), memory());
        return x_.vbroadcastf128(wide(in_.result, bytes_), memory());
      default:
        ensure(false, "AVX has the instruction");
    }
  }

  void compute(RealBinary float32, RealBinary float64, Binary int32, Binary int64) {
    if (is_real(in_.format.element)) return (x_.*(is_wide_ ? float64 : float32))(to_, a_, b_);
    (x_.*(is_wide_ ? int64 : int32))(to_, a_, b_);
  }

  void multiply() {
    // On Intel's cores since Golden Lake, VPMULLQ waits for the old value of its result.
    if (in_.format.element == Element::Int64 && in_.result != in_.operands[0] &&
        in_.result != in_.operands[1])
      x_.vxorps(vector(in_.result), vector(in_.result), vector(in_.result));
    compute(&Code::vmulps, &Code::vmulpd, &Code::vpmulld, &Code::vpmullq);
  }

  void move() {
    const Register to = in_.result;
    const Register from = in_.operands[0];
    if (to.bank == Bank::General) {
      return from.bank == Bank::Mask ? x_.kmovw(general(to).cvt32(), opmask(from))
                                     : x_.vmovq(general(to), vector(from));
    }
    if (from.bank == Bank::General) {
      return to.bank == Bank::Mask ? x_.kmovw(opmask(to), general(from).cvt32())
                                   : x_.vmovq(vector(to), general(from));
    }
    if (to != from) to.bank == Bank::Mask ? x_.kmovw(opmask(to), opmask(from)) : x_.vmovaps(to_, a_);
  }

  [[gnu::flatten]] void load(const Xbyak::Address& from) {
    if (in_.result.bank == Bank::Mask) return x_.kmovw(opmask(in_.result), from);
    if (in_.operands[1].bank == Bank::Mask) {
      const Xmm lanes = to_ | opmask(in_.operands[1]) | x_.T_z;
      return is_wide_ ? x_.vmovupd(lanes, from) : x_.vmovups(lanes, from);
    }
    if (in_.operands[1]) return x_.vmaskmovps(to_, b_, from);
    if (bytes_ == 4) return x_.vmovss(to_, from);
    bytes_ == 8 ? x_.vmovsd(to_, from) : x_.vmovups(to_, from);
  }

  void stream() {
    if (bytes_ >= kChunkBytes) return x_.vmovntps(memory(), c_);
    x_.vmovd(general(in_.result).cvt32(), c_);
    x_.movnti(memory(), general(in_.result).cvt32());
  }

  void store() {
    if (in_.operands[2].bank == Bank::Mask) return x_.kmovw(memory(), opmask(in_.operands[2]));
    if (in_.operands[1].bank == Bank::Mask) {
      const Xbyak::Address lanes = memory() | opmask(in_.operands[1]);
      return is_wide_ ? x_.vmovupd(lanes, c_) : x_.vmovups(lanes, c_);
    }
    if (in_.operands[1]) return x_.vmaskmovps(memory(), b_, c_);
    store_in_pieces(in_.operands[2], 0, in_.accessed_bytes());
  }

  /// Ever smaller ones.
  void store_in_pieces(Register data, int offset, int bytes) {
    for (int done = 0, piece = 0; done < bytes; done += piece) {
      if (done == kChunkBytes) {
        x_.vextractf128(vector(in_.result), wide(data, 32), 1);
        return store_in_pieces(in_.result, done, bytes - done);
      }
      piece = static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes - done)));
      const Xbyak::Address to = memory(offset + done);
      const auto lane = static_cast<uint8_t>(done / piece);
      if (piece == 1) x_.vpextrb(to, vector(data), lane);
      if (piece == 2) x_.vpextrw(to, vector(data), lane);
      if (piece == 4) lane == 0 ? x_.vmovss(to, vector(data)) : x_.vextractps(to, vector(data), lane);
      if (piece == 8) x_.vmovsd(to, vector(data));
      if (piece > 8) x_.vmovups(to, vector(data, piece));
    }
  }

  /// Less than a chunk.
  void load_in_pieces(const Xmm& to, int bytes) {
    if (bytes < 4) x_.vxorps(to, to, to);
    for (int done = 0, piece = 0; done < bytes; done += piece) {
      piece = static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes - done)));
      const Xbyak::Address from = memory(done);
      const auto lane = static_cast<uint8_t>(done / piece);
      if (piece == 1) x_.vpinsrb(to, to, from, lane);
      if (piece == 2) x_.vpinsrw(to, to, from, lane);
      if (piece == 4) lane == 0 ? x_.vmovd(to, from) : x_.vpinsrd(to, to, from, lane);
      if (piece == 8) x_.vmovq(to, from);
    }
  }

  void load_widened() {
    const auto widen = [&](const Xmm& to, const Xbyak::Operand& from) {
      if (in_.source == Element::Float16) return x_.vcvtph2ps(to, from);
      if (in_.source == Element::BFloat16) return x_.vpmovzxwd(to, from);
      in_.source == Element::Int8 ? x_.vpmovsxbd(to, from) : x_.vpmovzxbd(to, from);
    };
    if (in_.operands[1]) {
      widen(to_ | opmask(in_.operands[1]) | x_.T_z, memory());
    } else if (bytes_ >= kChunkBytes && in_.accessed_bytes() == in_.format.lanes * bytes_of(in_.source)) {
      widen(to_, memory());
    } else {
      load_in_pieces(vector(in_.result), in_.accessed_bytes());
      widen(to_, vector(in_.result));
    }
    if (in_.source == Element::BFloat16) x_.vpslld(to_, to_, 16);
  }

  void store_narrowed() {
    constexpr uint8_t kToNearestEven = 0;
    const Register data = in_.operands[2];
    const Xmm packed = vector(data, in_.format.lanes * bytes_of(in_.source));
    if (in_.source == Element::BFloat16) x_.vpsrld(c_, c_, 16);
    in_.source == Element::Float16 ? x_.vcvtps2ph(packed, c_, kToNearestEven) : pack_lanes(packed);
    if (!in_.operands[1]) return store_in_pieces(data, 0, in_.accessed_bytes());
    const Xbyak::Address to = memory() | opmask(in_.operands[1]);
    is_real(in_.source) ? x_.vmovdqu16(to, packed) : x_.vmovdqu8(to, packed);
  }

  /// The lanes of c, whose values fit the narrow source, side by side in the same register.
  void pack_lanes(const Xmm& packed) {
    const bool to_bytes = !is_real(in_.source);
    if (is_evex_) return to_bytes ? x_.vpmovdb(packed, c_) : x_.vpmovdw(packed, c_);
    const bool is_signed = in_.source == Element::Int8;
    is_signed ? x_.vpackssdw(c_, c_, c_) : x_.vpackusdw(c_, c_, c_);
    if (bytes_ == 32) x_.vpermq(wide(in_.operands[2], 32), wide(in_.operands[2], 32), kEvenFirst);
    if (to_bytes) is_signed ? x_.vpacksswb(packed, packed, packed) : x_.vpackuswb(packed, packed, packed);
  }

  [[gnu::flatten]] void broadcast(const Xbyak::Operand& from) {
    if (!is_wide_) return x_.vbroadcastss(to_, from);
    bytes_ <= 16 ? x_.vmovddup(to_, from) : x_.vbroadcastsd(wide(in_.result, bytes_), from);
  }

  void logic() {
    if (in_.result.bank == Bank::Vector) {
      if (in_.opcode == Opcode::And) return x_.vandps(to_, a_, b_);
      return in_.opcode == Opcode::Or ? x_.vorps(to_, a_, b_) : x_.vxorps(to_, a_, b_);
    }
    const Xbyak::Opmask to = opmask(in_.result);
    const Xbyak::Opmask a = opmask(in_.operands[0]);
    const Xbyak::Opmask b = opmask(in_.operands[1]);
    if (in_.opcode == Opcode::And) return x_.kandw(to, a, b);
    in_.opcode == Opcode::Or ? x_.korw(to, a, b) : x_.kxorw(to, a, b);
  }

  template <typename Mask>
  void compare(const Mask& to) {
    if (is_real(in_.format.element)) {
      const uint8_t order = in_.opcode == Opcode::Less ? kLess : kLessOrEqual;
      const uint8_t predicate = in_.opcode == Opcode::Equal ? kEqual : order;
      return is_wide_ ? x_.vcmppd(to, a_, b_, predicate) : x_.vcmpps(to, a_, b_, predicate);
    }
    if (in_.opcode == Opcode::Equal) return is_wide_ ? x_.vpcmpeqq(to, a_, b_) : x_.vpcmpeqd(to, a_, b_);
    is_wide_ ? x_.vpcmpgtq(to, b_, a_) : x_.vpcmpgtd(to, b_, a_);
  }

  void convert() {
    const Register source = in_.operands[0];
    const Xmm from = vector(source, in_.format.lanes * bytes_of(in_.source));
    if (in_.result.bank == Bank::General) {
      return in_.source == Element::Float64 ? x_.vcvttsd2si(general(in_.result), from)
                                            : x_.vcvttss2si(general(in_.result), from);
    }
    if (source.bank == Bank::General) {
      x_.vxorps(to_, to_, to_);
      return is_wide_ ? x_.vcvtsi2sd(to_, to_, general(source)) : x_.vcvtsi2ss(to_, to_, general(source));
    }
    switch (in_.format.element) {
      case Element::Int32:
        if (in_.source == Element::Int64) return narrow(from);
        return in_.source == Element::Float32 ? x_.vcvttps2dq(to_, from) : x_.vcvttpd2dq(to_, from);
      case Element::Int64:
        return in_.source == Element::Int32 ? x_.vpmovsxdq(to_, from) : x_.vcvttpd2qq(to_, from);
      case Element::Float32:
        return in_.source == Element::Int32 ? x_.vcvtdq2ps(to_, from) : x_.vcvtpd2ps(to_, from);
      default:
        if (in_.source == Element::Int64) return x_.vcvtqq2pd(to_, from);
        return in_.source == Element::Int32 ? x_.vcvtdq2pd(to_, from) : x_.vcvtps2pd(to_, from);
    }
  }

  void narrow(const Xmm& from) {
    if (is_evex_) return x_.vpmovqd(to_, from);
    x_.vpshufd(vector(in_.result, 2 * bytes_), from, kEvenFirst);
    if (bytes_ == 16) x_.vpermq(wide(in_.result, 32), wide(in_.result, 32), kEvenFirst);
  }

  void multiply_add() {
    const auto [a, b, c] = in_.operands;
    if (in_.result != c && (in_.result == a || in_.result == b)) {
      const Xmm& factor = in_.result == a ? b_ : a_;
      return is_wide_ ? x_.vfmadd213pd(to_, factor, c_) : x_.vfmadd213ps(to_, factor, c_);
    }
    if (in_.result != c) x_.vmovaps(to_, c_);
    accumulate(a_, b_);
  }

  [[gnu::flatten]] void accumulate(const Xmm& left, const Xbyak::Operand& right) {
    is_wide_ ? x_.vfmadd231pd(to_, left, right) : x_.vfmadd231ps(to_, left, right);
  }

  void select() {
    if (!is_evex_) return x_.vblendvps(to_, c_, b_, a_);
    const Xmm lanes = to_ | opmask(in_.operands[0]);
    is_wide_ ? x_.vblendmpd(lanes, c_, b_) : x_.vblendmps(lanes, c_, b_);
  }

  /// Within each 16 bytes, and then their order.
  void reverse() {
    constexpr uint8_t kBackwards = 0b00'01'10'11;
    const Xbyak::Ymm whole = wide(in_.result, bytes_);
    if (is_wide_ && bytes_ == 32) return x_.vpermpd(whole, a_, kBackwards);
    const uint8_t singles = bytes_ == 8 ? kPairsSwapped : kBackwards;
    x_.vpermilps(to_, a_, is_wide_ ? kHalvesSwapped : singles);
    if (bytes_ == 32) x_.vpermpd(whole, whole, kHalvesSwapped);
    if (bytes_ == 64) x_.vshuff64x2(whole, whole, whole, kBackwards);
  }

  /// Wide lanes get their zeros from the upper half, which a narrower move clears.
  void pad_with_zeros() {
    const Xmm half = vector(in_.operands[0], bytes_ / 2);
    if (!is_wide_) return x_.vpmovzxdq(to_, half);
    if (bytes_ == 16) return x_.vmovq(to_, half);
    const Xbyak::Ymm whole = wide(in_.result, bytes_);
    x_.vmovaps(vector(in_.result, bytes_ / 2), half);
    if (bytes_ == 64) x_.vshuff64x2(whole, whole, whole, kEvenFirst);
    x_.vpermpd(whole, whole, kEvenFirst);
  }

  void interleave(const Xmm& second) {
    if (in_.part == 0) return is_wide_ ? x_.vunpcklpd(to_, a_, second) : x_.vunpcklps(to_, a_, second);
    is_wide_ ? x_.vunpckhpd(to_, a_, second) : x_.vunpckhps(to_, a_, second);
  }

  void insert_chunk(Register others, const Xbyak::Operand& chunk, int number) {
    const Xbyak::Ymm to = wide(in_.result, bytes_);
    is_evex_ ? x_.vinsertf32x4(to, wide(others, bytes_), chunk, static_cast<uint8_t>(number))
             : x_.vinsertf128(to, wide(others, bytes_), chunk, static_cast<uint8_t>(number));
  }

  void join() {
    if (bytes_ <= 16) return bytes_ == 8 ? x_.vunpcklps(to_, a_, b_) : x_.vunpcklpd(to_, a_, b_);
    const Xmm high = vector(in_.operands[1], bytes_ / 2);
    if (bytes_ == 32) return insert_chunk(in_.operands[0], high, 1);
    x_.vinsertf64x4(Xbyak::Zmm(to_.getIdx()), Xbyak::Zmm(a_.getIdx()), high, 1);
  }

  void upper_half(const Xmm& to) {
    if (bytes_ <= 8) return bytes_ == 4 ? x_.vmovshdup(to, a_) : x_.vunpckhpd(to, a_, a_);
    if (bytes_ == 32) return x_.vextractf64x4(to, Xbyak::Zmm(a_.getIdx()), 1);
    const Xbyak::Ymm from = wide(in_.operands[0], 32);
    is_evex_ ? x_.vextractf32x4(to, from, 1) : x_.vextractf128(to, from, 1);
  }

  Emitter& x_;
  const Instruction& in_;
  bool is_evex_;
  bool is_wide_;
  int bytes_;
  Xmm to_;
  Xmm a_;
  Xmm b_;
  Xmm c_;
};

}  // namespace

void encode_vector(Emitter& x, bool is_evex, const Instruction& in) {
  VectorEncoder(x, is_evex, in).encode();
}

}  // namespace mlc::isa::x86
