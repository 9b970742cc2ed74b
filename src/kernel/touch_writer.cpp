#include "kernel/touch_writer.h"

#include <bit>

namespace mlc {
namespace {

using isa::Opcode;
using isa::Register;
using jit::VectorMath;

Register in_pairs(const VectorMath& math, double first, double second) {
  return math.integers([&](int lane) -> int64_t {
    const double value = lane % 2 == 0 ? first : second;
    return math.is_wide() ? std::bit_cast<int64_t>(value) : std::bit_cast<int32_t>(static_cast<float>(value));
  });
}

Register scaled(const VectorMath& math, Register x, const Factor& factor) {
  if (factor.is_one()) return x;
  const double real = factor.value().real();
  const double imaginary = factor.value().imag();
  if (!isa::is_real(math.format().element)) return math.multiply(x, math.integer(static_cast<int64_t>(real)));
  if (imaginary == 0) return math.multiply(x, math.real(real));
  const Register crossed =
      math.multiply(math.apply(Opcode::SwapInPairs, x), in_pairs(math, -imaginary, imaginary));
  return math.add(math.multiply(x, math.real(real)), crossed);
}

/// A sum whose terms cancel is +0, as in the product of a vector with its conjugate, and stays so.
Register conjugated(const VectorMath& math, Register x, bool is_sum) {
  x = math.apply(Opcode::Xor, x, in_pairs(math, 0.0, -0.0));
  return is_sum ? math.add(x, math.real(0)) : x;
}

Register touched(const VectorMath& math, Register x, Touch touch) {
  return touch == Touch::Relu ? jit::apply_function(math, ElementFunction::Relu, x) : x;
}

}  // namespace

TouchWriter::TouchWriter(KernelCode& code, const Kernel& kernel) {
  const Touches& touches = kernel.touches;
  const bool conjugates = kernel.types.conjugated[kA];
  if (conjugates || !touches.alpha.is_one()) {
    on_sum_.emplace(code, [&kernel, conjugates](const VectorMath& math, Register x) {
      return scaled(math, conjugates ? conjugated(math, x, has_tiles(kernel.kind)) : x, kernel.touches.alpha);
    });
  }
  if (touches.prepare_output()) {
    on_prior_.emplace(code, [&touches](const VectorMath& math, Register x) {
      return touched(math, scaled(math, x, touches.beta), touches.first);
    });
  }
  if (touches.last == Touch::Relu || kernel.function) {
    on_total_.emplace(code, [&kernel](const VectorMath& math, Register x) {
      x = touched(math, x, kernel.touches.last);
      return kernel.function ? jit::apply_function(math, *kernel.function, x) : x;
    });
  }
}

}  // namespace mlc
