#pragma once

#include <vector>

#include "codegen/element_function.h"
#include "kernel/kernel_code.h"

namespace mlc {

/// An element-wise function inside a kernel.
class InlinedFunction {
 public:
  InlinedFunction(KernelCode& code, ElementFunction function) : code_(code), function_(function) {}

  /// In place. ReLU needs one scratch register, and any function does with two.
  void apply(isa::Register value, Vecs scratch);

 private:
  void compile(int registers);

  KernelCode& code_;
  ElementFunction function_;
  /// From vector register 0 to the same, by way of the first `registers_`.
  std::vector<isa::Instruction> instructions_;
  int registers_ = 0;
};

}  // namespace mlc
