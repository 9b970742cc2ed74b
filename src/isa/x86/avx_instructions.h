#pragma once

#include "isa/instruction.h"

namespace mlc::isa {

MachineCode encode_avx(Target target, std::span<const Instruction> instructions);

}  // namespace mlc::isa
