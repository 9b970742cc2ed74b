#include "stur/sets/count.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "stur/program.h"

namespace mlc::stur {
namespace {

/// Counts the stores that loops run, without running those loops on which no bound depends.
class PassCounter {
 public:
  PassCounter(const ir::Body& body, Universe& universe, int64_t effort)
      : universe_(universe), values_(universe.typical()) {
    Exprs controls;
    ir::visit(body, [&](const ir::Stmt& stmt) {
      if (const auto* loop = stmt.as<ir::For>()) controls.insert(controls.end(), {loop->begin, loop->end});
      if (const auto* branch = stmt.as<ir::If>()) controls.push_back(branch->condition);
    });
    for (const std::string& name : names_in(controls)) {
      if (!values_.contains(name)) controlling_.insert(name);
    }
    passes_ = count(body, static_cast<double>(effort), static_cast<int>(controlling_.size()));
    universe_.spend_on_reading(unpaid_nodes_);
  }

  double passes() const { return passes_; }
  bool is_exact() const { return is_exact_; }

 private:
  int64_t evaluate(const Expr& expr) {
    constexpr int64_t kNodesPerPayment = 10'000;
    unpaid_nodes_ += expr.size() + 1;
    if (unpaid_nodes_ > kNodesPerPayment) universe_.spend_on_reading(std::exchange(unpaid_nodes_, 0));
    return value_at(expr, values_);
  }

  double count(const ir::Body& body, double effort, int depth) {
    double passes = 0;
    for (const ir::Stmt& stmt : body) {
      if (const auto* loop = stmt.as<ir::For>()) {
        passes += count_loop(*loop, effort, depth);
      } else if (const auto* branch = stmt.as<ir::If>()) {
        passes += evaluate(branch->condition) != 0 ? count(branch->body, effort, depth) : 0;
      } else {
        passes += 1;
      }
    }
    return passes;
  }

  double count_loop(const ir::For& loop, double effort, int depth) {
    const int64_t begin = evaluate(loop.begin);
    const auto extent = static_cast<double>(evaluate(loop.end) - begin);
    if (extent <= 0) return 0;
    if (!controlling_.contains(loop.variable)) return extent * count(loop.body, effort, depth);

    // Loops further in are seldom longer, so each may have an equal share of the effort, and a little more.
    const double samples = std::min(extent, std::ceil(1.5 * std::pow(effort, 1.0 / std::max(depth, 1))));
    is_exact_ &= samples == extent;
    double passes = 0;
    for (int64_t sample = 0; sample < static_cast<int64_t>(samples); ++sample) {
      const double middle = (static_cast<double>(sample) + 0.5) * extent / samples;
      values_[loop.variable] = begin + static_cast<int64_t>(middle);
      passes += count(loop.body, effort / samples, depth - 1);
    }
    return passes * extent / samples;
  }

  Universe& universe_;
  int64_t unpaid_nodes_ = 0;
  ir::Sizes values_;
  std::set<std::string> controlling_;
  double passes_ = 0;
  bool is_exact_ = true;
};

PassCounter counter_for(const Region& region, const Names& variables, const Exprs& guards, int64_t effort) {
  ir::Body body = {ir::Store{}};
  if (!guards.empty()) body = {ir::If{all_of(guards), body}};
  body = region.only(variables).scan_roughly(variables, body);
  return {tighten_bounds(std::move(body)), region.universe(), effort};
}

ir::Stmt tightened(ir::For loop) {
  const auto* branch = loop.body.size() == 1 ? loop.body.front().as<ir::If>() : nullptr;
  if (branch == nullptr) return loop;
  Exprs outside;
  Exprs inside;
  for (const Expr& condition : conjuncts_of(branch->condition)) {
    if (!ir::mentions(condition, loop.variable)) {
      outside.push_back(condition);
    } else if (const auto limits = solve_for(loop.variable, condition)) {
      if (limits->begin) loop.begin = ir::max(loop.begin, *limits->begin);
      if (limits->end) loop.end = ir::min(loop.end, *limits->end);
    } else {
      inside.push_back(condition);
    }
  }
  loop.body = inside.empty() ? ir::Body(branch->body) : ir::Body{ir::If{all_of(inside), branch->body}};
  if (outside.empty()) return loop;
  return ir::If{all_of(outside), {std::move(loop)}};
}

}  // namespace

int64_t value_at(const Expr& expr, const ir::Sizes& values) {
  using enum ir::Op;
  const auto operand = [&](size_t index) { return value_at(expr[index], values); };
  switch (expr.op()) {
    case Constant:
      return expr.integer();
    case Variable:
      return values.at(expr.name());
    case Select:
      return operand(operand(0) != 0 ? 1 : 2);
    case And:
      return operand(0) != 0 && operand(1) != 0;
    case Or:
      return operand(0) != 0 || operand(1) != 0;
    case Not:
      return operand(0) == 0;
    case Negate:
      return -operand(0);
    default:
      return apply_to_integers(expr.op(), operand(0), operand(1));
  }
}

double count_points(const Region& region, const Names& variables, const Exprs& guards, int64_t effort) {
  return std::round(counter_for(region, variables, guards, effort).passes());
}

bool holds_throughout(const Expr& guard, const Region& region) {
  const Names variables = names_in({guard});
  const PassCounter guarded = counter_for(region, variables, {guard}, kCloseCount);
  const PassCounter all = counter_for(region, variables, {}, kCloseCount);
  return guarded.is_exact() && all.is_exact() && all.passes() < 0x1p50 && guarded.passes() == all.passes();
}

ir::Body tighten_bounds(ir::Body body) {
  for (ir::Stmt& stmt : body) {
    if (ir::Body* inner = ir::body_of(stmt)) *inner = tighten_bounds(std::move(*inner));
    if (auto* loop = stmt.as<ir::For>()) stmt = tightened(std::move(*loop));
    auto* branch = stmt.as<ir::If>();
    if (branch == nullptr || branch->body.size() != 1) continue;
    if (const auto* nested = branch->body.front().as<ir::If>()) {
      stmt = ir::If{all_of({branch->condition, nested->condition}), nested->body};
    }
  }
  return body;
}

}  // namespace mlc::stur
