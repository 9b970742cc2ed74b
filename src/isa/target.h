#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/a64/neon.h"
#include "isa/x86/avx.h"

namespace mlc {

enum class Target : uint8_t { Neon, Avx2, Avx512 };

inline constexpr std::array kAllTargets = {Target::Neon, Target::Avx2, Target::Avx512};
inline constexpr std::array kTargetFacts = {isa::kNeon, isa::kAvx2, isa::kAvx512};

constexpr const TargetFacts& facts_of(Target target) { return kTargetFacts[static_cast<size_t>(target)]; }

inline std::string_view name_of(Target target) { return facts_of(target).name; }

}  // namespace mlc
