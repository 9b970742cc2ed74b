#include "einsum/planning/steering.h"

#include "einsum/layout/labels.h"
#include "support/text.h"

namespace mlc {
namespace {

bool is_contraction(const Tree& tree, const Step& step) {
  const Tree::Node& node = tree.nodes[step.node];
  return node.operands.size() == 2 && !without(tree.nodes[node.operands.front()].labels, node.labels).empty();
}

size_t unnumbered_step(const Tree& tree, std::span<const Step> steps) {
  const auto contracts = [&](const Step& step) { return is_contraction(tree, step); };
  if (steps.size() == 1) return 0;
  if (std::ranges::count_if(steps, contracts) == 1) {
    return static_cast<size_t>(std::ranges::find_if(steps, contracts) - steps.begin());
  }
  throw Failure(Cause::IllegalSchedule,
                concat("the plan has ", steps.size(),
                       " steps, so a line of the schedule starts with the number of one, "
                       "as in '1: threads(1)'"));
}

}  // namespace

UserNames names_of_step(const Tree& tree, std::span<const Step> steps, size_t step) {
  const auto name_of = [&](int node) {
    if (tree.nodes[node].is_leaf()) return concat("in", tree.nodes[node].input);
    if (&tree.nodes[node] == &tree.root()) return std::string("out");
    // Backwards, since a result is mostly used soon.
    size_t producer = step;
    while (producer > 0 && steps[producer].node != node) --producer;
    return concat('t', producer + 1);
  };
  const int node = steps[step].node;
  UserNames names;
  names.tensors[kC] = name_of(node);
  std::ranges::transform(tree.nodes[node].operands, names.tensors.begin(), name_of);
  const Labels& labels = steps[step].labels;
  for (const Label label : labels) {
    // A name that is free again after a sum may meet the label of extent 1 that had it first.
    const auto hides = [&](Label other) {
      return tree.extent(other) > tree.extent(label) && tree.labels[other].name == tree.labels[label].name;
    };
    names.axes.push_back(concat(tree.labels[label].name, std::ranges::any_of(labels, hides) ? "_1" : ""));
  }
  return names;
}

std::vector<Directives> directives_for_steps(std::string_view schedule, const Tree& tree,
                                             std::span<const Step> steps) {
  std::vector<Directives> by_step(steps.size());
  for (const auto& [number, directives] : parse_directives(schedule)) {
    // An empty result takes no step, whatever the schedule says.
    if (steps.empty()) break;
    if (number > std::ssize(steps)) {
      throw Failure(Cause::IllegalSchedule,
                    concat("the schedule names step ", number, ", but the plan has only ", steps.size()));
    }
    Directives& own = by_step[number == kUnnumberedStep ? unnumbered_step(tree, steps) : number - 1];
    own.insert(own.end(), directives.begin(), directives.end());
  }
  return by_step;
}

}  // namespace mlc
