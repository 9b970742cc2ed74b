#pragma once

#include <span>
#include <vector>

#include "stur/brute_force/index.h"
#include "stur/brute_force/work.h"
#include "stur/program.h"

namespace mlc::stur::brute_force {

/// Finds the values of a product's variables at which its comparisons hold. It narrows a box by interval
/// arithmetic, and halves it until they hold in all of it or in none, so an equation costs no pass over a
/// range.
class Search {
 public:
  /// Whether a triangle is to be cut into rows or into squares.
  enum class Pieces : uint8_t { Long, Square };

  /// No variable leaves its interval in the scope.
  Search(const Program& program, const Product& product, const ir::Sizes& sizes, Scope scope,
         Pieces pieces = Pieces::Long);

  /// Starts over, with the first variables in this box.
  void start_in(Box given);
  /// Makes `box` one that holds the whole answer within `given`, without halving. False if there is none.
  bool enclose(Box given, Work& work);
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
    int64_t constant = 0;
    Interval values;
  };
  struct Constraint {
    ir::Op relation;
    /// The right side minus the left.
    std::vector<Node> gap;
  };

  enum class Holds : uint8_t { Nowhere, Perhaps, Everywhere };

  size_t append(const ir::Expr& expr, const ir::Sizes& sizes, std::vector<Node>& nodes) const;
  Holds narrow_by(Constraint& constraint);
  Holds narrow(Work& work);
  void halve();

  const Program* program_;
  Position position_;
  Scope scope_;
  std::vector<Constraint> constraints_;
  Pieces pieces_;

  std::vector<Interval> box_;
  bool has_shrunk_ = false;
  /// The variables of the comparisons that may or may not hold, a bit for each.
  uint64_t in_doubt_ = 0;
  bool doubts_equation_ = false;
  /// The boxes that are yet to be searched, one after the other.
  std::vector<Interval> pending_;
  size_t pending_count_ = 0;
};

/// One for each product of the tensor's `:U`. Their first variables are its axes.
std::vector<Search> searches_of_unique(const Program& program, const Tensor& tensor, const ir::Sizes& sizes);

}  // namespace mlc::stur::brute_force
