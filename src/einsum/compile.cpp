#include "einsum/compile.h"

#include <algorithm>

#include "einsum/constants.h"
#include "einsum/layout/passes.h"
#include "einsum/planning/plan_builder.h"
#include "einsum/planning/slicing.h"
#include "einsum/planning/workspace.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

void validate(const CompileOptions& options) {
  if (is_complex(options.dtype) &&
      (options.touches.first == Touch::Relu || options.touches.last == Touch::Relu)) {
    throw Failure(Cause::InvalidOption, concat("relu is not defined for ", name_of(options.dtype),
                                               ": complex numbers have no order"));
  }
  ensure(options.drafting == Drafting::None || (options.schedule.empty() && !options.memory_limit),
         "a draft is not steered");
  if (options.threads < 1) {
    throw Failure(Cause::InvalidOption, concat("the thread count must be at least 1, not ", options.threads));
  }
}

/// Most of a memory limit is left to the intermediates.
Machine machine_for(const CompileOptions& options) {
  Machine machine{options.target, options.profile, options.threads};
  const int64_t limit = options.memory_limit.value_or(kMaxSize);
  machine.most_buffer_bytes = std::min(machine.most_buffer_bytes, limit / 8);
  machine.most_partial_sum_bytes = std::min(machine.most_partial_sum_bytes, limit / 8);
  return machine;
}

Plan plan_within_memory_limit(Tree tree, const CompileOptions& options, Machine machine, CostOracle& costs) {
  const int64_t limit = options.memory_limit.value_or(kMaxSize);
  const int64_t budget = limit - machine.most_buffer_bytes - machine.most_partial_sum_bytes;
  std::vector<Region> regions = options.optimize ? slice_for_cache(tree, costs) : unsliced_regions(tree);
  const auto room_beside_intermediates = [&] {
    return budget - lay_out_workspace(tree, regions, options.dtype, 1).bytes;
  };
  int64_t left_over = room_beside_intermediates();
  if (left_over < 0) {
    // Slices of a sum cannot be added up in a narrow output.
    if (is_narrow_type(options.dtype)) tree = with_copy_of_result(std::move(tree));
    regions = slice_for_memory(tree, budget, costs);
    left_over = room_beside_intermediates();
  }
  machine.most_panel_bytes = std::min(machine.most_panel_bytes, left_over / 2);

  // Threads give way last, since the slices must not depend on them.
  for (;; machine.threads /= 2) {
    Plan plan = build_plan(tree, regions, options, machine);
    if (plan.workspace_bytes <= limit) return plan;
    if (machine.threads > 1) continue;
    throw Failure(Cause::OutOfMemory, concat("not enough memory: no slicing was found that fits",
                                             options.schedule.empty() ? "" : " with this schedule",
                                             "; the job needs ", plan.workspace_bytes, " bytes (",
                                             format_bytes(static_cast<double>(plan.workspace_bytes)),
                                             ") of working memory, and the limit is ", limit, " bytes"));
  }
}

}  // namespace

Plan compile(const Tree& written, const CompileOptions& options, std::vector<PassRecord>* passes,
             InputPairs* products) {
  validate(options);
  const Machine machine = machine_for(options);
  CostOracle costs(options, machine);

  Tree tree;
  const auto after = [&](const char* pass, Tree result) {
    tree = std::move(result);
    if (passes != nullptr) passes->push_back({pass, to_string(tree)});
  };
  after("as written", written);
  after("order contractions",
        order_contractions(mark_constants(tree, options), options.path, rates_of(machine, options.dtype)));
  if (products != nullptr) *products = input_pairs_of(tree);
  if (options.optimize) {
    after("drop permutations", drop_permutations(tree));
    after("reorder dimensions", reorder_dimensions(tree, costs));
    // After reordering, so that a copy is weighed against the layouts that will really be there.
    after("insert permutations", insert_permutations(tree, costs));
    after("swap operands", swap_operands(tree));
    if (is_narrow_type(options.dtype)) after("round apart", round_apart(tree, options));
  }
  return plan_within_memory_limit(settle_constants(std::move(tree), options), options, machine, costs);
}

}  // namespace mlc
