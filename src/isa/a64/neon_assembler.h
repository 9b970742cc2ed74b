#pragma once

#include <memory>

#include "isa/assembler.h"

namespace mlc {

/// Armv8.0 NEON under AAPCS64.
std::unique_ptr<Assembler> make_neon_assembler(VectorFormat format);

}  // namespace mlc
