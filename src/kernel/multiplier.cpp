#include "kernel/multiplier.h"

#include <complex>
#include <vector>

namespace mlc {
namespace {

using isa::Opcode;
using isa::Register;

isa::Format halves_of(const KernelCode& code) { return {isa::Element::Int32, 2 * code.format().lanes}; }

void make_factor_of_halves(KernelCode& code, Register to, Register from, int part) {
  part == 0 ? code.compute(Opcode::LowHalves, to, from)
            : code.emit({Opcode::SwapInPairs, halves_of(code), to, {from}});
}

/// `sign` in the real parts, and its opposite in the imaginary ones.
template <typename Real>
Address signs(KernelCode& code, Real sign) {
  const std::vector<std::complex<Real>> numbers(code.format().lanes / 2, {sign, -sign});
  return code.constant(std::as_bytes(std::span(numbers)));
}

}  // namespace

void Multiplier::prepare_scalar(KernelCode& code, Register factor, int part) const {
  if (is_in_halves_) make_factor_of_halves(code, factor, factor, part);
}

Register Multiplier::prepare_vector(KernelCode& code, Register elements, int part, Register spare) const {
  const Register factor = parts() == 1 ? elements : spare;
  if (is_in_halves_) make_factor_of_halves(code, factor, elements, part);
  if (is_complex(types_.sum)) code.compute(Opcode::SpreadInPairs, factor, elements, {}, {}, part);
  return factor;
}

isa::Format Multiplier::format_of(const KernelCode& code, int part) const {
  return is_in_halves_ && part == 1 ? halves_of(code) : code.format();
}

void Multiplier::add_product(KernelCode& code, Register sum, Register a, Register factor, int part,
                             Register scratch) const {
  const isa::Format format = format_of(code, part);
  if (is_fused_ || (format.element == isa::Element::Int32 && code.facts().multiplies_and_adds_int32)) {
    return code.emit({Opcode::MultiplyAdd, format, sum, {a, factor, sum}});
  }
  if (is_in_halves_ && part == 0) return code.compute(Opcode::AddLowProduct, sum, a, factor, scratch);
  code.emit({Opcode::Multiply, format, scratch, {a, factor}});
  code.emit({Opcode::Add, format, sum, {sum, scratch}});
}

void Multiplier::start_joining(KernelCode& code, Register helper) const {
  if (!needs_signs(code)) return;
  const float sign = subtracts_second_sum() ? 1 : -1;
  code.load(helper, real_bytes(types_.sum) == 4 ? signs(code, sign) : signs<double>(code, sign),
            code.format().bytes());
}

void Multiplier::join(KernelCode& code, Register sum, Register second, Register helper) const {
  if (is_in_halves_) {
    code.emit({Opcode::SwapInPairs, halves_of(code), helper, {second}});
    code.emit({Opcode::Add, halves_of(code), second, {second, helper}});
    code.emit({Opcode::ShiftLeft, code.format(), second, {second}, 32});
    return code.compute(Opcode::Add, sum, sum, second);
  }
  code.compute(Opcode::SwapInPairs, second, second);
  needs_signs(code) ? code.compute(Opcode::MultiplyAdd, sum, second, helper, sum)
                    : code.compute(Opcode::SubtractAdd, sum, sum, second);
}

}  // namespace mlc
