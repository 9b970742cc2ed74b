#include "stur/parse/extents.h"

#include <algorithm>
#include <set>

#include "stur/parse/bounds.h"
#include "stur/parse/variables.h"
#include "stur/sets/algebra.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// No name in a program has it.
constexpr char kMarkOfUnknown = '?';

bool is_unknown(const Expr& extent) { return extent.name().find(kMarkOfUnknown) != std::string::npos; }

/// Whether the axes are a square's, unless something says otherwise.
bool are_twins(const Tensor& tensor, size_t first, size_t second) {
  const size_t rank = tensor.shape.size();
  if (tensor.packing && tensor.packing->is_named && first == rank - 2 && second == rank - 1) return true;
  if (!tensor.redundancy) return false;
  const Exprs variables = as_variables(tensor.redundancy->variables);
  const auto swaps = [&](const Comparison& each) {
    return each.holds == is_equal(variables[rank + first], variables[second]) ||
           each.holds == is_equal(variables[second], variables[rank + first]);
  };
  return std::ranges::any_of(tensor.redundancy->products, [&](const Product& product) {
    return std::ranges::any_of(product.comparisons, swaps);
  });
}

class ExtentSolver {
 public:
  explicit ExtentSolver(Program& program) : program_(program) {}

  void solve() {
    for (const Tensor& tensor : program_.tensors) {
      if (tensor.definition) follow_rule(tensor);
    }
    for (const Tensor& tensor : program_.tensors) {
      for (size_t first = 0; first < tensor.shape.size(); ++first) {
        for (size_t second = 0; second < tensor.shape.size(); ++second) {
          if (are_twins(tensor, first, second)) tie(tensor.shape[first], tensor.shape[second]);
        }
      }
    }
    name_unknowns();
    for (Tensor& tensor : program_.tensors) {
      for (Expr& extent : tensor.shape) extent = resolved(extent);
      if (!tensor.packing) continue;
      for (Expr& index : tensor.packing->indices) index = resolved(index);
      for (Expr& extent : tensor.packing->shape) extent = resolved(extent);
    }
  }

 private:
  /// What gives a variable its end.
  enum class Evidence : uint8_t { Axes, AxesOrComparisons };

  void follow_rule(const Tensor& tensor) {
    const Rule& rule = *tensor.definition;
    const Ends ends = ends_in(rule.products, Evidence::Axes);
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
      const std::string& variable = rule.variables[axis];
      if (ends.contains(variable)) {
        tie(tensor.shape[axis], ends.at(variable));
      } else if (is_unknown(tensor.shape[axis])) {
        const Ends derived = ends_in(rule.products, Evidence::AxesOrComparisons);
        if (!derived.contains(variable)) {
          program_.refuse(rule.position, "the extent of '", tensor.name, "' along '", variable,
                          "' cannot be inferred; add a factor such as (", variable,
                          " < N), with N under 'symbols:', or declare ", tensor.name, ":D");
        }
        solutions_[tensor.shape[axis].name()] = derived.at(variable);
      }
    }
  }

  /// Of the variables from outside the sum, which reaches as far as its longest product.
  Ends ends_in(const std::vector<Product>& sum, Evidence evidence) {
    Ends ends;
    for (const Product& product : sum) combine(ends, ir::Op::Max, ends_in(product, evidence), evidence);
    return ends;
  }

  Ends ends_in(const Product& product, Evidence evidence) {
    Ends ends;
    for (const Factor& factor : product.factors) {
      if (const auto* call = std::get_if<Call>(&factor.value)) {
        Ends inner = ends_in(call->argument, evidence);
        combine(inner, ir::Op::Min, ends_in(call->second, evidence), evidence);
        combine(ends, ir::Op::Min, leave_scope(inner, call->searched, call->range, evidence), evidence);
      }
      const auto* access = std::get_if<Access>(&factor.value);
      for (size_t axis = 0; access != nullptr && axis < access->indices.size(); ++axis) {
        if (program_.symbol_positions.contains(access->indices[axis])) continue;
        combine(ends, ir::Op::Min, {{access->indices[axis], program_.tensor(access->tensor).shape[axis]}},
                evidence);
      }
    }
    return leave_scope(ends, product.summed, product.comparisons, evidence);
  }

  Ends leave_scope(Ends ends, const Names& own, const std::vector<Comparison>& comparisons,
                   Evidence evidence) const {
    if (evidence == Evidence::AxesOrComparisons)
      add_ends(except(names_compared(comparisons), program_.symbols), comparisons, ends);
    for (const std::string& variable : own) ends.erase(variable);
    return ends;
  }

  void combine(Ends& ends, ir::Op choice, const Ends& more, Evidence evidence) {
    for (const auto& [variable, end] : more) {
      Expr& kept = ends.emplace(variable, end).first->second;
      if (evidence == Evidence::Axes) tie(end, kept);
      // Each choice only once, or the extents would double in length with each rule of a chain.
      const Exprs all = operands_of(choice, Expr::apply(choice, {resolved(kept), resolved(end)}));
      const std::set<Expr> distinct(all.begin(), all.end());
      kept = joined_by(choice, {distinct.begin(), distinct.end()});
    }
  }

  /// Makes them equal, if one is still unknown.
  void tie(const Expr& first, const Expr& second) {
    Expr unknown = resolved(first);
    Expr value = resolved(second);
    if (!is_unknown(unknown)) std::swap(unknown, value);
    if (is_unknown(unknown) && !mentions(value, unknown.name())) solutions_[unknown.name()] = value;
  }

  Expr resolved(const Expr& extent) {
    ir::Substitution solved;
    for (const std::string& name : names_in({extent})) {
      const auto found = solutions_.find(name);
      if (found != solutions_.end()) solved[name] = found->second = resolved(found->second);
    }
    return substitute(extent, solved);
  }

  /// The extent along n is N, or N2 if that is taken.
  void name_unknowns() {
    std::set<std::string> taken = names_in_use();
    for (const Tensor& tensor : program_.tensors) {
      for (const Expr& extent : tensor.shape) {
        const Expr unknown = resolved(extent);
        if (!is_unknown(unknown)) continue;
        std::string stem = extent.name().substr(0, extent.name().find(kMarkOfUnknown));
        for (char& letter : stem)
          letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
        std::string symbol = stem;
        for (int number = 2; !taken.insert(symbol).second; ++number) symbol = concat(stem, number);
        solutions_[unknown.name()] = Expr::variable(symbol);
        program_.symbols.push_back(symbol);
        program_.symbol_positions[symbol] = tensor.position;
        program_.implied_symbols[symbol] = tensor.name;
      }
    }
  }

  std::set<std::string> names_in_use() const {
    std::set<std::string> names(program_.symbols.begin(), program_.symbols.end());
    const auto add = [&](const Names& more) { names.insert(more.begin(), more.end()); };
    for (const Tensor& tensor : program_.tensors) {
      names.insert(tensor.name);
      if (tensor.packing) add(tensor.packing->variables);
      for (const auto* rule : {&tensor.definition, &tensor.unique, &tensor.redundancy}) {
        if (*rule) add(variables_of(program_, **rule));
      }
    }
    return names;
  }

  Program& program_;
  /// The values of unknowns, which may hold others.
  ir::Substitution solutions_;
};

}  // namespace

Expr unknown_extent(const std::string& tensor, size_t axis, const std::string& index) {
  return Expr::variable(concat(index, kMarkOfUnknown, tensor, kMarkOfUnknown, axis));
}

void infer_extents(Program& program) { ExtentSolver(program).solve(); }

}  // namespace mlc::stur
