#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loops/ir/linear.h"
#include "loops/ir/program.h"

namespace mlc::stur {

using ir::Expr;
using Exprs = std::vector<Expr>;
using Names = std::vector<std::string>;

bool has(const Names& names, const std::string& name);
/// Those of `left`, and then the others of `right`.
Names joined(Names left, const Names& right);
Names except(Names names, const Names& unwanted);
Names common(Names names, const Names& wanted);

Exprs as_variables(const Names& names);
ir::Substitution pairing(const Names& variables, const Exprs& values);
Exprs substituted(Exprs exprs, const ir::Substitution& variables);
/// Variables and symbols, in the order of their first use.
Names names_in(const Exprs& exprs);
Exprs loads_in(const Exprs& exprs);

/// True if there is no condition.
inline Expr all_of(const Exprs& conditions) { return joined_by(ir::Op::And, conditions); }

/// The values of a variable that a comparison allows: from `begin` up to, and without, `end`.
struct Limits {
  std::optional<Expr> begin;
  std::optional<Expr> end;
};
/// Absent unless the comparison has the slope 1 or -1 in the variable.
std::optional<Limits> solve_for(const std::string& variable, const Expr& comparison);

/// Puts in the given sizes. Throws Failure if a number exceeds 2^60.
Expr with_sizes(const Expr& integer, const ir::Sizes& sizes);

}  // namespace mlc::stur
