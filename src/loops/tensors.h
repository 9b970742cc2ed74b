// What users say before there are loops: tensors that are defined by expressions, with reductions anywhere in
// them, and statements that they build by hand.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "loops/ir/print.h"
#include "loops/ir/program.h"

namespace mlc::ir {

/// A variable and its values, from `begin` up to, and without, `end`.
struct Axis {
  std::string name;
  Expr begin;
  Expr end;
};

/// In an expression, a reduction is a load from an array of a made-up name, indexed by its free variables.
struct Reduction {
  Update update = Update::Add;
  /// Outermost first. The bounds of each may mention those before it.
  std::vector<Axis> axes;
  Expr value;
  std::vector<std::string> free_variables;
  /// As those of an Expr, with the reductions within it written out.
  int64_t size = 0;
  int depth = 0;
};

struct TensorDefinition;
using SharedTensor = std::shared_ptr<const TensorDefinition>;

/// What the names in some expressions or statements stand for.
struct Uses {
  std::set<std::string> symbols;
  std::set<SharedTensor> tensors;
  std::map<std::string, std::shared_ptr<const Reduction>> reductions;

  void add(const Uses& other);
  /// Null unless the node stands for a reduction.
  const Reduction* reduction_of(const Expr& node) const;
};

struct TensorDefinition {
  Array array;
  /// Of a computed tensor: each element is `value` at these indices.
  std::vector<Axis> axes;
  std::optional<Expr> value;
  Uses uses;
  /// The length of the longest chain of tensors that it depends on.
  int height = 0;
};

/// These throw Failure for what is too large to compile.
SharedTensor define_tensor(TensorDefinition tensor);
/// Adds the reduction to `uses`, which has those within it already, and returns what stands for it.
Expr define_reduction(Update update, std::vector<Axis> axes, const Expr& value, Uses& uses);

/// Prints reductions as "sum(A[i, k] for k in range(8))".
Abbreviations reductions_written_out(const Uses& uses);

/// A store, in which `X[i] = X[i] + x` and `X[i] = max(X[i], x)` have become updates.
Store make_store(const Expr& element, const Expr& value);
/// A loop, which is a reduction if all that it does is to update elements that do not depend on it.
For make_loop(const Axis& axis, Body body);

/// A valid program that runs the statements and then computes `outputs`. Each computed tensor becomes a block
/// before the first that needs it. The arguments are the inputs and then the outputs, and these and the
/// symbols are each in order of their names. Throws Failure.
Program make_program(const Body& statements, const Uses& uses, const std::vector<SharedTensor>& outputs);

}  // namespace mlc::ir
