#include "stur/brute_force/search.h"

#include <algorithm>
#include <utility>

namespace mlc::stur::brute_force {

using ir::Op;

Search::Search(const Program& program, const Product& product, const ir::Sizes& sizes, Scope scope,
               Pieces pieces)
    : program_(&program), position_(product.position), scope_(std::move(scope)), pieces_(pieces) {
  for (const Comparison& comparison : product.comparisons) {
    const bool is_folded = comparison.holds.op() == Op::Constant;
    Constraint nodes;
    const size_t left = append(is_folded ? 0 : comparison.holds[0], sizes, nodes);
    const size_t right = append(is_folded ? comparison.holds.integer() : comparison.holds[1], sizes, nodes);
    nodes.push_back({is_folded ? Op::NotEqual : comparison.holds.op(), left, right});
    constraints_.push_back(std::move(nodes));
  }
}

size_t Search::append(const ir::Expr& expr, const ir::Sizes& sizes, Constraint& nodes) const {
  const auto is_free = [&](const std::string& variable) { return mentions(expr, variable); };
  if (std::ranges::none_of(scope_.names, is_free)) {
    const int64_t value = value_of(expr, sizes);
    nodes.push_back({.values = {value, value}});
  } else if (expr.op() == Op::Variable) {
    const auto found = std::ranges::find(scope_.names, expr.name());
    nodes.push_back({Op::Variable, static_cast<size_t>(found - scope_.names.begin())});
  } else {
    const size_t left = append(expr[0], sizes, nodes);
    nodes.push_back({expr.op(), left, append(expr[1], sizes, nodes)});
  }
  return nodes.size() - 1;
}

void Search::start_in(Box given) {
  pending_ = scope_.bounds;
  for (size_t variable = 0; variable < given.size(); ++variable)
    pending_[variable] = pending_[variable] & given[variable];
  pending_count_ = std::ranges::any_of(pending_, &Interval::is_empty) ? 0 : 1;
}

bool Search::enclose(Box given, Work& work) {
  start_in(given);
  box_ = pending_;
  return std::exchange(pending_count_, 0) > 0 && narrow(work) != Holds::Nowhere;
}

bool Search::next(Work& work) {
  while (pending_count_ > 0) {
    --pending_count_;
    box_.assign(pending_.end() - std::ssize(scope_.bounds), pending_.end());
    pending_.resize(pending_.size() - scope_.bounds.size());
    const Holds holds = narrow(work);
    if (holds == Holds::Everywhere) return true;
    if (holds == Holds::Perhaps) halve();
  }
  return false;
}

Search::Holds Search::narrow_by(Constraint& nodes) {
  const std::span<Node> sides(nodes.data(), nodes.size() - 1);
  for (Node& node : sides) {
    if (node.op == Op::Variable) {
      node.values = box_[node.left];
    } else if (node.op != Op::Constant) {
      node.values = result_of(node.op, nodes[node.left].values, nodes[node.right].values);
    }
  }
  const Node& root = nodes.back();
  if (always_holds(root.op, nodes[root.left].values, nodes[root.right].values)) return Holds::Everywhere;
  doubts_equation_ = doubts_equation_ || root.op == Op::Equal;

  // Constants keep their values for the next call.
  const auto narrow_both = [&](const Node& node, const auto& narrower) {
    Interval left = nodes[node.left].values;
    Interval right = nodes[node.right].values;
    narrower(left, right);
    if (nodes[node.left].op != Op::Constant) nodes[node.left].values = left;
    if (nodes[node.right].op != Op::Constant) nodes[node.right].values = right;
    return !left.is_empty() && !right.is_empty();
  };
  bool may_hold =
      narrow_both(root, [&](Interval& left, Interval& right) { narrow_sides(root.op, left, right); });
  for (auto node = sides.rbegin(); node != sides.rend() && may_hold; ++node) {
    if (node->op == Op::Variable) {
      const Interval narrowed = box_[node->left] & node->values;
      if (std::exchange(box_[node->left], narrowed) != narrowed) has_shrunk_ = true;
      in_doubt_ |= uint64_t{1} << node->left;
      may_hold = !narrowed.is_empty();
    } else if (node->op != Op::Constant) {
      may_hold = narrow_both(*node, [&](Interval& left, Interval& right) {
        narrow_operands(node->op, node->values, left, right);
      });
    }
  }
  return may_hold ? Holds::Perhaps : Holds::Nowhere;
}

Search::Holds Search::narrow(Work& work) {
  constexpr double kStepsToStart = 4;
  work.charge(kStepsToStart);
  Holds holds = Holds::Perhaps;
  has_shrunk_ = true;
  // A bound passes through each variable at most once. Beyond that, halving is faster.
  for (size_t pass = 0; pass <= box_.size() + 1 && has_shrunk_; ++pass) {
    holds = Holds::Everywhere;
    has_shrunk_ = false;
    in_doubt_ = 0;
    doubts_equation_ = false;
    for (Constraint& constraint : constraints_) {
      work.charge(2.0 * static_cast<double>(constraint.size()));
      holds = std::min(holds, narrow_by(constraint));
      if (holds == Holds::Nowhere) return holds;
    }
  }
  return holds;
}

void Search::halve() {
  // An equation holds only in single points, which the narrowest variable reaches first.
  const int64_t sign = pieces_ == Pieces::Square && !doubts_equation_ ? -1 : 1;
  size_t chosen = box_.size();
  for (size_t variable = 0; variable < box_.size(); ++variable) {
    if ((in_doubt_ >> variable & 1) == 0 || box_[variable].is_point()) continue;
    if (chosen == box_.size() || sign * box_[variable].size() < sign * box_[chosen].size()) chosen = variable;
  }
  const auto push = [&] {
    pending_.insert(pending_.end(), box_.begin(), box_.end());
    ++pending_count_;
  };
  if (chosen == box_.size()) {
    if (has_shrunk_) return push();
    program_->refuse(position_, "the integers of this product exceed 2^60");
  }
  // Where only several comparisons together bound a variable, it is sought up to the limit of a symbol.
  constexpr Interval kPlausible = {0, int64_t{1} << 40};
  const bool is_open = box_[chosen].high == Interval::kInfinity;
  const Interval whole = is_open ? box_[chosen] & kPlausible : box_[chosen];
  if (whole.is_empty()) return;
  const int64_t middle = whole.low + whole.size() / 2;
  box_[chosen] = {middle, whole.high};
  push();
  box_[chosen] = {whole.low, middle - 1};
  if (!whole.is_point()) push();
}

std::vector<Search> searches_of_unique(const Program& program, const Tensor& tensor, const ir::Sizes& sizes) {
  if (!tensor.unique) return {};
  std::vector<Search> searches;
  for (const Product& part : tensor.unique->products) {
    Scope scope = {tensor.unique->variables, box_of(shape_of(tensor, sizes))};
    scope.add(part.summed);
    searches.emplace_back(program, part, sizes, std::move(scope));
  }
  return searches;
}

}  // namespace mlc::stur::brute_force
