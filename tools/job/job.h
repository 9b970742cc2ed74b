#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "einsum/expression.h"
#include "einsum/options.h"
#include "einsum/tree.h"
#include "isa/target.h"
#include "job/operand.h"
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
  DType dtype = DType::Float32;  ///< Of the result.
  Target target = Target::Neon;
  Profile profile;
  int threads = 1;
  std::vector<Operand> operands;
  std::optional<ArrayFile> init;

  int64_t input_bytes(size_t input) const;
  int64_t output_bytes() const;
  bool runs() const;
  bool has_files() const;
  /// An exported function has no memory that outlasts a call.
  bool has_constants() const { return !spec.constant.empty() && !spec.emits(); }
  /// With the strides of its file, except that an exported function takes all tensors row-major.
  InputForm input_form(size_t input) const;
};

/// Throws Failure.
Job make_job(const Spec& spec);

}  // namespace mlc::cli
