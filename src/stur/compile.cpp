#include "stur/compile.h"

#include <algorithm>

#include "loops/schedule/automatic.h"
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
/// Estimates are too rough to give up a structure for less.
constexpr double kLeastCyclesSaved = 2000;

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

/// A compilation, and what tells whether another would be better.
struct Candidate : Compilation {
  double cycles = 0;
  bool has_declared_structure = false;
  bool has_inferred_structure = false;
  /// Whether its structural zeros may keep an infinity or a NaN out of a result.
  bool needs_zeros = false;
};

bool may_not_be_finite(const Expr& part) {
  using enum ir::Op;
  const ir::Op op = part.op();
  return (op == Divide || op == Sqrt || op == Exp || op == Log) && contains(part.operands().back(), Load);
}

Candidate compile_rules(Model& model, const Names& scheduled) {
  const Options& options = model.options;
  read_rules(model);
  for (Node& node : model.nodes) {
    node.is_pinned |= has(scheduled, node.name);
    infer_structure(model, node);
  }
  const Plan preprocessing = plan_preprocessing(model, preprocessed_tensors(model.program, options.backend));
  // Another plan may have other unique elements than those that the user is told of.
  const Plan main = plan_main(model, options.only_computation && model.structure == Structure::Declared);

  Lowered lowered = lower(model, main, scheduled);
  Candidate candidate{
      {.main = std::move(lowered.loops), .warnings = model.warnings, .structure = model.structure},
      lowered.cycles};
  if (!preprocessing.outputs.empty()) candidate.preprocessing = lower(model, preprocessing, scheduled).loops;
  if (options.explain) candidate.explanation = explain(model, preprocessing, main);
  for (const Plan::Kept& kept : main.kept) {
    candidate.operations += count_operations(kept.nests, model.type);
    candidate.dense_operations += kept.node->dense_operations;
  }
  for (const std::string& name : main.inlined)
    candidate.dense_operations += model.node(name).dense_operations;
  bool is_finite = true;
  bool has_zeros = false;
  for (const Node& node : model.nodes) {
    is_finite &= node.update != ir::Update::Max;
    for (const Term& term : node.terms) is_finite &= !any_node(term.value(model.type), may_not_be_finite);
    if (node.stored.is_within(node.unique)) continue;
    (node.is_input ? candidate.has_declared_structure : candidate.has_inferred_structure) = true;
    has_zeros |= !node.stored.is_within(node.nonzero);
    if (options.backend == Backend::Jit && node.is_output && !node.nonzero.is_within(node.unique))
      candidate.is_redundant[node.name] = redundancy_test(model, node);
  }
  candidate.needs_zeros = has_zeros && !is_finite;
  return candidate;
}

/// Absent if the analysis passes its budget.
std::optional<Candidate> attempt(const Program& program, const Options& options, const Names& scheduled,
                                 Structure structure) {
  Universe universe(options.backend == Backend::Jit ? Names() : program.symbols,
                    typical_sizes(program, options.sizes),
                    structure == Structure::None ? kLastBudget : options.analysis_budget);
  Model model{program, options, universe, structure};
  std::optional<Candidate> candidate;
  if (!universe.completes([&] { candidate = compile_rules(model, scheduled); })) return std::nullopt;
  return candidate;
}

/// With the most structure that the budget allows.
Candidate first_candidate(const Program& program, const Options& options, const Names& scheduled) {
  if (auto candidate = attempt(program, options, scheduled, options.structure.value_or(Structure::Declared)))
    return std::move(*candidate);
  for (const Structure structure : {Structure::Bounds, Structure::None}) {
    auto candidate = attempt(program, options, scheduled, structure);
    if (!candidate) continue;
    candidate->warnings.push_back(concat(
        program.file_name, ": the analysis passed its budget, so the program runs with less structure"));
    return std::move(*candidate);
  }
  throw Failure(Cause::LimitExceeded, concat(program.file_name, " is too intricate to compile"));
}

/// Tries plans with less structure, and takes the loops of one that is clearly faster. What was inferred
/// stays true of the results.
void choose_plan(Candidate& best, const Program& program, const Options& options, const Names& scheduled) {
  const auto is_free = [](const Tensor& tensor) { return tensor.loop_order.empty(); };
  const bool may_change = options.backend == Backend::Jit && !options.structure && !best.needs_zeros &&
                          scheduled.empty() && std::ranges::all_of(program.tensors, is_free);
  best.dense_plan_operations = best.operations;
  // Gives whether there is still structure to do without.
  const auto try_plan = [&](Structure structure) {
    std::optional<Candidate> other = attempt(program, options, scheduled, structure);
    if (!other) return true;
    best.dense_plan_operations = other->operations;
    if (may_change && other->cycles + kLeastCyclesSaved < best.cycles) {
      best.main = std::move(other->main);
      best.preprocessing = std::move(other->preprocessing);
      std::tie(best.structure, best.operations, best.cycles) =
          std::tie(structure, other->operations, other->cycles);
    }
    return other->has_inferred_structure;
  };
  if (best.has_declared_structure ? try_plan(Structure::OfRules) : best.has_inferred_structure)
    try_plan(Structure::Bounds);
}

/// The user's steps, and then for the JIT the automatic schedule of the other tensors.
void schedule(Compilation& compilation, const Program& program, const Options& options,
              const std::vector<ir::Step>& steps, const Names& scheduled) {
  const Names preprocessed = preprocessed_tensors(program, options.backend);
  for (const ir::Step& step : steps) {
    const bool is_early = std::ranges::any_of(program.tensors, [&](const Tensor& tensor) {
      return tensor.is_preprocessed && tensor.name == step.tensor;
    });
    // One schedule serves a run and the source code, which computes more.
    if (is_early && !has(preprocessed, step.tensor)) continue;
    ir::Program& loops = is_early ? *compilation.preprocessing : compilation.main;
    loops = ir::apply_step(std::move(loops), step);
  }
  if (options.backend != Backend::Jit) return;
  ir::AutomaticOptions automatic{options.machine, {scheduled.begin(), scheduled.end()}};
  for (const Tensor& tensor : program.tensors) {
    if (!tensor.loop_order.empty()) automatic.kept_in_order.insert(tensor.name);
  }
  compilation.main = ir::schedule_automatically(std::move(compilation.main), automatic);
  if (auto& early = compilation.preprocessing)
    early = ir::schedule_automatically(std::move(*early), automatic);
}

}  // namespace

Compilation compile(const Program& program, const Options& options) {
  for (const std::string& symbol : program.symbols) {
    if (options.backend != Backend::Jit || options.sizes.contains(symbol)) continue;
    program.refuse(program.symbol_positions.at(symbol), concat("the symbol '", symbol, "' has no value"));
  }
  const std::vector<ir::Step> steps = ir::parse_schedule(options.schedule);
  const Names scheduled = scheduled_tensors(steps);
  Candidate best = first_candidate(program, options, scheduled);
  if (options.backend == Backend::Jit || options.explain) choose_plan(best, program, options, scheduled);
  if (options.explain) best.explanation += explain_total(best);
  schedule(best, program, options, steps, scheduled);
  return static_cast<Compilation&&>(best);
}

}  // namespace mlc::stur
