#include "loops/schedule/random_values.h"

#include <algorithm>
#include <cmath>

#include "loops/affine/access.h"

namespace mlc::ir::random_programs {
namespace {

constexpr double kLargestOperand = 60;

/// A few units in the last place, which also covers the JIT's transcendentals.
double rounding_of(Type type) { return type == Type::Float32 ? 0x1p-20 : 0x1p-49; }

Value number(Type type, double value) { return {Expr::constant(type, value), {std::abs(value)}}; }

Value converted(const Value& value, Type type) {
  return {Expr::cast(type, value.expr), value.accuracy.rounded(type)};
}

Value inexact(Expr expr, double magnitude, double error) {
  const double rounding = rounding_of(expr.type()) * (magnitude + 1);
  return {std::move(expr), {magnitude, error + rounding}};
}

Expr at_least_one(const Expr& value) {
  return Expr::apply(Op::Abs, {value}) + Expr::constant(value.type(), 1);
}

}  // namespace

Accuracy Accuracy::rounded(Type type) const {
  if (!is_real(type) || (error == 0 && magnitude < 0x1p23)) return *this;
  return {magnitude, error + rounding_of(type) * magnitude};
}

Value clamped(const Value& value, double limit) {
  if (value.accuracy.magnitude <= limit) return value;
  const Type type = value.expr.type();
  if (is_integer(type)) return {value.expr % Expr::constant(type, limit), {limit}};
  return {max(min(value.expr, Expr::constant(type, limit)), Expr::constant(type, -limit)),
          {limit, value.accuracy.error}};
}

Value combined(Op op, const Value& left, const Value& right) {
  const Accuracy& first = left.accuracy;
  const Accuracy& second = right.accuracy;
  Accuracy result{first.magnitude + second.magnitude, first.error + second.error};
  if (op == Op::Min || op == Op::Max) result.magnitude = std::max(first.magnitude, second.magnitude);
  if (op == Op::Multiply) {
    result = {first.magnitude * second.magnitude,
              first.magnitude * second.error + second.magnitude * first.error};
  }
  return {Expr::apply(op, {left.expr, right.expr}), result.rounded(left.expr.type())};
}

Value ValueDrawer::value(Type type, int depth, bool must_be_exact) {
  if (depth == 0) return leaf(type, must_be_exact);
  must_be_exact |= is_integer(type);
  const auto operand = [&](int most) {
    return clamped(value(type, random_.below(most), must_be_exact), kLargestOperand);
  };
  const Value first = clamped(value(type, depth - 1, must_be_exact), kLargestOperand);
  switch (random_.below(10)) {
    case 0:
      return {Expr::apply(pick(random_, std::array{Op::Negate, Op::Abs, Op::Relu}), {first.expr}),
              first.accuracy};
    case 1: {
      const Value second = operand(depth);
      return {Expr::apply(Op::Select, {condition(depth - 1), first.expr, second.expr}),
              combined(Op::Max, first, second).accuracy};
    }
    case 2:
    case 3:
      if (is_integer(type) || !must_be_exact) return quotient(first, operand(depth));
      [[fallthrough]];
    case 4:
    case 5:
      if (!must_be_exact) return function(first);
      [[fallthrough]];
    default:
      return combined(
          pick(random_, std::array{Op::Add, Op::Add, Op::Subtract, Op::Multiply, Op::Min, Op::Max}), first,
          operand(depth));
  }
}

Value ValueDrawer::quotient(const Value& dividend, const Value& divisor) {
  const double magnitude = dividend.accuracy.magnitude;
  if (is_real(dividend.expr.type())) {
    return inexact(dividend.expr / at_least_one(divisor.expr), magnitude,
                   dividend.accuracy.error + magnitude * divisor.accuracy.error);
  }
  const Op op = random_.chance(0.5) ? Op::Divide : Op::Modulo;
  return {Expr::apply(op, {dividend.expr, divisor.expr}), {std::max(magnitude, divisor.accuracy.magnitude)}};
}

Value ValueDrawer::function(const Value& argument) {
  const Op op = pick(random_, std::array{Op::Sqrt, Op::Log, Op::Exp, Op::Tanh, Op::Sigmoid});
  // No slope exceeds 1 on these arguments.
  Expr operand = argument.expr;
  if (op == Op::Sqrt || op == Op::Log) operand = at_least_one(operand);
  if (op == Op::Exp) operand = Expr::apply(Op::Negate, {Expr::apply(Op::Abs, {operand})});
  return inexact(Expr::apply(op, {operand}), std::sqrt(argument.accuracy.magnitude + 1),
                 argument.accuracy.error);
}

Value ValueDrawer::crowded_value(Type type) {
  std::vector<Value> terms;
  for (int term = 0; term < 36; ++term) {
    terms.push_back(combined(Op::Add, clamped(leaf(type, true), 9), number(type, term)));
  }
  Value total = number(type, 0);
  for (const Value& term : terms) total = combined(Op::Add, total, term);
  for (const Value& term : terms) total = combined(Op::Subtract, combined(Op::Max, total, term), term);
  return total;
}

Expr ValueDrawer::condition(int depth) {
  if (depth > 0 && random_.chance(0.4)) {
    const Expr joint =
        Expr::apply(random_.chance(0.5) ? Op::And : Op::Or, {condition(depth - 1), condition(0)});
    return random_.chance(0.3) ? negation_of(joint) : joint;
  }
  if (random_.chance(0.2)) {
    // A strided set, and a run that is shorter than its stride.
    const Expr index = wandering_index();
    return either(is_equal(Expr::apply(Op::Modulo, {index, 2 + random_.below(4)}), 0), is_at_most(index, 1));
  }
  const Op op = pick(random_, std::array{Op::Less, Op::Less, Op::LessOrEqual, Op::Equal, Op::NotEqual});
  if (random_.chance(0.5)) return Expr::apply(op, {wandering_index(), wandering_index()});
  const Type type = pick(random_, kNumberTypes);
  return Expr::apply(op, {leaf(type, true).expr, leaf(type, true).expr});
}

Value ValueDrawer::leaf(Type type, bool must_be_exact) {
  std::vector<Source> usable = sources_;
  if (must_be_exact || is_integer(type)) {
    std::erase_if(usable, [](const Source& source) { return source.accuracy.error > 0; });
  }
  if (!usable.empty() && random_.chance(0.8)) {
    // Reading the latest tensor makes chains of producers.
    return converted(
        clamped(load(random_.chance(0.5) ? usable.back() : pick(random_, usable)), kLargestOperand), type);
  }
  if (axes_.empty() || random_.chance(0.5)) return number(type, random_.below(9) - 4);
  return converted({pick(random_, axes_).variable, {kLongestAxis}}, type);
}

Value ValueDrawer::load(const Source& source) {
  Expr guard = truth(true);
  std::vector<Expr> indices;
  for (const Expr& extent : source.array.shape) {
    // A few tries keep most loads off the diagonal.
    Expr choice = index(extent, guard);
    for (int tries = 0; tries < 3 && std::ranges::count(indices, choice) > 0; ++tries) {
      choice = index(extent, guard);
    }
    indices.push_back(choice);
  }
  const Type type = source.array.type;
  const Expr element = Expr::load(source.array.name, type, indices);
  return {Expr::apply(Op::Select, {guard, element, Expr::constant(type, 0)}), source.accuracy};
}

Expr ValueDrawer::wandering_index() {
  if (axes_.empty()) return random_.below(3);
  const Expr variable = pick(random_, axes_).variable;
  switch (random_.below(6)) {
    case 0:
      return variable + pick(random_, axes_).variable;
    case 1:
      return variable * 2 - 1;
    case 2:
      return variable / (2 + random_.below(2));
    default:
      return variable + (random_.below(5) - 2);
  }
}

Expr ValueDrawer::index(const Expr& extent, Expr& guard) {
  std::vector<Axis> fitting = axes_;
  std::erase_if(fitting, [&](const Axis& axis) { return axis.extent != extent; });
  if (!fitting.empty() && random_.chance(0.8)) {
    const Expr variable = pick(random_, fitting).variable;
    return random_.chance(0.9) ? variable : extent - 1 - variable;
  }
  Expr wandering = wandering_index();
  switch (random_.below(6)) {
    case 0:
      return is_gathering_ ? 0 : gathered_index(extent);
    case 1:
      return wandering % extent;
    case 2:
      return max(min(wandering, extent - 1), 0);
    case 3:
      return extent - 1;
    default:
      guard = both(guard, both(is_at_most(0, wandering), is_less(wandering, extent)));
      return wandering;
  }
}

Expr ValueDrawer::gathered_index(const Expr& extent) {
  is_gathering_ = true;
  const Expr index = leaf(Type::Int64, true).expr % extent;
  is_gathering_ = false;
  return index;
}

}  // namespace mlc::ir::random_programs
