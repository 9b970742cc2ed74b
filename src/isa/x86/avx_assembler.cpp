#include "isa/x86/avx_assembler.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "isa/x86/emitter.h"
#include "support/failure.h"

namespace mlc {
namespace {

using Xbyak::Operand;
using Xbyak::Reg64;
using Xbyak::Xmm;
using Xbyak::Ymm;
using Xbyak::Zmm;

constexpr std::array<int, kPointerCount> kPointerRegisters = {Operand::RDI, Operand::RSI, Operand::RDX,
                                                              Operand::RCX, Operand::R8,  Operand::R9,
                                                              Operand::R10, Operand::RBX, Operand::RBP};
constexpr Pointer kFirstCalleeSavedPointer = 7;
/// AVX2 takes its masks from a window onto 32 bytes of ones and 32 of zeros, at the bottom of the frame.
constexpr int kMaskTableBytes = 64;

bool fits_32_bits(int64_t value) { return std::in_range<int32_t>(value); }

Xmm sized(Vec vec, int bytes) {
  if (bytes > 32) return Zmm(vec.id);
  if (bytes > 16) return Ymm(vec.id);
  return Xmm(vec.id);
}

class AvxAssembler final : public Assembler {
 public:
  AvxAssembler(Target target, VectorFormat format)
      : Assembler(format), has_masks_(target == Target::Avx512) {}

  void zero(Vec vec) override { x_.vxorps(Xmm(vec.id), Xmm(vec.id), Xmm(vec.id)); }

  void load(Vec vec, Address from, int bytes) override {
    const Xmm reg = sized(vec, bytes);
    if (bytes == 4) return x_.vmovss(reg, memory(from));
    if (bytes == 8) return x_.vmovsd(reg, memory(from));
    if (std::has_single_bit(static_cast<unsigned>(bytes))) return x_.vmovups(reg, memory(from));
    if (has_masks_) return x_.vmovups(reg | first_bytes(bytes) | x_.T_z, memory(from));
    uses_mask_table_ = true;
    x_.vmovups(reg, x_.ptr[x_.rsp + static_cast<size_t>(kMaskTableBytes / 2 - bytes)]);
    x_.vmaskmovps(reg, reg, memory(from));
  }

  void load_chunk(Vec vec, int chunk, Address from, int bytes, Vec scratch) override {
    if (chunk == 0) return load(vec, from, bytes);
    if (bytes == kChunkBytes) return insert_chunk(vec, chunk, memory(from));
    load(scratch, from, bytes);
    insert_chunk(vec, chunk, Xmm(scratch.id));
  }

  void broadcast(Vec vec, Address from, int bytes) override {
    if (bytes == format().bytes) return load(vec, from, bytes);
    if (bytes == 4) return x_.vbroadcastss(whole(vec), memory(from));
    if (format().bytes == kChunkBytes) return x_.vmovddup(whole(vec), memory(from));
    if (bytes == 8) return x_.vbroadcastsd(wide(vec), memory(from));
    has_masks_ ? x_.vbroadcastf32x4(wide(vec), memory(from)) : x_.vbroadcastf128(wide(vec), memory(from));
  }

  void store(Address to, Vec vec, int bytes) override {
    const Xmm reg = sized(vec, bytes);
    if (bytes == 4) return x_.vmovss(memory(to), reg);
    if (bytes == 8) return x_.vmovsd(memory(to), reg);
    if (std::has_single_bit(static_cast<unsigned>(bytes))) return x_.vmovups(memory(to), reg);
    if (has_masks_) return x_.vmovups(memory(to) | first_bytes(bytes), reg);
    // In pieces, since AVX2's masked store is microcoded on AMD cores.
    const int head = bytes > kChunkBytes ? kChunkBytes : 8;
    store(to, vec, head);
    if (head == 8) return x_.vextractps(memory(to + head), reg, 2);
    x_.vextractf128(Xmm(vec.id), Ymm(vec.id), 1);
    store(to + head, vec, bytes - head);
  }

  void stream(Address to, Vec vec, Vec /*scratch*/) override { x_.vmovntps(memory(to), whole(vec)); }

  void add(Vec sum, Vec addend) override { add(whole(sum), whole(sum), whole(addend)); }

  void multiply_add(Vec sum, Vec left, Vec right) override { multiply_add(sum, left, whole(right)); }

  void add_outer_product(Vecs sums, std::span<const VectorSource> vectors, std::span<const Address> scalars,
                         Run /*run*/, Vecs scratch) override {
    const auto count = static_cast<int>(vectors.size());
    for (int v = 0; v < count; ++v) load(scratch[v], vectors[v].from, vectors[v].bytes);
    int next_sum = 0;
    for (const Address scalar : scalars) {
      if (has_masks_ && count == 1) {
        multiply_add(sums[next_sum++], scratch[0], x_.ptr_b[location(scalar)]);
        continue;
      }
      broadcast(scratch[count], scalar, format().real_bytes);
      for (int v = 0; v < count; ++v) multiply_add(sums[next_sum++], scratch[v], scratch[count]);
    }
  }

  void relu(Vec vec, Vec scratch) override {
    zero(scratch);
    // Given a NaN, the instruction returns its last operand.
    is_double() ? x_.vmaxpd(whole(vec), whole(scratch), whole(vec))
                : x_.vmaxps(whole(vec), whole(scratch), whole(vec));
  }

  void sum_lanes(Vec vec, int element_bytes, Vec scratch) override {
    for (int half = format().bytes / 2; half >= element_bytes; half /= 2) {
      const Xmm upper = sized(scratch, half);
      const Xmm lower = sized(vec, half);
      if (half == 32) x_.vextractf64x4(upper, Zmm(vec.id), 1);
      if (half == 16 && has_masks_) x_.vextractf32x4(upper, Ymm(vec.id), 1);
      if (half == 16 && !has_masks_) x_.vextractf128(upper, Ymm(vec.id), 1);
      if (half == 8) x_.vunpckhpd(upper, lower, lower);
      if (half == 4) x_.vmovshdup(upper, lower);
      add(lower, lower, upper);
    }
  }

  void interleave(Vec result, Vec first, Vec second, int element_bytes, Half half) override {
    const Xmm to = whole(result);
    const Xmm a = whole(first);
    const Xmm b = whole(second);
    if (element_bytes == 4) return half == Half::Low ? x_.vunpcklps(to, a, b) : x_.vunpckhps(to, a, b);
    half == Half::Low ? x_.vunpcklpd(to, a, b) : x_.vunpckhpd(to, a, b);
  }

  void spread_part(Vec result, Vec numbers, Part part) override {
    if (is_double()) {
      return interleave(result, numbers, numbers, 8, part == Part::Real ? Half::Low : Half::High);
    }
    part == Part::Real ? x_.vmovsldup(whole(result), whole(numbers))
                       : x_.vmovshdup(whole(result), whole(numbers));
  }

  void add_times_i(Vec sum, Vec numbers, Vec /*scratch*/) override {
    const Xmm total = whole(sum);
    const Xmm swapped = whole(numbers);
    x_.vpermilps(swapped, swapped, is_double() ? 0b01'00'11'10 : 0b10'11'00'01);
    if (!has_masks_) {
      return is_double() ? x_.vaddsubpd(total, total, swapped) : x_.vaddsubps(total, total, swapped);
    }
    const Xmm real_parts = total | mask(0x5555);
    is_double() ? x_.vsubpd(real_parts, total, swapped) : x_.vsubps(real_parts, total, swapped);
    add(total | mask(0xaaaa), total, swapped);
  }

  void prefetch_listed(Pointer base, Address entry) override {
    x_.movsxd(x_.rax, x_.dword[location(entry)]);
    x_.prefetcht2(x_.ptr[reg(base) + x_.rax * kListedOffsetUnit]);
  }

  MachineCode finish() override {
    const auto frame_bytes = static_cast<uint32_t>(
        uses_mask_table_ || counter_slots() > 0 ? kMaskTableBytes + 8 * counter_slots() : 0);
    Emitter prologue;
    for (Pointer p = kFirstCalleeSavedPointer; p <= last_pointer_; ++p) prologue.push(reg(p));
    if (frame_bytes > 0) prologue.sub(prologue.rsp, frame_bytes);
    set_up_masks(prologue);

    if (frame_bytes > 0) x_.add(x_.rsp, frame_bytes);
    for (Pointer p = last_pointer_; p >= kFirstCalleeSavedPointer; --p) x_.pop(reg(p));
    x_.vzeroupper();
    x_.ret();

    MachineCode code;
    prologue.append_to(code);
    x_.append_to(code);
    return code;
  }

 private:
  void add_to_pointer(Pointer pointer, int64_t bytes) override {
    if (fits_32_bits(bytes)) return x_.add(reg(pointer), static_cast<uint32_t>(bytes));
    x_.mov(x_.rax, static_cast<uint64_t>(bytes));
    x_.add(reg(pointer), x_.rax);
  }

  void read_pointer(Pointer pointer, Address from) override { x_.mov(reg(pointer), memory(from)); }
  void park_counter(int slot) override { x_.mov(counter_slot(slot), x_.r11); }
  void restore_counter(int slot) override { x_.mov(x_.r11, counter_slot(slot)); }

  void emit_loop(int64_t count, const std::function<void()>& body) override {
    Xbyak::Label start;
    x_.mov(x_.r11, static_cast<uint64_t>(count));
    x_.L(start);
    body();
    x_.dec(x_.r11);
    x_.jnz(start);
  }

  bool is_double() const { return format().real_bytes == 8; }
  Xmm whole(Vec vec) const { return sized(vec, format().bytes); }
  Ymm wide(Vec vec) const { return format().bytes == 64 ? Zmm(vec.id) : Ymm(vec.id); }

  Reg64 reg(Pointer pointer) {
    last_pointer_ = std::max(last_pointer_, pointer);
    return Reg64(kPointerRegisters[pointer]);
  }

  Xbyak::RegExp location(Address address) {
    const int64_t offset = displacement(address);
    if (fits_32_bits(offset)) return reg(address.base) + static_cast<size_t>(offset);
    x_.mov(x_.rax, static_cast<uint64_t>(offset));
    return reg(address.base) + x_.rax;
  }

  Xbyak::Address memory(Address address) { return x_.ptr[location(address)]; }

  Xbyak::Address counter_slot(int slot) const {
    return x_.qword[x_.rsp + static_cast<size_t>(kMaskTableBytes + 8 * slot)];
  }

  void add(const Xmm& result, const Xmm& left, const Xmm& right) {
    is_double() ? x_.vaddpd(result, left, right) : x_.vaddps(result, left, right);
  }

  void multiply_add(Vec sum, Vec left, const Operand& right) {
    is_double() ? x_.vfmadd231pd(whole(sum), whole(left), right)
                : x_.vfmadd231ps(whole(sum), whole(left), right);
  }

  void insert_chunk(Vec vec, int chunk, const Operand& source) {
    const auto index = static_cast<uint8_t>(chunk);
    has_masks_ ? x_.vinsertf32x4(wide(vec), wide(vec), source, index)
               : x_.vinsertf128(wide(vec), wide(vec), source, index);
  }

  Xbyak::Opmask first_bytes(int bytes) { return mask(static_cast<uint16_t>((1U << (bytes / 4)) - 1)); }

  /// The register that the prologue will fill with `bits`.
  Xbyak::Opmask mask(uint16_t bits) {
    auto found = std::ranges::find(masks_, bits);
    if (found == masks_.end()) found = masks_.insert(found, bits);
    ensure(masks_.size() <= 7, "a kernel needs at most seven masks");
    return Xbyak::Opmask(1 + static_cast<int>(found - masks_.begin()));
  }

  void set_up_masks(Emitter& prologue) const {
    int number = 1;
    for (const uint16_t bits : masks_) {
      prologue.mov(prologue.eax, bits);
      prologue.kmovw(Xbyak::Opmask(number++), prologue.eax);
    }
    if (!uses_mask_table_) return;
    prologue.vpcmpeqd(prologue.ymm0, prologue.ymm0, prologue.ymm0);
    prologue.vmovups(prologue.ptr[prologue.rsp], prologue.ymm0);
    prologue.vxorps(prologue.xmm0, prologue.xmm0, prologue.xmm0);
    prologue.vmovups(prologue.ptr[prologue.rsp + kMaskTableBytes / 2], prologue.ymm0);
  }

  Emitter x_;
  bool has_masks_;
  std::vector<uint16_t> masks_;
  bool uses_mask_table_ = false;

  Pointer last_pointer_ = 0;
};

}  // namespace

std::unique_ptr<Assembler> make_avx_assembler(Target target, VectorFormat format) {
  return std::make_unique<AvxAssembler>(target, format);
}

}  // namespace mlc
