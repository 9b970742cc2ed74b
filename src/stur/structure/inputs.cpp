#include "stur/structure/inputs.h"

#include <algorithm>
#include <array>
#include <span>

#include "loops/evaluate.h"
#include "stur/sets/count.h"
#include "stur/structure/rules.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// Beyond this, the products of an input's pieces would cost more to compile than a dense copy costs to make.
constexpr size_t kMostPieces = 24;

Names axes_for(const Model& model, const Tensor& tensor) {
  if (tensor.unique) return tensor.unique->variables;
  Names axes;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    axes.push_back(concat('i', axis));
    while (has(model.program.symbols, axes.back())) axes.back() += '_';
  }
  return axes;
}

/// Reads `:U` and `:R` as terms that sum to the whole tensor.
class InputReader {
 public:
  InputReader(Model& model, const Tensor& tensor, const Node& node)
      : model_(model), tensor_(tensor), node_(node), reader_(model, node, no_aliases_) {}

  /// Overlapping products count once, so they become one term, with one guard if any of them has guards.
  Term unique_term() {
    const Region box = model_.box_of(node_);
    Term all{.region = model_.universe.none(), .factors = {element(node_.axes)}};
    Terms terms;
    for (const Product& product : tensor_.unique->products) {
      terms.push_back(without_hidden_variables(reader_.read(product, node_.axes, box), product));
      all.region = all.region | terms.back().region;
    }
    if (std::ranges::all_of(terms, [](const Term& term) { return term.guards.empty(); })) return all;
    std::optional<Expr> any;
    for (Term& term : terms) {
      term.guards.push_back(term.region.condition(all.region));
      any = any ? Expr::apply(ir::Op::Or, {*any, all_of(term.guards)}) : all_of(term.guards);
    }
    all.guards = conjuncts_of(*any);
    return all;
  }

  /// It sums over the indices of the source.
  Term redundant_term(const Product& product, const Term& unique) {
    const Names& written = tensor_.redundancy->variables;
    Names sources;
    for (const std::string& axis : node_.axes) sources.push_back(axis + ".source");
    const auto rank = static_cast<ptrdiff_t>(node_.axes.size());
    Product whole = product;
    whole.summed.insert(whole.summed.begin(), written.begin() + rank, written.end());
    const Names own(written.begin(), written.begin() + rank);
    Term term = reader_.read(bounded_sources(whole), own,
                             model_.universe.all().within(as_variables(own), node_.shape));

    Names names = joined(node_.axes, sources);
    for (const std::string& hidden : product.summed) names.push_back(hidden + ".hidden");
    term = term.substitute(pairing(joined(written, product.summed), as_variables(names)));
    term.summed = except(names, node_.axes);

    const Term source = unique.substitute(pairing(node_.axes, as_variables(sources)));
    if ((term.guards.empty() && leaves(term.region, source.region)) || is_seen_to_leave(term, source)) {
      model_.program.refuse(product.position, concat("this part of ", node_.name,
                                                     ":R maps to elements outside ", node_.name, ":U"));
    }
    if (term.guards.empty() && unique.guards.empty() && model_.universe.symbols().empty() &&
        !(term.region & unique.region).is_empty()) {
      model_.warnings.push_back(concat(model_.program.locate(product.position), ": this part of ", node_.name,
                                       ":R also maps elements of ", node_.name,
                                       ":U, which then count twice"));
    }
    term.region = term.region & source.region;
    term.guards.insert(term.guards.end(), source.guards.begin(), source.guards.end());
    term.factors.push_back(element(sources));
    return term;
  }

 private:
  Expr element(const Names& indices) const {
    return Expr::load(node_.name, model_.type, as_variables(indices));
  }

  Term without_hidden_variables(Term term, const Product& product) const {
    const Names guarded = common(term.summed, names_in(term.guards));
    if (!guarded.empty()) {
      model_.program.refuse(product.position, concat("'", guarded.front(), "' is no index of ", node_.name,
                                                     ":U, so it can stand only in affine comparisons"));
    }
    term.region = term.region.without(term.summed);
    return term;
  }

  /// A source that no equation gives ranges over its axis. One that is given may lie beyond it, which is a
  /// fault.
  Product bounded_sources(Product product) const {
    for (size_t axis = 0; axis < node_.axes.size(); ++axis) {
      const Expr source = Expr::variable(product.summed[axis]);
      const auto pins = [&](const Comparison& comparison) {
        return comparison.holds.op() == ir::Op::Equal &&
               (comparison.holds[0] == source || comparison.holds[1] == source);
      };
      if (std::ranges::any_of(product.comparisons, pins)) continue;
      product.comparisons.push_back({is_less(source, node_.shape[axis]), product.position});
    }
    return product;
  }

  /// With symbols, a map may be meant for some sizes only: it is refused if it is right for none but the
  /// least.
  bool leaves(const Region& map, const Region& unique) const {
    Region right = map.only({}) - (map - unique).only({});
    if (model_.universe.symbols().empty()) return right.is_empty() && !map.is_empty();
    for (const Expr& symbol : as_variables(model_.universe.symbols()))
      right = right.where(is_less(1, symbol));
    return right.is_empty() && !map.is_within(unique);
  }

  /// What is not affine is beyond the sets, so it is tried on the elements in a corner of the tensor.
  bool is_seen_to_leave(const Term& map, const Term& unique) const {
    constexpr int64_t kCorner = 8;
    constexpr double kMostPoints = 1e6;
    if (tensor_.redundancy->products.size() > kMostTermsInUnion) return false;
    const bool is_affine = map.guards.empty() && unique.guards.empty();
    if (is_affine || map.summed.size() > node_.axes.size() || !model_.universe.symbols().empty())
      return false;
    const Names variables = joined(node_.axes, map.summed);
    const Region tried = map.region.within(as_variables(node_.axes), Exprs(node_.axes.size(), kCorner))
                             .within(as_variables(map.summed), node_.shape);
    const double points = count_points(tried, variables);
    if (points > kMostPoints) return false;

    const Expr stays = all_of({unique.region.condition(tried), all_of(unique.guards)});
    const ir::If test{all_of({all_of(map.guards), Expr::apply(ir::Op::Not, {stays})}),
                      {ir::Store{"found", {}, 1}}};
    model_.universe.spend_on_reading(static_cast<int64_t>(points) * test.condition.size());
    int64_t found = 0;
    ir::evaluate({.arrays = {{"found", ir::Type::Int64, {}, ir::Array::Role::Output}},
                  .body = tried.scan(variables, model_.universe.all(), {test})},
                 std::array<void*, 1>{&found});
    return found != 0;
  }

  Model& model_;
  const Tensor& tensor_;
  const Node& node_;
  std::map<std::string, std::string> no_aliases_;
  RuleReader reader_;
};

/// Fills in the copies, if the terms are affine and disjoint, and each element has one source.
bool take_as_copies(Node& node, const Terms& terms) {
  if (terms.size() > kMostPieces || !terms.front().guards.empty()) return false;
  Region nonzero = terms.front().region;
  std::vector<Copy> copies;
  for (const Term& term : std::span(terms).subspan(1)) {
    if (!term.guards.empty() || term.factors.size() > 1 || term.summed.size() > node.axes.size())
      return false;
    for (const Region& piece : term.region.pieces()) {
      Copy copy{.region = piece.only(node.axes), .coefficient = term.coefficient};
      for (const std::string& source : term.summed) {
        const auto formula = piece.only(joined(node.axes, {source})).formula_for(source);
        if (!formula) return false;
        copy.source.push_back(*formula);
      }
      if (!(nonzero & copy.region).is_empty()) return false;
      nonzero = nonzero | copy.region;
      copies.push_back(std::move(copy));
    }
  }
  node.unique = terms.front().region;
  node.nonzero = nonzero;
  node.copies = std::move(copies);
  return true;
}

}  // namespace

std::optional<std::string> add_input(Model& model, const Tensor& tensor, Node node) {
  node.axes = axes_for(model, tensor);
  node.nonzero = node.unique = model.box_of(node);
  Terms terms;
  if (tensor.unique) {
    InputReader reader(model, tensor, node);
    terms.push_back(reader.unique_term());
    if (tensor.redundancy) {
      for (const Product& product : tensor.redundancy->products) {
        terms.push_back(reader.redundant_term(product, terms.front()));
      }
    }
  }
  if (terms.empty() || (model.structure == Structure::Declared && take_as_copies(node, terms))) {
    model.add(std::move(node));
    return std::nullopt;
  }
  const bool is_dense = model.structure != Structure::Declared;
  Node expanded{.name = model.fresh_tensor_name(node.name + ".expanded"),
                .axes = node.axes,
                .shape = node.shape,
                .position = node.position,
                .is_pinned = is_dense,
                .is_opaque = is_dense,
                .terms = std::move(terms)};
  model.add(std::move(node));
  return model.add(std::move(expanded)).name;
}

std::optional<std::string> add_result(Model& model, const Tensor& tensor, Node node) {
  std::optional<std::string> alias;
  if (tensor.packing) {
    const auto reads_it = [&](const Tensor& other) { return tensors_read_by(other).contains(tensor.name); };
    if (std::ranges::any_of(model.program.tensors, reads_it)) {
      alias = model.fresh_tensor_name(node.name + ".whole");
      model.add({.name = *alias, .axes = node.axes, .shape = node.shape, .terms = node.terms});
    }
    const Node declared{
        .name = node.name, .axes = tensor.unique->variables, .shape = node.shape, .packing = node.packing};
    const Term stored = InputReader(model, tensor, declared).unique_term();
    if (!stored.guards.empty())
      model.program.refuse(tensor.unique->position, "the :U of a packed output must be affine");
    node.stored = stored.region.substitute(pairing(declared.axes, as_variables(node.axes)));
    for (Term& term : node.terms) term.region = term.region & node.stored;
  }
  model.add(std::move(node));
  return alias;
}

}  // namespace mlc::stur
