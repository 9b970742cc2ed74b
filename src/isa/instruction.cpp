#include "isa/instruction.h"

#include <algorithm>

namespace mlc::isa {

bool counts_down(std::span<const Instruction> instructions) {
  if (instructions.size() < 2 || instructions[1].opcode != Opcode::JumpIfPositive) return false;
  const Instruction& count = instructions[0];
  return count.opcode == Opcode::Add && count.result == instructions[1].operands[0] &&
         count.result == count.operands[0] && !count.operands[1] && count.immediate < 0 &&
         count.immediate > -4096;
}

LastRegisters last_registers(std::span<const Instruction> instructions) {
  LastRegisters last;
  for (const Instruction& in : instructions) {
    const int number = in.result.number + (in.opcode == Opcode::LoadPair ? 1 : 0);
    if (in.result.bank == Bank::General) last.general = std::max(last.general, number);
    if (in.result.bank == Bank::Vector) last.vector = std::max(last.vector, number);
  }
  return last;
}

}  // namespace mlc::isa
