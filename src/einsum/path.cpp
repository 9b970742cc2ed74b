#include "einsum/path.h"

#include <algorithm>
#include <functional>

#include "einsum/limits.h"
#include "einsum/pairwise.h"
#include "einsum/search/search.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

Order search_order(const Network& network, Path::Search search) {
  if (search == Path::Search::Greedy) return greedy_order(network);
  if (search != Path::Search::Optimal) return automatic_order(network);
  if (network.operands.size() > kMaxOptimalOperands) {
    throw Failure(Cause::LimitExceeded,
                  concat("the optimal path search takes at most ", kMaxOptimalOperands, " operands, not ",
                         network.operands.size(), "; use the path 'auto'"));
  }
  return optimal_order(network);
}

int multiply_all(PairwiseBuilder& builder, const std::vector<int>& tensors, Path::Search search) {
  if (tensors.size() == 1) return tensors.front();
  if (tensors.size() == 2) return builder.multiply(tensors, {{0, 1}});
  return builder.multiply(tensors, search_order(builder.network_of(tensors), search));
}

/// Hands out the steps of a given path to the operations that need them.
class GivenPath {
 public:
  explicit GivenPath(const std::vector<std::vector<int>>& steps) : steps_(steps) {}

  int follow(PairwiseBuilder& builder, std::vector<int> tensors) {
    while (tensors.size() > 1) {
      if (next_ == steps_.size()) {
        throw Failure(Cause::InvalidOption,
                      concat("the path ends with ", tensors.size(), " operands left; it must leave one"));
      }
      const std::vector<int> taken = take_step(tensors);
      tensors.push_back(multiply_all(builder, taken, Path::Search::Auto));
    }
    return tensors.front();
  }

  /// Checks the steps that no operation took against `operands` that are left. Like the (0) that NumPy gives
  /// for a lone operand, they may say what needs no saying.
  void finish(size_t operands) {
    std::vector<int> tensors(operands);
    while (next_ < steps_.size()) {
      take_step(tensors);
      tensors.push_back(0);
    }
  }

 private:
  /// Removes from `tensors` those that the next step names, and gives them.
  std::vector<int> take_step(std::vector<int>& tensors) {
    std::vector<int> places = steps_[next_];
    if (places.empty()) fail("names no operand");
    std::vector<int> taken;
    for (const int place : places) {
      if (place < 0 || place >= std::ssize(tensors)) {
        fail(concat("names operand ", place, ", but ",
                    tensors.size() == 1 ? "only operand 0 is left"
                                        : concat("those left are 0 to ", tensors.size() - 1)));
      }
      taken.push_back(tensors[place]);
    }
    std::ranges::sort(places, std::greater());
    if (const auto twice = std::ranges::adjacent_find(places); twice != places.end()) {
      fail(concat("names operand ", *twice, " twice"));
    }
    for (const int place : places) tensors.erase(tensors.begin() + place);
    ++next_;
    return taken;
  }

  [[noreturn]] void fail(const std::string& fault) const {
    throw Failure(Cause::InvalidOption,
                  concat("step ", next_ + 1, " of the path, (", join(steps_[next_], ","), "), ", fault));
  }

  const std::vector<std::vector<int>>& steps_;
  size_t next_ = 0;
};

/// How many operands the steps of a path still have to work on when all wide operations have had theirs.
size_t operands_left_for_path(const Tree& tree, const Path& path) {
  const auto is_wide = [](const Tree::Node& node) { return node.operands.size() > 2; };
  if (path.steps.empty() || std::ranges::any_of(tree.nodes, is_wide)) return 1;
  if (tree.nodes.size() > tree.root().operands.size() + 1) {
    throw Failure(Cause::InvalidOption,
                  "a path is given, but the tree's nesting already fixes the order: no operation has more "
                  "than two operands");
  }
  return tree.root().operands.size();
}

}  // namespace

Tree order_contractions(const Tree& tree, const Path& path, const Rates& rates) {
  const bool is_given = path.search == Path::Search::Given;
  Tree ordered = {.labels = tree.labels};
  PairwiseBuilder builder(ordered, rates);
  GivenPath given(path.steps);
  std::vector<int> new_index;
  for (Tree::Node node : tree.nodes) {
    for (int& operand : node.operands) operand = new_index[operand];
    if (node.operands.size() < 2) {
      new_index.push_back(static_cast<int>(ordered.nodes.size()));
      ordered.nodes.push_back(std::move(node));
      continue;
    }
    const std::vector<int> tensors = builder.begin(node.operands, node.labels);
    new_index.push_back(is_given && tensors.size() > 2 ? given.follow(builder, tensors)
                                                       : multiply_all(builder, tensors, path.search));
  }
  if (is_given) given.finish(operands_left_for_path(tree, path));
  return ordered;
}

std::vector<std::pair<int, int>> input_pairs_of(const Tree& ordered) {
  std::vector<std::pair<int, int>> pairs;
  std::vector<int> input_below;
  for (const Tree::Node& node : ordered.nodes) {
    input_below.push_back(node.is_leaf() ? node.input : input_below[node.operands.front()]);
    if (node.operands.size() == 2) pairs.emplace_back(input_below.back(), input_below[node.operands.back()]);
  }
  return pairs;
}

}  // namespace mlc
