#pragma once

#include <map>
#include <memory>
#include <string>

#include "guarded_buffer.h"
#include "stur/compile.h"

namespace mlc::stur {

/// Options for the JIT, on a machine with typical caches, and with all of a program's structure.
Options options_for(ir::Sizes sizes, Target target = Target::Avx2);
/// On a machine whose caches are so small that sizes of a few dozen get tiles, threads and the engine.
Options options_with_tiny_caches(ir::Sizes sizes, Target target);

/// Adds a `:D` for each entry such as "A N M", and the symbols N, M and W.
std::string with_extents(std::string rules, const std::vector<std::string>& tensors);

/// A program's arrays, each before a guard page. Inputs hold NaN outside their unique sets.
class Trial {
 public:
  using Runner = std::function<void(const ir::Program&, std::span<void* const>)>;

  Trial(const Program& program, const Options& options, const Compilation& compilation, uint64_t seed = 0);

  /// Each returns what brute force finds wrong with the outputs, or "". The JIT runs its code twice.

  std::string fault_of_evaluator();
  std::string fault_of_jit();
  std::string fault_of(const Runner& run);

 private:
  void fill_input(const Tensor& tensor, uint64_t seed);
  void set(const std::string& array, int64_t offset, double value);

  const Program& program_;
  const Options& options_;
  const Compilation& compilation_;
  std::map<std::string, std::unique_ptr<GuardedBuffer>> arrays_;
};

}  // namespace mlc::stur
