// How a kernel adds the product of a vector of A and a factor from B to its sums. A product that no
// instruction forms has two parts, each with a sum of its own. They are joined once, when the tile is done.
//
//     complex numbers                    A * Re(B), and A * Im(B), which counts i times
//     int64 without a multiplication     low(A) * low(B), and in lanes of 32 bits the two products of a low
//                                        and a high half, which count 2^32 times
//
// Conjugates cost nothing on the way: A * conj(B) takes the second sum -i times, and conj(A) * B is the
// conjugate of that.

#pragma once

#include "kernel/kernel.h"
#include "kernel/kernel_code.h"

namespace mlc {

class Multiplier {
 public:
  Multiplier(const ElementTypes& types, const TargetFacts& facts)
      : types_(types),
        is_in_halves_(types.sum == DType::Int64 && !facts.multiplies_int64),
        is_fused_(!is_integer(types.sum) || (types.sum == DType::Int32 && facts.multiplies_and_adds_int32)) {}

  int parts() const { return is_in_halves_ ? 2 : part_count(types_.stored[kB]); }
  /// Whether a part takes one MultiplyAdd. If not, it takes a scratch register.
  bool is_fused() const { return is_fused_; }
  /// The time of a product, in FMAs. x86 cores take two turns to multiply 32 bits, and three for 64.
  int turns() const { return is_fused_ ? parts() : types_.sum == DType::Int32 ? 3 : is_in_halves_ ? 5 : 4; }

  /// Where the factor of a part lies within an element of B, in bytes.
  int offset_of(int part) const { return is_in_halves_ ? 0 : part * real_bytes(types_.stored[kB]); }
  /// Makes a part's factor from what was broadcast from there.
  void prepare_scalar(KernelCode& code, isa::Register factor, int part) const;
  /// The same from a vector of B's elements. Gives the register with the factor, which may be `spare`.
  isa::Register prepare_vector(KernelCode& code, isa::Register elements, int part, isa::Register spare) const;

  /// That of a part's sums.
  isa::Format format_of(const KernelCode& code, int part) const;
  void add_product(KernelCode& code, isa::Register sum, isa::Register a, isa::Register factor, int part,
                   isa::Register scratch) const;

  /// Sets up `helper`, which nothing but the joins may then change.
  void start_joining(KernelCode& code, isa::Register helper) const;
  /// Destroys `second`. The result has still to be conjugated if A is.
  void join(KernelCode& code, isa::Register sum, isa::Register second, isa::Register helper) const;

 private:
  bool subtracts_second_sum() const { return types_.conjugated[kA] != types_.conjugated[kB]; }
  bool needs_signs(const KernelCode& code) const {
    return !is_in_halves_ && (subtracts_second_sum() || !code.facts().subtracts_and_adds);
  }

  ElementTypes types_;
  bool is_in_halves_;
  bool is_fused_;
};

}  // namespace mlc
