#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "loops/ir/stmt.h"
#include "op/operation.h"

namespace mlc::jit {

/// The engine plans a nest once for each combination of extents that it meets, up to this many.
constexpr size_t kMostContractionShapes = 64;

/// A nest of loops as the contraction engine sees it.
struct DenseContraction {
  /// The element that the first pass of the nest touches, counted from the start of its array.
  struct Origin {
    std::string array;
    ir::Expr offset;
  };

  /// One axis for each loop, outermost first. Their extents are left at 1.
  Operation operation;
  /// Of each axis, in terms of the loops around the nest. They may be 0 or less.
  std::vector<ir::Expr> extents;
  /// Inputs beyond the operation's count have no name.
  PerOperand<Origin> origins;
};

/// False if each axis that moves the operand, in so many passes, steps over all that the faster ones reach.
bool may_overlap(const Operation& operation, Operand operand, std::span<const int64_t> passes);

/// Recognizes a perfect nest, from `nest` inwards, around one store of reals that is one of
///
///     C[...] += A[...] * B[...]     C[...] += A[...]
///     C[...] = A[...] * B[...]      C[...] = A[...]      C[...] = 0
///
/// - Indices are linear in the nest's variables, plus anything that depends only on loops further out.
/// - Bounds depend only on loops further out, as in `min(64, N - i)`.
/// - No two passes of the loops that move C meet in one element, and every other loop is a sum over both
/// inputs.
/// - `Store::initial` is absent or 0. A sum may have numbers among its factors.
/// - Only a copy may read the array that it writes. Whoever marks it has made sure that the elements differ.
///
/// `arrays` holds at least those that the nest touches; any with a shape that is not constant is refused.
/// A loop of the kind Contraction that is not recognized, or has too many shapes, runs as a serial loop.
std::optional<DenseContraction> match_dense_contraction(const ir::For& nest,
                                                        std::span<const ir::Array> arrays);

}  // namespace mlc::jit
