#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "codegen/vector_math.h"
#include "kernel/kernel_code.h"

namespace mlc {

/// An element-wise function inside a kernel.
class InlinedFunction {
 public:
  using Definition = std::function<isa::Register(const jit::VectorMath& math, isa::Register x)>;

  /// It is compiled when first applied.
  InlinedFunction(KernelCode& code, Definition definition)
      : code_(code), definition_(std::move(definition)) {}

  /// In place. Any function does with two scratch registers; with fewer, it may borrow others.
  void apply(isa::Register value, Vecs scratch);

 private:
  void compile(int registers);

  KernelCode& code_;
  Definition definition_;
  /// From vector register 0 to the same, by way of the first `registers_`.
  std::vector<isa::Instruction> instructions_;
  int registers_ = 0;
  /// Where borrowed registers wait.
  std::optional<Address> parked_;
};

}  // namespace mlc
