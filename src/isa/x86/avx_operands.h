#pragma once

#include <array>
#include <utility>

#include "isa/instruction.h"
#include "isa/x86/emitter.h"

/// Where the registers of instructions lie on x86. RAX is scratch, and K0 masks nothing.
namespace mlc::isa::x86 {

/// Our numbers from this one on are the caller's registers.
constexpr int kFirstSavedGeneral = 8;

inline Xbyak::Reg64 general(Register reg) {
  using O = Xbyak::Operand;
  constexpr std::array kOrder = {O::RDI, O::RSI, O::RCX, O::R8,  O::R9,  O::R10, O::R11,
                                 O::RDX, O::RBX, O::RBP, O::R12, O::R13, O::R14, O::R15};
  return Xbyak::Reg64(kOrder[reg.number]);
}

inline Xbyak::Opmask opmask(Register reg) { return Xbyak::Opmask(reg.number + 1); }

inline Xbyak::Ymm wide(Register reg, int bytes) {
  return bytes > 32 ? Xbyak::Zmm(reg.number) : Xbyak::Ymm(reg.number);
}

inline Xbyak::Xmm vector(Register reg, int bytes = 16) {
  if (bytes > 16) return wide(reg, bytes);
  return Xbyak::Xmm(reg.number);
}

/// The address of a load or a store.
inline Xbyak::Address memory(Emitter& x, const Instruction& in) {
  if (std::in_range<int32_t>(in.immediate))
    return x.ptr[general(in.operands[0]) + static_cast<size_t>(in.immediate)];
  x.mov(x.rax, static_cast<uint64_t>(in.immediate));
  return x.ptr[general(in.operands[0]) + x.rax];
}

/// An instruction with a vector or a mask among its registers.
void encode_vector(Emitter& x, Target target, const Instruction& in);

}  // namespace mlc::isa::x86
