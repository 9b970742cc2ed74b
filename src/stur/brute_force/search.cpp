#include "stur/brute_force/search.h"

#include <algorithm>
#include <utility>

namespace mlc::stur::brute_force {

using ir::Op;

Search::Search(const Program& program, const Product& product, const ir::Sizes& sizes, Scope scope,
               Pieces pieces)
    : program_(&program), position_(product.position), scope_(std::move(scope)), pieces_(pieces) {
  for (const auto& [holds, position] : product.comparisons) {
    const bool is_folded = holds.op() == Op::Constant;
    constraints_.push_back({is_folded ? Op::NotEqual : holds.op()});
    append(is_folded ? holds.integer() : holds[1] - holds[0], sizes, constraints_.back().gap);
  }
}

size_t Search::append(const ir::Expr& expr, const ir::Sizes& sizes, std::vector<Node>& nodes) const {
  const auto is_free = [&](const std::string& variable) { return mentions(expr, variable); };
  if (std::ranges::none_of(scope_.names, is_free)) {
    nodes.push_back({.constant = value_of(expr, sizes)});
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

/// Finds the values of each node from those of its operands, and then works back from those that are allowed.
Search::Holds Search::narrow_by(Constraint& constraint) {
  std::vector<Node>& nodes = constraint.gap;
  for (Node& node : nodes) {
    if (node.op == Op::Constant) {
      node.values = {node.constant, node.constant};
    } else if (node.op == Op::Variable) {
      node.values = box_[node.left];
    } else {
      node.values = result_of(node.op, nodes[node.left].values, nodes[node.right].values);
    }
  }
  const Interval gaps = nodes.back().values;
  const Interval allowed = gaps_that_meet(constraint.relation, gaps);
  if (constraint.relation == Op::NotEqual ? !gaps.has_zero() : allowed == gaps) return Holds::Everywhere;
  doubts_equation_ = doubts_equation_ || constraint.relation == Op::Equal;

  nodes.back().values = allowed;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (node->op == Op::Variable) node->values = node->values & box_[node->left];
    if (node->values.is_empty()) return Holds::Nowhere;
    if (node->op == Op::Variable) {
      if (std::exchange(box_[node->left], node->values) != node->values) has_shrunk_ = true;
      in_doubt_ |= uint64_t{1} << node->left;
    } else if (node->op != Op::Constant) {
      narrow_operands(node->op, node->values, nodes[node->left].values, nodes[node->right].values);
    }
  }
  return Holds::Perhaps;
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
      work.charge(2.0 * static_cast<double>(constraint.gap.size()));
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
