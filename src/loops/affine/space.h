#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loops/affine/context.h"
#include "loops/affine/image.h"

namespace mlc::ir::affine {

/// The unnamed tuples of some variables, and the translation of expressions on them to isl and back.
///
/// Any other variable is a parameter, of either sign. So is a term that is not affine but holds only
/// parameters, such as `N * M`. Affine includes min, max, abs, select, and division and modulo by a constant.
class Space {
 public:
  Space(Context& context, std::vector<std::string> variables);

  Context& context() const { return context_; }
  const std::vector<std::string>& variables() const { return variables_; }
  isl::set universe() const { return isl::set::universe(space_); }
  isl::multi_id names() const;

  /// Absent unless the expression is affine.
  std::optional<isl::pw_aff> value_of(const Expr& integer) const;
  std::optional<isl::set> where(const Expr& condition) const;
  /// A superset of where all conditions hold: what is not affine may hold anywhere.
  isl::set where_possibly(const std::vector<Expr>& conditions) const;

  /// Right where the function is defined. Functions and sets may also have parameters only.
  Expr expression_for(const isl::pw_aff& function) const;
  /// Right within `known`.
  Expr condition_for(const isl::set& set, const isl::set& known) const;

 private:
  isl::aff value_of_name(const Expr& term) const;
  std::optional<isl::pw_aff> operation_of(const Expr& integer) const;
  std::optional<isl::set> where_ordered(const Expr& low, const Expr& high, bool strictly) const;
  std::optional<isl::set> region_of(const Expr& condition, bool holds, bool may_widen) const;

  Context& context_;
  std::vector<std::string> variables_;
  isl::space space_;
};

/// The tuples of its values, or a superset if it is not affine. Absent instead if it must be exact.
std::optional<isl::set> set_of(Context& context, const Image& image, bool must_be_exact);

/// The identifiers in it are the context's parameters, or else variables.
Expr expression_for(const Context& context, const isl::ast_expr& expr);

}  // namespace mlc::ir::affine
