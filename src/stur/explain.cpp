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

std::string against_dense(const Model& model, const OperationCounts& counts) {
  std::string text =
      concat(printed("%.15g", counts.structured), " against ", printed("%.15g", counts.dense), " dense");
  if (counts.structured > 0 && counts.dense > 1.05 * counts.structured) {
    text +=
        concat(", ", printed("%.4g", std::round(10 * counts.dense / counts.structured) / 10), " times fewer");
  }
  if (model.universe.symbols().empty()) return text;
  return concat(text, ", at ", join(model.universe.typical(), ", ", [](const auto& size) {
                  return concat(size.first, " = ", size.second);
                }));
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

std::string describe_steps(const Model& model, const Node& node, const Computation& computation) {
  std::string text;
  for (const Stage& stage : computation.stages) {
    for (const Nest& nest : stage.nests) {
      const std::string sum = nest.summed.empty() ? "" : concat(", summed over ", join(nest.summed, ", "));
      text += line("step", concat(ir::to_string(Expr::load(nest.array, model.type, nest.target)),
                                  " += ", ir::to_string(nest.value(model.type)), sum));
    }
  }
  return text + line("operations", against_dense(model, {count_operations(computation, model.type),
                                                         node.dense_operations}));
}

}  // namespace

OperationCounts count_operations(const Model& model, const Plan& plan) {
  OperationCounts counts;
  for (const Plan::Kept& kept : plan.kept) {
    counts.structured += count_operations(kept.computation, model.type);
    counts.dense += kept.node->dense_operations;
  }
  for (const std::string& name : plan.inlined) counts.dense += model.node(name).dense_operations;
  return counts;
}

std::string explain(const Model& model, const Plan& preprocessing, const Plan& main) {
  std::string text;
  for (const Node& node : model.nodes) {
    const Plan::Kept* kept = nullptr;
    for (const Plan* plan : {&preprocessing, &main}) {
      for (const Plan::Kept& other : plan->kept) kept = other.node == &node ? &other : kept;
    }
    std::string_view role = "not needed";
    if (has(main.inlined, node.name) || has(preprocessing.inlined, node.name)) role = "inlined";
    if (kept != nullptr) role = node.is_preprocessed ? "preprocessed" : node.is_output ? "output" : "kept";
    if (node.is_input) role = "input";
    text += concat(node.name, '(', join(node.axes, ", "), "): ", role, '\n', describe_structure(model, node));
    if (kept != nullptr) text += describe_steps(model, node, kept->computation);
  }
  return concat(text, "Operations: ", against_dense(model, count_operations(model, main)), '\n');
}

}  // namespace mlc::stur
