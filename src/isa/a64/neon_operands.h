#pragma once

#include <vector>

#include "isa/a64/encoder.h"
#include "isa/instruction.h"

/// Where the registers of instructions lie on AArch64.
namespace mlc::isa::neon {

using namespace a64;

constexpr X kScratch{16};
/// Our numbers from these on are x19-x28 and v8-v15, which are the caller's.
constexpr int kFirstSavedGeneral = 17;
constexpr int kFirstSavedVector = 24;

inline X x(Register reg) {
  if (reg.number == kStack.number) return kSp;
  if (reg.number >= kFirstSavedGeneral) return {reg.number + 2};
  return {reg.number < kScratch.id ? reg.number : reg.number + 1};
}

inline V v(Register reg) {
  if (reg.number >= kFirstSavedVector) return {reg.number - kFirstSavedVector + 8};
  return {reg.number < 8 ? reg.number : reg.number + 8};
}

inline Lanes lanes_of_size(int bytes) { return bytes == 8 ? Lanes::D2 : Lanes::S4; }

/// An instruction that reads or writes a vector register, and no memory.
void encode_vector(std::vector<Word>& words, const Instruction& in);

}  // namespace mlc::isa::neon
