#pragma once

#include <array>
#include <vector>

#include "isa/a64/neon_operands.h"

namespace mlc::isa::neon {

constexpr bool accesses_memory(Opcode opcode) {
  using enum Opcode;
  return opcode == Load || opcode == Store || opcode == LoadPair || opcode == LoadBroadcast ||
         opcode == Stream || opcode == Prefetch || opcode == PrefetchListed;
}

/// Encodes the accesses of one function. An offset that is too long for an instruction is added to its base
/// in an anchor, which then serves its neighbours too. Anchors take turns in the free general registers.
class MemoryEncoder {
 public:
  MemoryEncoder(std::vector<Word>& words, int first_free_register)
      : words_(words), first_anchor_(first_free_register) {}

  void encode(const Instruction& in);

  /// For where paths meet, and for when a base changes.
  void forget_anchors() { anchor_count_ = 0; }
  void forget_anchors_of(Register base);

 private:
  struct Anchor {
    Register base;
    int64_t offset = 0;
  };
  /// An address as an instruction can hold it.
  struct Reach {
    X base;
    int64_t offset;
  };

  void emit(Word word) { words_.push_back(word); }
  template <typename Fits>
  Reach reach(Register base, int64_t offset, const Fits& fits);
  Reach reach_single(const Instruction& in, int bytes);
  Reach reach_pair(const Instruction& in, int bytes);
  X reach_exactly(Register base, int64_t offset);
  void access(const Instruction& in, Direction direction, Register data);
  void masked_access(const Instruction& in, Direction direction, V data);

  std::vector<Word>& words_;
  int first_anchor_;
  std::array<Anchor, kFirstSavedGeneral> anchors_;
  /// How many were set since they were last forgotten.
  int anchor_count_ = 0;
};

}  // namespace mlc::isa::neon
