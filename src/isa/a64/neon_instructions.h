#pragma once

#include "isa/instruction.h"

namespace mlc::isa {

MachineCode encode_neon(std::span<const Instruction> instructions);

}  // namespace mlc::isa
