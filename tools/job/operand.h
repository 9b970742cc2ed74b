#pragma once

#include <optional>
#include <vector>

#include "io/array_opener.h"
#include "spec/spec.h"
#include "support/expression.h"

namespace mlc::cli {

/// Where an input's elements come from, and the type that they have in memory.
struct Operand {
  std::optional<ArrayFile> file;  ///< Empty for random data.
  DType dtype = DType::Float32;
  /// A raw file has only its name until its shape is known.
  bool is_raw = false;

  bool has_own_shape() const { return file && !is_raw; }
};

struct TypedOperands {
  std::vector<Operand> operands;
  DType result = DType::Float32;
};

/// One for each input of the expression. Throws Failure.
TypedOperands open_operands(const Expression& expression, const Spec& spec, ArrayOpener& opener);

/// `what` is "shape", for example. Throws Failure.
void check_operand_count(const Expression& expression, int64_t given, std::string_view what);

}  // namespace mlc::cli
