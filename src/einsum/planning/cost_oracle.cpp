// The searches for layouts and slices meet the same operation again and again under other labels, so answers
// are remembered by the operation with its axes fused.

#include "einsum/planning/cost_oracle.h"

#include "einsum/planning/node_operation.h"
#include "op/plan/planner.h"

namespace mlc {
namespace {

template <typename Compute>
double remembered(std::map<Operation, double>& answers, const Operation& op, const Compute& compute) {
  const auto [entry, is_new] = answers.try_emplace(fuse_axes(op));
  if (is_new) entry->second = compute(entry->first);
  return entry->second;
}

}  // namespace

CostOracle::CostOracle(const CompileOptions& options, const Machine& machine)
    : options_(options), machine_(machine) {
  machine_.threads = 1;
}

double CostOracle::guess(const Tree& tree, int node, const Region& region) {
  if (result_bytes(tree, node, options_.dtype) == 0) return 0;
  return remembered(guesses_, operation_at(tree, node, options_, region).op,
                    [&](const Operation& op) { return guess_cycles(op, machine_); });
}

double CostOracle::planned(const Tree& tree, int node, const Region& region) {
  if (result_bytes(tree, node, options_.dtype) == 0) return 0;
  return remembered(plans_, operation_at(tree, node, options_, region).op,
                    [&](const Operation& op) { return fitted_cycles(op, machine_); });
}

}  // namespace mlc
