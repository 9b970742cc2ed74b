#pragma once

#include <span>
#include <string>
#include <vector>

#include "stur/brute_force/interval.h"
#include "stur/brute_force/work.h"
#include "stur/program.h"

namespace mlc::stur::brute_force {

/// An interval for each variable.
using Box = std::span<const Interval>;

/// Finds the values of a product's variables at which its comparisons hold. It narrows a box by interval
/// arithmetic, and halves it until they hold in all of it or in none, so an equation costs no pass over a
/// range.
class Search {
 public:
  /// No variable leaves its interval in `bounds`.
  Search(const Program& program, const Product& product, const ir::Sizes& sizes,
         std::vector<std::string> variables, std::vector<Interval> bounds);

  /// Starts over, with these values for the first variables.
  void start(std::span<const int64_t> given);
  /// Moves to the next of the disjoint boxes that make up the answer. False if there is none. Throws Failure
  /// if an integer overflows.
  bool next(Work& work);
  Box box() const { return box_; }

 private:
  /// Operands come before their operation.
  struct Node {
    ir::Op op = ir::Op::Constant;
    size_t left = 0;  ///< Of a variable: its number.
    size_t right = 0;
    Interval values;
  };
  using Constraint = std::vector<Node>;

  enum class Holds : uint8_t { Nowhere, Perhaps, Everywhere };

  size_t append(const ir::Expr& expr, const ir::Sizes& sizes, Constraint& nodes) const;
  Holds narrow_by(Constraint& nodes);
  Holds narrow(Work& work);
  void halve();

  const Program* program_;
  Position position_;
  std::vector<std::string> variables_;
  std::vector<Interval> bounds_;
  std::vector<Constraint> constraints_;

  std::vector<Interval> box_;
  bool has_shrunk_ = false;
  /// The variables of the comparisons that may or may not hold, a bit for each.
  uint64_t in_doubt_ = 0;
  /// The boxes that are yet to be searched, one after the other.
  std::vector<Interval> pending_;
  size_t pending_count_ = 0;
};

/// Calls `visit()` with `point` at each point of the box, in row-major order.
template <typename Visit>
void for_each_point(Box box, std::vector<int64_t>& point, const Visit& visit) {
  point.resize(box.size());
  size_t moving = 0;  // The variables after these have only one value.
  for (size_t variable = 0; variable < box.size(); ++variable) {
    point[variable] = box[variable].low;
    if (!box[variable].is_point()) moving = variable + 1;
  }
  for (bool has_more = true; has_more;) {
    visit();
    has_more = false;
    for (size_t variable = moving; !has_more && variable-- > 0;) {
      has_more = point[variable] < box[variable].high;
      point[variable] = has_more ? point[variable] + 1 : box[variable].low;
    }
  }
}

double volume_of(Box box);

/// For a product of a `:U` or an `:R`, whose variables on the left range over the axes in turn.
Search search_in_declaration(const Program& program, const Rule& rule, const Product& product,
                             const Shape& shape, const ir::Sizes& sizes);

}  // namespace mlc::stur::brute_force
