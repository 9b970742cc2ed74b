// Random expressions, each with a bound on how far two correct back ends may differ on it.

#pragma once

#include <array>
#include <vector>

#include "loops/ir/stmt.h"
#include "support/random.h"

namespace mlc::ir::random_programs {

/// Without an error, the values are whole numbers, whose sums and comparisons are the same everywhere.
struct Accuracy {
  double magnitude = 0;
  double error = 0;

  /// Of a result of this type: reals round, unless they are small whole numbers.
  Accuracy rounded(Type type) const;
};

struct Value {
  Expr expr;
  Accuracy accuracy;
};

struct Source {
  Array array;
  Accuracy accuracy;
};

/// A loop's variable, which stays within [0, extent).
struct Axis {
  Expr variable;
  Expr extent;
};

inline constexpr std::array kNumberTypes = {Type::Int32, Type::Int64, Type::Float32, Type::Float64};
inline constexpr double kLongestAxis = 300;

template <typename Items>
const auto& pick(Random& random, const Items& items) {
  return items[random.below(items.size())];
}

Value clamped(const Value& value, double limit);
/// Add, Subtract, Multiply, Min or Max.
Value combined(Op op, const Value& left, const Value& right);

/// Draws expressions for one place in a program. Their loads stay inside the sources.
class ValueDrawer {
 public:
  ValueDrawer(Random& random, std::vector<Source> sources, std::vector<Axis> axes)
      : random_(random), sources_(std::move(sources)), axes_(std::move(axes)) {}

  Value value(Type type, int depth, bool must_be_exact = false);
  /// Uses each of many values twice, and far apart, so that they do not all fit in registers.
  Value crowded_value(Type type);
  Expr condition(int depth);
  /// Within [0, extent), and read from a source.
  Expr gathered_index(const Expr& extent);

 private:
  Value leaf(Type type, bool must_be_exact);
  Value load(const Source& source);
  Expr index(const Expr& extent, Expr& guard);
  Expr wandering_index();
  Value function(const Value& argument);
  Value quotient(const Value& dividend, const Value& divisor);

  Random& random_;
  std::vector<Source> sources_;
  std::vector<Axis> axes_;
  bool is_gathering_ = false;
};

}  // namespace mlc::ir::random_programs
