#pragma once

#include <memory>

#include "isa/assembler.h"

namespace mlc {

/// AVX2 with FMA, or AVX-512 F, VL and DQ, under the System V calling convention.
std::unique_ptr<Assembler> make_avx_assembler(Target target, VectorFormat format);

}  // namespace mlc
