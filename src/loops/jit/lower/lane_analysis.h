#pragma once

#include <optional>
#include <string>

#include "isa/target.h"
#include "loops/ir/interval.h"

/// What expressions and loops look like to the lanes of a vector.
namespace mlc::jit {

using ir::Body;
using ir::Expr;
using ir::For;
using ir::Linear;
using ir::LoopKind;
using ir::Op;
using ir::Ranges;
using ir::Type;

/// A vectorized loop of at most so many vectors can be straight code, with its sums in registers.
constexpr int64_t kMostVectorsInTile = 16;

/// Whether it compares two Int64 whose difference cannot wrap around.
bool compares_indices(const Expr& expr, const Ranges& ranges);
/// The stride of that difference, right less left. The lanes where the comparison holds then follow from the
/// first lane alone.
std::optional<int64_t> stride_of_comparison(const Expr& expr, const std::string& variable,
                                            const Ranges& ranges);
/// Whether it is an Int64 with a constant stride, which 32-bit lanes can hold.
bool is_short_index(const Expr& expr, const std::string& variable, const Ranges& ranges);

/// Whether the lanes of a load lie at a constant distance, but not side by side.
bool is_strided(const Expr& load, const std::string& variable);

/// For a strided load, how far to either side the elements are sure to be loaded as well.
using Rows = std::map<Expr, ir::Interval>;
/// Those of a value. It is also computed where one variable is moved by any distance in `other_passes`.
Rows rows_in(const Expr& value, const std::string& lane_variable, const Ranges& other_passes);

int64_t most_passes(const For& loop, const Ranges& ranges);
std::optional<int64_t> constant_passes(const For& loop);

/// Whether a store in the body updates elements that do not depend on the variable.
bool accumulates(const Body& body, const std::string& variable);

/// How many passes of a vectorized loop one vector takes: as many as its widest values allow.
int lanes_of(const For& loop, const Ranges& ranges, Target target);

/// Whether the loop can become straight code.
bool is_tile_loop(const For& loop, const Ranges& ranges, Target target);

/// The size of a body with those loops written out.
struct BodySize {
  int64_t stores = 0;
  int64_t operations = 0;
  /// Whether any other loops are left.
  bool has_loops = false;
};
BodySize size_of(const Body& body, const Ranges& ranges, Target target);

}  // namespace mlc::jit
