#include "binding/layout.h"

#include <algorithm>
#include <cstdlib>

#include "einsum/layout/labels.h"

namespace mlc::python {
namespace {

/// NumPy loops over no more, so beyond this there is no layout to match.
constexpr size_t kMostLabelsToSort = 64;

/// For each operand, how far it moves along each label.
using Steps = std::vector<Strides>;

Steps steps_of(const Tree& tree, const std::vector<Form>& inputs) {
  Steps steps(inputs.size(), Strides(tree.labels.size()));
  for (const Tree::Node& node : tree.nodes) {
    for (size_t axis = 0; node.is_leaf() && axis < node.labels.size(); ++axis) {
      if (tree.extent(node.labels[axis]) > 1)
        steps[node.input][node.labels[axis]] += inputs[node.input].strides[axis];
    }
  }
  return steps;
}

/// Whether all operands that move along both labels move less along the first. Empty if there are none.
std::optional<bool> is_nearer(Label one, Label other, const Steps& steps) {
  std::optional<bool> verdict;
  for (const Strides& step : steps) {
    if (step[one] == 0 || step[other] == 0) continue;
    if (std::abs(step[one]) >= std::abs(step[other])) return false;
    verdict = true;
  }
  return verdict;
}

/// All labels, innermost first. They start with the summed ones and then the result's in row-major order.
/// Each in turn moves inward past those that it is nearer than, until one objects.
Labels order_of_operands(const Tree& tree, const Steps& steps) {
  Labels summed;
  for (Label label = 0; label < std::ssize(tree.labels); ++label) {
    if (!contains(tree.root().labels, label)) summed.push_back(label);
  }
  std::ranges::stable_sort(summed, {}, [&](Label label) { return tree.labels[label].name; });
  Labels order(summed.rbegin(), summed.rend());
  order.insert(order.end(), tree.root().labels.rbegin(), tree.root().labels.rend());

  for (auto moving = order.begin(); moving != order.end(); ++moving) {
    auto place = moving;
    for (auto inner = moving; inner != order.begin();) {
      const std::optional<bool> passes = is_nearer(*moving, *--inner, steps);
      if (passes == false) break;
      if (passes == true) place = inner;
    }
    std::rotate(place, moving, moving + 1);
  }
  return order;
}

int place_of(Label label, const Labels& labels) {
  return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
}

}  // namespace

Strides result_strides(const Tree& tree, const std::vector<Form>& inputs, Order order) {
  const Labels& axes = tree.root().labels;
  Labels innermost_first = order == Order::ColumnMajor ? axes : Labels(axes.rbegin(), axes.rend());
  if (order == Order::Keep && axes.size() > 1 && tree.labels.size() <= kMostLabelsToSort)
    innermost_first = among(order_of_operands(tree, steps_of(tree, inputs)), axes);
  Strides strides(axes.size());
  int64_t stride = 1;
  for (const Label label : innermost_first) {
    strides[place_of(label, axes)] = stride;
    stride *= std::max<int64_t>(tree.extent(label), 1);
  }
  return strides;
}

std::optional<std::vector<int>> axes_of_view(const Tree& tree) {
  if (std::ranges::count_if(tree.nodes, &Tree::Node::is_leaf) != 1) return std::nullopt;
  std::vector<int> targets;
  for (const Label label : tree.nodes.front().labels) {
    if (!contains(tree.root().labels, label)) return std::nullopt;
    targets.push_back(place_of(label, tree.root().labels));
  }
  return targets;
}

}  // namespace mlc::python
