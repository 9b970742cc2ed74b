#include "reference/formula.h"

#include <algorithm>
#include <string>

#include "support/failure.h"
#include "support/text.h"

namespace mlc::reference {
namespace {

/// The extents of those labels of a term that are not of extent 1.
using LabelExtents = std::map<std::string, int64_t>;
using Scope = std::map<std::string, Variable>;

/// One name for each axis of a tensor. The axes of an ellipsis are numbered from the right.
std::vector<std::string> axis_names(const Expression::Term& term, size_t rank) {
  std::vector<std::string> names;
  for (const std::string& label : term.labels) {
    if (label != Expression::kEllipsis) {
      names.push_back(label);
      continue;
    }
    for (size_t count = rank + 1; count > term.labels.size(); --count) {
      names.push_back(concat(label, count - term.labels.size()));
    }
  }
  ensure(names.size() == rank, "a tensor has one axis for each label");
  return names;
}

LabelExtents extents_of_tensor(const Expression::Term& term, const Shape& shape) {
  const std::vector<std::string> names = axis_names(term, shape.size());
  LabelExtents extents;
  for (size_t axis = 0; axis < names.size(); ++axis) {
    if (shape[axis] != 1) extents[names[axis]] = shape[axis];
  }
  return extents;
}

LabelExtents extents_of_result(const Expression::Term& term, const std::vector<LabelExtents>& earlier) {
  LabelExtents extents;
  for (const int operand : term.operands) {
    for (const auto& [name, extent] : earlier[operand]) {
      const std::string_view label = name.starts_with(Expression::kEllipsis) ? Expression::kEllipsis : name;
      if (std::ranges::count(term.labels, label) > 0) extents[name] = extent;
    }
  }
  return extents;
}

std::vector<LabelExtents> extents_of_terms(const Expression& expression, const Evaluation& evaluation) {
  std::vector<LabelExtents> extents;
  auto input = evaluation.inputs.begin();
  for (const Expression::Term& term : expression.terms) {
    extents.push_back(term.is_input() ? extents_of_tensor(term, input++->shape)
                                      : extents_of_result(term, extents));
  }
  return extents;
}

/// From the result down: an operand's label means what it does in the result, or else is a new variable to
/// sum.
std::vector<Scope> scopes_of_terms(const Expression& expression,
                                   const std::vector<LabelExtents>& term_extents, Extents& variable_extents) {
  const auto variable_for = [&](Scope& scope, const std::string& name, int64_t extent) {
    const auto [entry, is_new] = scope.try_emplace(name, static_cast<Variable>(variable_extents.size()));
    if (is_new) variable_extents.push_back(extent);
    ensure(variable_extents[entry->second] == extent, "the sizes of a label agree");
    return entry->second;
  };
  std::vector<Scope> scopes(expression.terms.size());
  for (const auto& [name, extent] : term_extents.back()) variable_for(scopes.back(), name, extent);
  for (size_t term = scopes.size(); term-- > 0;) {
    Scope inside = scopes[term];
    for (const int operand : expression.terms[term].operands) {
      for (const auto& [name, extent] : term_extents[operand])
        scopes[operand][name] = variable_for(inside, name, extent);
    }
  }
  return scopes;
}

/// The strides of a repeated label add up, which walks the diagonal.
Layout layout_of(const Expression::Term& term, const Scope& scope, const TensorView& view) {
  const std::vector<std::string> names = axis_names(term, view.shape.size());
  const Strides strides = view.actual_strides();
  Layout layout;
  for (size_t axis = 0; axis < names.size(); ++axis) {
    if (view.shape[axis] != 1) layout[scope.at(names[axis])] += strides[axis];
  }
  return layout;
}

}  // namespace

Formula resolve_labels(const Expression& expression, const Evaluation& evaluation) {
  ensure(std::ssize(evaluation.inputs) == expression.input_count(), "there is an input for each operand");
  const std::vector<LabelExtents> extents = extents_of_terms(expression, evaluation);
  ensure(extents.back() == extents_of_tensor(expression.terms.back(), evaluation.output.shape),
         "the output has the shape of the result");
  Formula formula;
  const std::vector<Scope> scopes = scopes_of_terms(expression, extents, formula.extents);
  auto input = evaluation.inputs.begin();
  for (size_t index = 0; index < scopes.size(); ++index) {
    const Expression::Term& term = expression.terms[index];
    Variables variables;
    for (const auto& entry : scopes[index]) variables.push_back(entry.second);
    std::ranges::sort(variables);
    formula.terms.push_back({term.operands, std::move(variables)});
    if (term.is_input()) formula.input_layouts.push_back(layout_of(term, scopes[index], *input++));
  }
  formula.output_layout = layout_of(expression.terms.back(), scopes.back(), evaluation.output);
  return formula;
}

}  // namespace mlc::reference
