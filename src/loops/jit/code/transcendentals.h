#pragma once

#include "loops/jit/code/vector_math.h"

/// Functions of real vectors, without branches or tables. docs/jit.md gives their errors.
namespace mlc::jit {

Register exp_of(const VectorMath& math, Register x);
Register log_of(const VectorMath& math, Register x);
Register tanh_of(const VectorMath& math, Register x);
Register sigmoid_of(const VectorMath& math, Register x);

}  // namespace mlc::jit
