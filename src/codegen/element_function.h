#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/instruction.h"

namespace mlc {

/// A function of one number. Those from Sqrt on take only reals; docs/jit.md gives their errors.
enum class ElementFunction : uint8_t { Negate, Abs, Relu, Sqrt, Exp, Log, Tanh, Sigmoid, Erf, Gelu };

constexpr std::string_view name_of(ElementFunction function) {
  constexpr std::array kNames = {"negate", "abs",  "relu",    "sqrt", "exp",
                                 "log",    "tanh", "sigmoid", "erf",  "gelu"};
  return kNames[static_cast<size_t>(function)];
}

namespace jit {

class VectorMath;

/// In each lane, without branches or tables.
isa::Register apply_function(const VectorMath& math, ElementFunction function, isa::Register x);

}  // namespace jit
}  // namespace mlc
