#include "einsum/path.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "einsum/bind.h"
#include "einsum/limits.h"
#include "einsum/ordered_tree.h"
#include "einsum/random_expressions.h"
#include "einsum/refusal.h"
#include "einsum/search/cost.h"
#include "einsum/search/search.h"
#include "profiles.h"
#include "support/text.h"

namespace mlc {
namespace {

Rates some_rates() {
  return rates_of({Target::Avx512, profile_with({32 << 10, 1 << 20, 0})}, DType::Float32);
}

Tree ordered_by(const Tree& tree, const Path& path) { return order_contractions(tree, path, some_rates()); }

using Steps = std::vector<std::vector<int>>;

Tree tree_of(std::string_view text, const Shape& dims) {
  const Expression expression = parse_expression(text);
  return bind_shapes(expression, shapes_from_dims(expression, dims), false);
}

std::string searched(std::string_view text, const Shape& dims) {
  return to_string(ordered_by(tree_of(text, dims), {}));
}

/// The ordered tree, or the message that refuses the path.
std::string following(std::string_view text, const Shape& dims, const Steps& steps) {
  try {
    return to_string(ordered_by(tree_of(text, dims), {Path::Search::Given, steps}));
  } catch (const Failure& failure) {
    return failure.what();
  }
}

/// A flat operation to a scalar, in which `labels_of` gives each operand's labels.
template <typename LabelsOf>
Tree flat_tree(int operands, int64_t extent, const LabelsOf& labels_of) {
  std::vector<std::string> tensors;
  std::vector<Shape> shapes;
  for (int operand = 0; operand < operands; ++operand) {
    const std::vector<int> labels = labels_of(operand);
    tensors.push_back(concat("[", join(labels, ","), "]"));
    shapes.emplace_back(labels.size(), extent);
  }
  return bind_shapes(parse_expression(concat(join(tensors, ","), "->[]")), shapes, false);
}

Tree ring(int operands) {
  return flat_tree(operands, 3, [&](int operand) { return std::vector{operand, (operand + 1) % operands}; });
}

/// Each operand shares a label with each other one, so any order has vast intermediates.
Tree clique(int operands) {
  return flat_tree(operands, 2, [&](int operand) {
    std::vector<int> labels;
    for (int other = 0; other < operands; ++other) {
      if (other != operand) labels.push_back(std::min(operand, other) * operands + std::max(operand, other));
    }
    return labels;
  });
}

/// Labels have two or three holders, the result counting as one.
Network random_network(int operands, uint64_t seed) {
  Random random(seed);
  Network network = {.operands = std::vector<Legs>(operands), .rates = some_rates()};
  for (int label = 0; label < 3 * operands / 2; ++label) {
    const int holders = random.chance(0.2) ? 3 : 2;
    network.labels.push_back({static_cast<double>(2 + random.below(60)), holders});
    int operand = random.below(operands);
    for (int left = random.chance(0.15) ? holders - 1 : holders; left > 0; --left) {
      network.operands[operand].push_back({label, 1});
      operand = (operand + 1 + random.below((operands - 1) / 2)) % operands;
    }
  }
  return network;
}

/// Tries every pair at every step: order number `choice` is read as digits that pick the pairs.
double seconds_by_brute_force(const Network& network) {
  int order_count = 1;
  for (int left = 2; left <= network.operand_count(); ++left) order_count *= left * (left - 1);
  double best = std::numeric_limits<double>::infinity();
  for (int choice = 0; choice < order_count; ++choice) {
    std::vector<int> remaining(network.operands.size());
    std::iota(remaining.begin(), remaining.end(), 0);
    auto take = [&remaining, digits = std::ptrdiff_t{choice}]() mutable {
      const auto place = remaining.begin() + digits % std::ssize(remaining);
      const int tensor = *place;
      digits /= std::ssize(remaining);
      remaining.erase(place);
      return tensor;
    };
    Order order;
    for (int product = network.operand_count(); remaining.size() > 1; ++product) {
      const int left = take();
      order.emplace_back(left, take());
      remaining.push_back(product);
    }
    best = std::min(best, cost_of(network, order).seconds);
  }
  return best;
}

TEST_CASE("a given path takes operands out of the list and appends their product") {
  const Shape dims = {2, 3, 4, 5};
  CHECK(following("ab,bc,cd->ad", dims, {{1, 2}, {0, 1}}) == "[a,b],[[b,c],[c,d]->[b,d]]->[a,d]");
  CHECK(following("ab,bc,cd->ad", dims, {{1, 0}, {0, 1}}) == "[c,d],[[b,c],[a,b]->[c,a]]->[a,d]");
  CHECK(following("ab,bc,cd->ad", dims, {{0}, {0, 1}, {0, 1}, {0}}) == "[a,b],[[b,c],[c,d]->[b,d]]->[a,d]");
  CHECK(following("ab,bc->ac", {2, 3, 4}, {{0, 1}}) == "[a,b],[b,c]->[a,c]");
  CHECK(following("ab->b", {2, 3}, {{0}}) == "[a,b]->[b]");
}

TEST_CASE("a step of many operands is searched, and keeps what others still need") {
  CHECK(following("ab,bc,cd,bd->a", {2, 90, 90, 90}, {{0, 1, 2}, {0, 1}}) ==
        "[b,d],[[a,b],[[b,c],[c,d]->[b,d]]->[a,b,d]]->[a]");
}

TEST_CASE("in a nested tree a path orders the operations of more than two operands") {
  CHECK(following("[[0],[0],[0]->[0]],[0]->[]", {2}, {{0, 2}, {1, 0}}) ==
        "[[[0],[0]->[0]],[0]->[0]],[0]->[]");
  CHECK(following("[[0],[0]->[0]],[0]->[]", {2}, {{0, 1}, {0, 1}}) ==
        "a path is given, but the tree's nesting already fixes the order: no operation has more than two "
        "operands");
}

TEST_CASE("a path that does not fit is refused") {
  CHECK(following("a,a,a", {2}, {{0, 1}}) == "the path ends with 2 operands left; it must leave one");
  CHECK(following("a,a,a", {2}, {{0, 1}, {0, 2}}) ==
        "step 2 of the path, (0,2), names operand 2, but those left are 0 to 1");
  CHECK(following("a,a,a", {2}, {{-1, 0}}) ==
        "step 1 of the path, (-1,0), names operand -1, but those left are 0 to 2");
  CHECK(following("a,a,a", {2}, {{1, 1}}) == "step 1 of the path, (1,1), names operand 1 twice");
  CHECK(following("a,a,a", {2}, {{}}) == "step 1 of the path, (), names no operand");
  CHECK(following("a,a", {2}, {{0, 1}, {0, 1}}) ==
        "step 2 of the path, (0,1), names operand 1, but only operand 0 is left");
}

TEST_CASE("labels of one operand are summed first, unless their extent is 1") {
  CHECK(searched("iik,kjr->j", {2, 3, 4, 5}) == "[[i,i,k]->[k]],[[k,j,r]->[k,j]]->[j]");
  CHECK(searched("ik,kjr->j", {0, 3, 4, 1}) == "[[i,k]->[k]],[k,j,r]->[j]");
}

TEST_CASE("the search keeps intermediates small") {
  CHECK(searched("ab,bc,c->a", {500, 500, 500}) == "[a,b],[[b,c],[c]->[b]]->[a]");
  CHECK(searched("a,ab,bc->c", {500, 500, 500}) == "[[a],[a,b]->[b]],[b,c]->[c]");
}

TEST_CASE("the search spends arithmetic to spare a pass through memory") {
  // Applying the small matrices one by one takes fewer multiplications.
  CHECK(searched("nab,ac,bd->ncd", {3, 3, 3, 3, 1'000'000}) == "[n,a,b],[[a,c],[b,d]->[a,c,b,d]]->[n,c,d]");
}

TEST_CASE("the exact search finds what brute force finds") {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Network network = random_network(5, seed);
    CHECK(cost_of(network, optimal_order(network)).seconds / seconds_by_brute_force(network) ==
          doctest::Approx(1));
  }
}

TEST_CASE("annealing comes close to the exact search") {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Network network = random_network(10, seed);
    Random random(seed);
    const Order annealed = annealed_order(network, greedy_order(network), 300, random);
    CHECK(cost_of(network, annealed).seconds <= 1.1 * cost_of(network, optimal_order(network)).seconds);
  }
}

TEST_CASE("the automatic search repeats, and beats the greedy one") {
  const Network network = random_network(24, 3);
  const Order order = automatic_order(network);
  CHECK(order == automatic_order(network));
  CHECK(cost_of(network, order).seconds < cost_of(network, greedy_order(network)).seconds);
}

TEST_CASE("thousands of operands are ordered, however they are connected") {
  const Tree sharing_one_label = flat_tree(2000, 3, [](int /*operand*/) { return std::vector{0}; });
  const Tree disconnected = flat_tree(2000, 3, [](int operand) { return std::vector{operand / 2}; });
  for (const Tree& tree : {ring(2000), sharing_one_label, disconnected}) {
    const Tree ordered = ordered_by(tree, {});
    CHECK(broken_promise(tree, ordered).empty());
    CHECK(std::ranges::all_of(ordered.nodes, [](const Tree::Node& node) { return node.labels.size() <= 2; }));
  }
}

TEST_CASE("orders past the limits are refused") {
  const auto cause = [](const Tree& tree, Path::Search search) {
    return refusal_of([&] { ordered_by(tree, {search}); }).cause;
  };
  CHECK(cause(ring(kMaxOptimalOperands + 1), Path::Search::Optimal) == Cause::LimitExceeded);
  CHECK(cause(clique(18), Path::Search::Greedy) == Cause::LimitExceeded);
  CHECK(cause(clique(40), Path::Search::Auto) == Cause::LimitExceeded);
}

TEST_CASE("every search keeps its promises on random expressions") {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const RandomBounds bounds = {.max_operands = 10};
    const RandomExpression random =
        seed % 2 == 0 ? random_tree(seed, bounds) : random_numpy_form(seed, bounds);
    const std::string description = random.describe();
    INFO(description.c_str());
    const Tree tree = bind_shapes(parse_expression(random.text), random.shapes, false);
    for (const Path::Search search : {Path::Search::Auto, Path::Search::Greedy, Path::Search::Optimal}) {
      CHECK(broken_promise(tree, ordered_by(tree, {search})) == std::string());
    }
  }
}

}  // namespace
}  // namespace mlc
