#pragma once

#include <deque>
#include <map>

#include "stur/program.h"
#include "stur/sets/region.h"

namespace mlc::stur {

/// The product of a coefficient and factors, summed over the points of a region where the guards hold.
struct Term {
  Names summed;
  /// Of the tensor's axes and the summed variables. Every load is within its tensor.
  Region region;
  /// The conditions that are not affine.
  Exprs guards;
  double coefficient = 1;
  Exprs factors;

  /// Takes in a product, factor by factor.
  void multiply(const Expr& value);
  /// The values are affine.
  Term substitute(const ir::Substitution& values) const;
  /// The factors and the coefficient as one expression.
  Expr value(ir::Type type) const;
  /// Of its factors and guards.
  int64_t count_nodes() const;
};
using Terms = std::vector<Term>;

/// The union of more regions than this would cost more time than knowing it can save.
constexpr size_t kMostTermsInUnion = 100;

/// Each element in the region is a multiple of the one at `source`. Both are in terms of the tensor's axes.
struct Copy {
  Region region;
  Exprs source;
  double coefficient = 1;
};

/// Swapping any two of these axes multiplies an element by `sign`.
struct Group {
  std::vector<size_t> axes;
  double sign = 1;
};

/// A tensor and what is known of it.
struct Node {
  std::string name;
  Names axes;
  Exprs shape;
  Position position = 0;
  bool is_input = false;
  bool is_output = false;
  bool is_preprocessed = false;
  /// Whether the user has fixed or scheduled its loops, so that its rule must stay as it was written.
  bool is_pinned = false;
  Names loop_order;
  Terms terms;
  /// Of its rule as written, on dense tensors.
  double dense_operations = 0;

  /// All other elements are zero, and their memory is never read.
  Region nonzero;
  /// The part of `nonzero` that is given or computed.
  Region unique;
  std::vector<Group> groups;
  /// If there are any, these rather than the groups give the rest of `nonzero`. An input's read only unique
  /// elements. A result's may also read the regions of those after them.
  std::vector<Copy> copies;

  /// A region of its axes, as one of the variables in `indices`.
  Region at(const Region& region, const Exprs& indices) const {
    return region.substitute(pairing(axes, indices));
  }
};

/// A program in terms of regions.
struct Model {
  const Program& program;
  Universe& universe;
  ir::Type type = ir::Type::Float64;
  /// The symbols that have become numbers.
  ir::Sizes sizes;
  /// False where a first analysis has passed its budget: all tensors then count as dense.
  bool uses_structure = true;
  /// Each comes after those that it reads.
  std::deque<Node> nodes;
  std::vector<std::string> warnings;

  Node& add(Node node);
  const Node& node(const std::string& name) const { return nodes[index_.at(name)]; }
  Region box_of(const Node& node) const { return universe.all().within(as_variables(node.axes), node.shape); }
  /// A name that no tensor has, and that no earlier call has given.
  std::string fresh_tensor_name(std::string name);

  std::map<std::string, size_t> index_;
  Names given_names_;
};

/// The multiplications, divisions, additions and functions in an expression, not counting its indices.
double operations_in(const Expr& value);

}  // namespace mlc::stur
