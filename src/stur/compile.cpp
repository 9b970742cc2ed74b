#include "stur/compile.h"

#include <algorithm>

#include "loops/schedule/step.h"
#include "stur/explain.h"
#include "stur/lower/lower.h"
#include "stur/sets/count.h"
#include "stur/structure/infer.h"
#include "stur/structure/rules.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// Without structure there is far less to analyse, but also no further way out.
constexpr int64_t kLastBudget = 200'000'000;

/// For a symbol without a value: one in an extent is taken to be large, and a position or a width to be
/// small.
ir::Sizes typical_sizes(const Program& program, ir::Sizes sizes) {
  for (const Tensor& tensor : program.tensors) {
    for (const std::string& symbol : names_in(tensor.shape)) sizes.emplace(symbol, 256);
  }
  for (const std::string& symbol : program.symbols) sizes.emplace(symbol, 4);
  return sizes;
}

Names scheduled_tensors(const std::vector<ir::Step>& steps) {
  Names tensors;
  for (const ir::Step& step : steps) {
    tensors.push_back(step.tensor);
    if (const auto* place = std::get_if<ir::ComputeAt>(&step.action)) tensors.push_back(place->consumer);
  }
  return tensors;
}

/// The caller of source code may have its own use for a tensor that no output needs.
Names preprocessed_tensors(const Program& program, Backend backend) {
  const std::vector<const Tensor*> needed = needed_tensors(program);
  Names names;
  for (const Tensor& tensor : program.tensors) {
    const bool is_wanted = backend != Backend::Jit || std::ranges::count(needed, &tensor) > 0;
    if (tensor.is_preprocessed && is_wanted) names.push_back(tensor.name);
  }
  return names;
}

ElementTest redundancy_test(const Model& model, const Node& node) {
  const Expr condition = (node.nonzero - node.unique).condition(model.box_of(node));
  return [condition, axes = node.axes](std::span<const int64_t> indices) {
    ir::Sizes values;
    for (size_t axis = 0; axis < axes.size(); ++axis) values[axes[axis]] = indices[axis];
    return value_at(condition, values) != 0;
  };
}

Compilation compile_rules(Model& model, const Options& options, const Names& scheduled) {
  read_rules(model);
  for (Node& node : model.nodes) node.is_pinned |= has(scheduled, node.name);
  infer_structure(model);
  const Plan preprocessing = plan_preprocessing(model, preprocessed_tensors(model.program, options.backend));
  const Plan main = plan_main(model, options.only_computation);

  Compilation compilation{.main = lower(model, main, options, scheduled), .warnings = model.warnings};
  if (!preprocessing.outputs.empty())
    compilation.preprocessing = lower(model, preprocessing, options, scheduled);
  if (options.explain) compilation.explanation = explain(model, preprocessing, main);
  const OperationCounts counts = count_operations(model, main);
  compilation.operations = counts.structured;
  compilation.dense_operations = counts.dense;
  for (const Node& node : model.nodes) {
    if (options.backend != Backend::Jit || !node.is_output || node.nonzero.is_within(node.unique)) continue;
    compilation.is_redundant[node.name] = redundancy_test(model, node);
  }
  return compilation;
}

/// Absent if the analysis passes its budget.
std::optional<Compilation> attempt(const Program& program, const Options& options, const Names& scheduled,
                                   bool uses_structure) {
  const bool has_sizes = options.backend == Backend::Jit;
  Universe universe(has_sizes ? Names() : program.symbols, typical_sizes(program, options.sizes),
                    uses_structure ? options.analysis_budget : kLastBudget);
  Model model{program, universe, options.type, has_sizes ? options.sizes : ir::Sizes(), uses_structure};
  Compilation compilation;
  if (!universe.completes([&] { compilation = compile_rules(model, options, scheduled); }))
    return std::nullopt;
  return compilation;
}

}  // namespace

Compilation compile(const Program& program, const Options& options) {
  for (const std::string& symbol : program.symbols) {
    if (options.backend != Backend::Jit || options.sizes.contains(symbol)) continue;
    program.refuse(program.symbol_positions.at(symbol), concat("the symbol '", symbol, "' has no value"));
  }
  const std::vector<ir::Step> steps = ir::parse_schedule(options.schedule);
  const Names scheduled = scheduled_tensors(steps);
  std::optional<Compilation> compilation = attempt(program, options, scheduled, true);
  if (!compilation) {
    compilation = attempt(program, options, scheduled, false);
    if (!compilation)
      throw Failure(Cause::LimitExceeded, concat(program.file_name, " is too intricate to compile"));
    compilation->warnings.push_back(concat(
        program.file_name, ": the analysis passed its budget, so the program runs with less structure"));
  }
  const Names preprocessed = preprocessed_tensors(program, options.backend);
  for (const ir::Step& step : steps) {
    const bool is_early = std::ranges::any_of(program.tensors, [&](const Tensor& tensor) {
      return tensor.is_preprocessed && tensor.name == step.tensor;
    });
    // One schedule serves a run and the source code, which computes more.
    if (is_early && !has(preprocessed, step.tensor)) continue;
    ir::Program& loops = is_early ? *compilation->preprocessing : compilation->main;
    loops = ir::apply_step(std::move(loops), step);
  }
  return std::move(*compilation);
}

}  // namespace mlc::stur
