#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "einsum/expression.h"
#include "einsum/tree.h"
#include "io/array_file.h"
#include "isa/target.h"
#include "machine/profile.h"
#include "spec/spec.h"

namespace mlc::cli {

/// A spec with its expression parsed, its files opened and its defaults settled. No element is read yet.
struct Job {
  Spec spec;
  Expression expression;
  Tree tree;
  Shapes shapes;
  Shape output_shape;
  DType dtype = DType::Float32;
  Target target = Target::Neon;
  Profile profile;
  int threads = 1;
  std::vector<ArrayFile> files;  ///< One for each input, or none for random data.
  std::optional<ArrayFile> init;

  int64_t bytes_of(const Shape& shape) const;
  bool runs() const;
  /// That of the file, except that an exported function takes all tensors row-major.
  Strides input_strides(size_t input) const;
};

/// Throws Failure.
Job make_job(const Spec& spec);

}  // namespace mlc::cli
