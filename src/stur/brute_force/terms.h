#pragma once

// Evaluates a sum of products as it is written. For each product, a search cuts the range of its variables
// into boxes in which all comparisons hold. Each box sheds the sides on which a factor is a structural zero.
// A small box is then summed term by term; in a large one the product is a plain einsum of tables, which
// table_product.h takes a pair at a time.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "stur/brute_force/dense_tensor.h"
#include "stur/brute_force/index.h"
#include "stur/brute_force/search.h"
#include "stur/brute_force/table_product.h"

namespace mlc::stur::brute_force {

class Function;
class Terms;

/// A rule's right side or a function's argument. Points and boxes are those of the outer variables.
class Sum {
 public:
  Sum(Context& context, const std::vector<Product>& products, const Scope& outer);

  /// These four are as in DenseTensor.
  std::vector<Value> values_in(Box box);
  bool shrink(std::span<Interval> box);
  bool may_lack_numbers() const;
  double slack() const;

 private:
  Context* context_;
  std::vector<Terms> products_;
};

/// A factor, ready to be evaluated. It reads a tensor, applies a function, or else is constant.
struct Operand {
  DenseTensor* tensor = nullptr;
  /// For a function, one for each variable in scope: the variable if the argument has it, and else 0.
  std::vector<Index> indices;
  std::shared_ptr<Function> function;
  Value constant;
  bool is_inverted = false;

  bool may_lack_numbers() const;
  /// What it reads while the variables are in `box`.
  std::vector<Interval> part_for(Box box) const;
};

/// The terms that one product sums.
class Terms {
 public:
  Terms(Context& context, const Product& product, const Scope& outer);

  /// `totals` has one for each point of `given`, a box of the outer variables.
  void add_to(std::span<Total> totals, Box given);
  void extend_by_live_part(Hull& hull, Box given);
  bool may_lack_numbers() const { return may_lack_numbers_; }
  double slack() const { return slack_; }

 private:
  /// Where terms are added.
  struct Target {
    std::span<Total> totals;
    Box box;
  };

  Search prepare(Product product, Scope scope);
  void bind_access(const Access& access, const ir::Substitution& definitions, Product& product, Scope& scope,
                   Operand& operand);
  double estimate_slack(Box outer);
  bool is_small(Box box) const;
  bool shrink(std::span<Interval> box);
  void add_large_box(std::vector<Interval> box, const Target& target);
  std::optional<size_t> variable_to_halve(Box box) const;
  void add_term_by_term(Box box, const Target& target);
  Value value_at_point(Operand& operand);
  Table table_of(Operand& operand, Box box);

  Context* context_;
  std::vector<Operand> operands_;
  Search search_;
  bool may_lack_numbers_;
  double slack_;
  std::vector<int64_t> point_;
};

}  // namespace mlc::stur::brute_force
