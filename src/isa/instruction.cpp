#include "isa/instruction.h"

#include <algorithm>

#include "isa/a64/neon_instructions.h"
#include "isa/x86/avx_instructions.h"

namespace mlc::isa {

bool InstructionSet::converts(Element from, Element to) const {
  const auto [low, high] = std::minmax(from, to);
  return low != Element::Int64 || (high == Element::Float64 && converts_int64);
}

const InstructionSet& instruction_set(Target target) {
  static constexpr std::array<InstructionSet, kAllTargets.size()> kSets = {{
      {.registers = {0, 27, 31, 0},
       .masks = Bank::Vector,
       .access_masks = Bank::General,
       .free_displacement = 256,
       .scaled_displacements = 4096,
       .keeps_any_nan = true,
       .multiplies_by_lane = true,
       .overwrites_addend = true,
       .converts_int64 = true},
      {.registers = {0, 14, 16, 0},
       .masks = Bank::Vector,
       .access_masks = Bank::Vector,
       .free_displacement = int64_t{1} << 30,
       .has_stream = true},
      {.registers = {0, 14, 32, 7},
       .masks = Bank::Mask,
       .access_masks = Bank::Mask,
       .free_displacement = int64_t{1} << 30,
       .has_stream = true,
       .multiplies_int64 = true,
       .converts_int64 = true},
  }};
  return kSets[static_cast<size_t>(target)];
}

MachineCode encode(Target target, std::span<const Instruction> instructions) {
  return target == Target::Neon ? encode_neon(instructions) : encode_avx(target, instructions);
}

bool counts_down(std::span<const Instruction> instructions) {
  if (instructions.size() < 2 || instructions[1].opcode != Opcode::JumpIfPositive) return false;
  const Instruction& count = instructions[0];
  return count.opcode == Opcode::Add && count.result == instructions[1].operands[0] &&
         count.result == count.operands[0] && !count.operands[1] && count.immediate < 0 &&
         count.immediate > -4096;
}

int last_register(Bank bank, std::span<const Instruction> instructions) {
  int last = -1;
  for (const Instruction& instruction : instructions) {
    if (instruction.result.bank == bank) last = std::max(last, instruction.result.number);
  }
  return last;
}

}  // namespace mlc::isa
