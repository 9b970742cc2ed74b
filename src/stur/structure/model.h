#pragma once

#include <deque>
#include <map>

#include "op/model/rough.h"
#include "stur/compile.h"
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

/// Of their values. There is one at least.
Expr sum_of(const Terms& terms, ir::Type type);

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
  /// Whether it counts as dense, whatever its rule. It is pinned then.
  bool is_opaque = false;
  /// Of a partial product: the tensor in whose rule it stands.
  std::string owner;
  Names loop_order;
  std::optional<Packing> packing;
  Terms terms;
  /// How the points of its terms make an element. Max takes the greatest of them.
  ir::Update update = ir::Update::Add;
  /// Its terms with the intermediates multiplied out, as far as that stays small.
  Terms long_form;
  /// Of its rule as written, on dense tensors.
  double dense_operations = 0;

  /// The elements that have a place in its array.
  Region stored;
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
  const Options& options;
  Universe& universe;
  Structure structure = Structure::Declared;
  ir::Type type = options.type;
  /// The symbols that have become numbers.
  ir::Sizes sizes = options.backend == Backend::Jit ? options.sizes : ir::Sizes();
  /// Each comes after those that it reads, but partial products come last.
  std::deque<Node> nodes;
  std::vector<std::string> warnings;

  Node& add(Node node);
  const Node& node(const std::string& name) const { return nodes[index_.at(name)]; }
  Region box_of(const Node& node) const { return universe.all().within(as_variables(node.axes), node.shape); }
  /// Those of the array that holds the tensor.
  Exprs extents_of(const Node& node) const;
  /// At the typical sizes.
  double elements_in(const Exprs& shape) const;
  Rates rates() const {
    return rates_of(options.machine, type == ir::Type::Float32 ? DType::Float32 : DType::Float64);
  }
  /// A name that no tensor has, and that no earlier call has given.
  std::string fresh_tensor_name(std::string name);

  std::map<std::string, size_t> index_;
  Names given_names_;
};

/// The multiplications, divisions, additions and functions in an expression, not counting its indices.
double operations_in(const Expr& value);

}  // namespace mlc::stur
