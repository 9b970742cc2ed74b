#include "stur/explain.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "loops/ir/print.h"
#include "stur/structure/symmetry.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

std::string printed(const char* format, double number) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), format, number);
  return text.data();
}

std::string against_dense(double structured, double dense) {
  std::string text = concat(printed("%.15g", structured), " against ", printed("%.15g", dense), " dense");
  if (structured == 0 || dense <= 1.05 * structured) return text;
  return concat(text, ", ", printed("%.4g", std::round(10 * dense / structured) / 10), " times fewer");
}

std::string line(std::string label, const std::string& text) {
  label.resize(12, ' ');
  return concat("  ", label, text, '\n');
}

std::string describe_structure(const Model& model, const Node& node) {
  const bool is_dense = model.box_of(node).is_within(node.nonzero);
  std::string text = line("non-zero", is_dense                  ? "all"
                                      : node.nonzero.is_empty() ? "none"
                                                                : node.nonzero.describe(node.axes));
  if (node.nonzero.is_within(node.unique)) return text;
  text += line("unique", node.unique.describe(node.axes));
  for (const Group& group : node.groups) {
    text += line(group.sign == 1 ? "symmetric" : "skew", concat("in ", join(axes_of(node, group), ", ")));
  }
  for (const Copy& copy : node.copies) {
    const Term term{.coefficient = copy.coefficient,
                    .factors = {Expr::load(node.name, model.type, copy.source)}};
    text += line("redundant",
                 concat(ir::to_string(term.value(model.type)), " on ", copy.region.describe(node.axes)));
  }
  return text;
}

/// Empty unless the plan keeps the tensor.
std::string describe_steps(const Model& model, const Node& node, const Plan& plan) {
  std::string text;
  double operations = 0;
  for (const Plan::Kept& kept : plan.kept) {
    if (kept.node != &node && kept.node->owner != node.name) continue;
    for (const Nest& nest : kept.nests) {
      const bool adds = nest.update == ir::Update::Add;
      const std::string over = concat(adds ? ", summed over " : ", over ", join(nest.summed, ", "));
      text += line("step", concat(ir::to_string(Expr::load(nest.array, model.type, nest.target)),
                                  adds ? " += " : " max= ", ir::to_string(nest.value(model.type)),
                                  nest.summed.empty() ? "" : over));
    }
    operations += count_operations(kept.nests, model.type);
    if (kept.node == &node)
      return text + line("operations", against_dense(operations, node.dense_operations));
  }
  return "";
}

}  // namespace

std::string explain(const Model& model, const Plan& preprocessing, const Plan& main) {
  std::string text;
  for (const Node& node : model.nodes) {
    if (!node.owner.empty()) continue;
    std::string steps = describe_steps(model, node, main);
    if (steps.empty()) steps = describe_steps(model, node, preprocessing);
    std::string_view role = "not needed";
    if (has(main.inlined, node.name) || has(preprocessing.inlined, node.name)) role = "inlined";
    if (!steps.empty()) role = node.is_preprocessed ? "preprocessed" : node.is_output ? "output" : "kept";
    if (node.is_input) role = "input";
    text += concat(node.name, '(', join(node.axes, ", "), "): ", role, '\n', describe_structure(model, node),
                   steps);
  }
  if (model.universe.symbols().empty()) return text;
  const auto size = [](const auto& each) { return concat(each.first, " = ", each.second); };
  return concat(text, "Counts are at ", join(model.universe.typical(), ", ", size), '\n');
}

std::string explain_total(const Compilation& compilation) {
  return concat(compilation.structure == Structure::OfRules ? "The inputs are expanded.\n" : "",
                compilation.structure == Structure::Bounds ? "The dense plan runs.\n" : "",
                "Operations: ", against_dense(compilation.operations, compilation.dense_plan_operations),
                '\n');
}

}  // namespace mlc::stur
