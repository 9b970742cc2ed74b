#pragma once

#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "loops/ir/expr.h"

namespace mlc::ir {

/// A row-major array.
struct Array {
  /// An output that the program reads before it writes it holds what the caller left there.
  enum class Role : uint8_t { Input, Output, Temporary };

  std::string name;
  Type type = Type::Float32;
  /// In terms of symbols.
  std::vector<Expr> shape;
  Role role = Role::Temporary;
};

struct Stmt;
using Body = std::vector<Stmt>;

/// How a loop runs. Whoever sets a kind has made sure that running the loop in sequence gives the same
/// result, up to the order of updates.
enum class LoopKind : uint8_t {
  Serial,
  /// Its extent has a constant upper bound.
  Unrolled,
  /// Of any extent, around any body but another such loop. Its passes are independent, or update one element.
  Vectorized,
  Parallel,
  /// The outermost of a perfect nest that the contraction engine runs: see `jit/dense_contraction.h`.
  Contraction,
  BlockX,
  BlockY,
  BlockZ,
  ThreadX,
  ThreadY,
  ThreadZ,
};

/// "serial", "parallel", "blockIdx.x".
std::string_view name_of(LoopKind kind);
constexpr bool is_bound_to_gpu(LoopKind kind) { return kind >= LoopKind::BlockX; }

/// Counts from `begin` up to, and without, `end`. No loop around it has the same variable.
struct For {
  std::string variable;
  Expr begin;
  Expr end;
  LoopKind kind = LoopKind::Serial;
  /// Whether its passes update the same elements, rather than each its own.
  bool is_reduction = false;
  Body body;
};

/// Whether its bounds depend on variables alone.
inline bool has_plain_bounds(const For& loop) {
  return !contains(loop.begin, Op::Load) && !contains(loop.end, Op::Load);
}
inline bool is_bounded_by(const For& loop, const std::string& variable) {
  return mentions(loop.begin, variable) || mentions(loop.end, variable);
}

/// The updates of one element may be done in any order.
enum class Update : uint8_t { Assign, Add, Max };

/// What an Add or a Max of no terms gives.
Expr identity_of(Update update, Type type);

struct Store {
  std::string array;
  std::vector<Expr> indices;
  Expr value;
  Update update = Update::Assign;
  /// What each element is set to before the reduction loops of its block update it, even if they make no
  /// pass. The bounds of the block's other loops then depend on no reduction loop.
  std::optional<Expr> initial;
  /// Variables of loops around it whose values follow from the element. Splits and fusions note theirs, since
  /// isl takes long to find that out from nested quotients and remainders.
  std::vector<Expr> determined;
};

inline Store initial_store_of(const Store& store) {
  return {store.array, store.indices, *store.initial, Update::Assign, std::nullopt, store.determined};
}
/// Whether it updates an element that does not depend on the variable.
inline bool updates_in_place(const Store& store, const std::string& variable) {
  return store.update != Update::Assign && !variables_in(store.indices).contains(variable);
}

struct If {
  Expr condition;
  Body body;
};

/// Statements that can be found by name, usually all that compute the tensor of that name. One
/// without a name only holds locals: its statements belong to the block around it.
struct Block {
  std::string name;
  /// Temporaries that live only here, so that each thread has its own.
  std::vector<Array> locals;
  Body body;
};

struct Stmt : std::variant<For, Store, If, Block> {
  using variant::variant;

  /// Null if it is another kind of statement.
  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(this);
  }
  template <typename Kind>
  Kind* as() {
    return std::get_if<Kind>(this);
  }
};

/// Null for a store.
const Body* body_of(const Stmt& stmt);
Body* body_of(Stmt& stmt);

/// Calls `visitor` on every statement, parents first.
void visit(const Body& body, const std::function<void(const Stmt&)>& visitor);
/// Those of one kind at any depth, parents first. They are const if the body is.
template <typename Kind, typename Statements>
auto statements_in(Statements& body) {
  std::vector<decltype(body.front().template as<Kind>())> found;
  ir::visit(body, [&](const Stmt& stmt) {
    if (const Kind* match = stmt.as<Kind>()) found.push_back(const_cast<Kind*>(match));
  });
  return found;
}

/// Calls `action` on each whole expression, such as a bound or an index, but not on those in the body.
void for_own_expressions(Stmt& stmt, const std::function<void(Expr&)>& action);
/// These two do so at any depth.
void visit_expressions(const Body& body, const std::function<void(const Expr&)>& visitor);
Body map_expressions(Body body, const std::function<Expr(const Expr&)>& mapper);
Body substitute(Body body, const Substitution& variables);
/// Lets `change` alter the array and the indices of each load and each store.
Body map_accesses(Body body, const std::function<void(std::string&, std::vector<Expr>&)>& change);

/// An update alone does not count as a load, and does not read its array.
std::vector<Expr> loads_in(const Body& body);
std::set<std::string> arrays_read(const Body& body);
std::set<std::string> arrays_written(const Body& body);
std::set<std::string> arrays_touched(const Body& body);
bool sets_initial_values(const Body& body);

}  // namespace mlc::ir
