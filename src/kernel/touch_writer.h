#pragma once

#include <optional>

#include "kernel/inlined_function.h"
#include "kernel/kernel.h"

namespace mlc {

/// What a kernel does to a result in its register, between the sum and the store. Each works in place.
class TouchWriter {
 public:
  TouchWriter(KernelCode& code, const Kernel& kernel);

  /// Conjugates if A is, and multiplies by alpha.
  void on_sum(isa::Register value, Vecs scratch) { apply(on_sum_, value, scratch); }
  /// On what C held: beta, and the first touch.
  void on_prior(isa::Register value, Vecs scratch) { apply(on_prior_, value, scratch); }
  /// On the two together: the last touch, and the kernel's function.
  void on_total(isa::Register value, Vecs scratch) { apply(on_total_, value, scratch); }

 private:
  static void apply(std::optional<InlinedFunction>& function, isa::Register value, Vecs scratch) {
    if (function) function->apply(value, scratch);
  }

  std::optional<InlinedFunction> on_sum_;
  std::optional<InlinedFunction> on_prior_;
  std::optional<InlinedFunction> on_total_;
};

}  // namespace mlc
