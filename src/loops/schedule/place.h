#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "loops/affine/access.h"
#include "loops/ir/facts.h"

namespace mlc::ir {

using Names = std::vector<std::string>;

/// Where a statement stands. It points at the loops around it.
struct Place {
  /// The innermost block that has a name.
  std::string block;
  std::vector<const For*> loops;
  size_t first_loop_of_block = 0;
  /// The symbols, and the variables of `loops`.
  std::set<std::string> variables;
  /// Says nothing of reduction loops, since initial values are set even if those make no pass.
  Conditions known;
  Facts facts;
  /// Those in scope. Places share the list.
  std::shared_ptr<const std::vector<Array>> arrays = std::make_shared<std::vector<Array>>();

  static Place top_of(const Program& program);
  Place inside(const Stmt& stmt) const;
  Place inside(const For& loop) const;
  /// Each takes the place of any array of its name.
  Place with_locals(const std::vector<Array>& locals) const;
};

/// Gives what replaces a statement, or nothing to go on into its body.
using Rewriter = std::function<std::optional<Body>(Stmt& stmt, const Place& place)>;

/// Returns how many statements were replaced. A Contraction loop around any of them becomes serial.
int rewrite_statements(Body& body, const Place& place, const Rewriter& rewriter);

void visit_loops(const Body& body, const Place& place,
                 const std::function<void(const For&, const Place&)>& visitor);

/// The variables of all loops in it.
std::set<std::string> loop_variables_in(const Body& body);

/// Finds a tensor's loops by the names that the user knows them by. Where one nest has moved into another
/// that has the same names, the variable `j` of tensor `T` has become `T.j`, but is still found as `j`.
class TensorLoops {
 public:
  /// Throws Failure if there is no such tensor.
  TensorLoops(const Program& program, std::string tensor);

  const std::string& tensor() const { return tensor_; }
  const Names& names() const { return names_; }
  /// Throws Failure, with a list of the loops, if none has this name.
  void require(const std::string& name) const;

  bool owns(const For& loop, const Place& place) const;
  std::string name_of(const For& loop) const;

 private:
  std::string tensor_;
  bool has_block_with_loops_ = false;
  Names names_;
};

/// `name` unless it is taken, or else a variable that TensorLoops finds under this name.
std::string free_variable(const std::string& tensor, const std::string& name,
                          const std::set<std::string>& taken);

/// Renames the loops whose variables are taken. `tensor` is that of the loops outside any block.
void free_variables(Body& body, const std::string& tensor, const std::set<std::string>& taken);

/// Throws Failure (IllegalSchedule).
[[noreturn]] void refuse_step(const std::string& reason);

}  // namespace mlc::ir
