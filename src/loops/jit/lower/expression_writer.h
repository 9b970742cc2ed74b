#pragma once

#include <map>
#include <string>
#include <utility>

#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/lower/memory.h"

namespace mlc::jit {

/// What names mean at one place in a kernel.
struct Surroundings {
  CodeBuilder& code;
  const Storages& arrays;
  std::map<std::string, Integer> variables;
  /// They cover the values in inactive lanes too.
  Ranges ranges;
  /// That of the vectorized loop, if there is one.
  std::string lane_variable;
  /// Those of the store that is being written.
  Rows rows;
};

/// Consecutive passes of the vectorized loop, which share each instruction. Outside one, a single lane.
struct LaneGroup {
  /// The loop's variable in the first lane.
  Integer first;
  int lanes = 1;
  /// A bit for each lane that really runs. Some lane does, in this group or in one that runs alongside.
  Integer active = 1;
  /// Whether all lanes run a store, whatever the selections within its value.
  bool reads_rows = false;
};

/// Turns expressions, whose loads have one index, into instructions without branches. Both sides of a
/// selection are computed; a load that is not sure to be meant is masked, or held inside its array.
class ExpressionWriter {
 public:
  ExpressionWriter(const Surroundings& surroundings, LaneGroup group, bool may_be_unmeant = false)
      : surroundings_(surroundings), group_(std::move(group)), may_be_unmeant_(may_be_unmeant) {}

  /// A number, in each lane of a vector register.
  Register value(const Expr& expr) const;
  /// addend + the expression, rounded once where it is a product.
  Register value_plus(const Expr& expr, Register addend) const;
  /// An integer, in the first lane.
  Integer integer(const Expr& expr) const;
  /// A bit for each lane where the condition holds, active or not.
  Integer bits(const Expr& condition) const;

  ExpressionWriter for_lane(int lane) const;
  bool varies(const Expr& expr) const;

 private:
  /// Either a mask, or a bit for each lane.
  struct Truth {
    Integer bits;
    Register mask;
  };

  VectorMath math_for(Type type) const;
  int64_t all_lanes() const { return (int64_t{1} << group_.lanes) - 1; }
  bool fits_in_vector(Type type) const;
  ExpressionWriter for_all_lanes() const;
  ExpressionWriter where(const Truth& truth) const;

  Integer unwrapped_integer(const Expr& expr) const;
  Integer integer_arithmetic(const Expr& expr) const;
  Integer safe_offset(const Expr& load) const;
  bool is_inside_array(const Expr& load) const;

  Register uniform_value(const Expr& expr) const;
  Register lane_by_lane(const Expr& expr) const;
  Register index_in_lanes(const Expr& index, Type type) const;
  Register load(const Expr& expr) const;
  Register cast(const Expr& expr) const;
  Register selection(const Expr& expr) const;
  Register arithmetic(const Expr& expr) const;

  Truth truth(const Expr& condition) const;
  Truth logic(Opcode opcode, const Truth& left, const Truth& right) const;
  Truth negation(const Truth& truth) const;
  Truth comparison(const Expr& expr) const;
  Integer lanes_not_negative(const Integer& first, int64_t stride) const;
  Integer bits_of(const Truth& truth) const;
  VectorMath math_of_mask(Register mask) const;

  const Surroundings& surroundings_;
  LaneGroup group_;
  /// Whether the program might not evaluate the expression in any lane at all.
  bool may_be_unmeant_;
  IntegerMath integers_{surroundings_.code};
  Memory memory_{surroundings_.code};
};

}  // namespace mlc::jit
