#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <utility>

#include "isa/instruction.h"

/// What the encoder's two files share: Xbyak, and where registers lie. RAX is scratch, and K0 masks nothing.
namespace mlc::isa::x86 {

/// Xbyak on plain heap memory: the code is copied out and made executable elsewhere.
class Emitter : public Xbyak::CodeGenerator {
 public:
  Emitter() : CodeGenerator(4096, Xbyak::AutoGrow, &heap()) {}

 private:
  struct Heap : Xbyak::Allocator {
    uint8_t* alloc(size_t size) override { return new uint8_t[size]; }
    void free(uint8_t* memory) override { delete[] memory; }
    bool useProtect() const override { return false; }
  };
  static Heap& heap() {
    static Heap instance;
    return instance;
  }
};

/// Our numbers from this one on are the caller's registers.
constexpr int kFirstSavedGeneral = 8;

inline Xbyak::Reg64 general(Register reg) {
  using O = Xbyak::Operand;
  // RDX is late, since a division puts it aside.
  static constexpr std::array kOrder = {O::RSP, O::RDI, O::RSI, O::RCX, O::R8,  O::R9,  O::R10, O::R11,
                                        O::RDX, O::RBX, O::RBP, O::R12, O::R13, O::R14, O::R15};
  return Xbyak::Reg64(kOrder[reg.number - kStack.number]);
}

inline Xbyak::Opmask opmask(Register reg) { return Xbyak::Opmask(reg.number + 1); }

inline Xbyak::Ymm wide(Register reg, int bytes) {
  return bytes > 32 ? Xbyak::Zmm(reg.number) : Xbyak::Ymm(reg.number);
}

inline Xbyak::Xmm vector(Register reg, int bytes = 16) {
  if (bytes > 16) return wide(reg, bytes);
  return Xbyak::Xmm(reg.number);
}

/// The address of a load or a store, plus `bytes`.
inline Xbyak::RegExp location(Emitter& x, const Instruction& in, int bytes = 0) {
  const int64_t offset = in.immediate + bytes;
  if (std::in_range<int32_t>(offset)) return general(in.operands[0]) + static_cast<size_t>(offset);
  x.mov(x.rax, static_cast<uint64_t>(offset));
  return general(in.operands[0]) + x.rax;
}

/// An instruction with a vector or a mask among its registers.
void encode_vector(Emitter& x, bool is_evex, const Instruction& in);

}  // namespace mlc::isa::x86
