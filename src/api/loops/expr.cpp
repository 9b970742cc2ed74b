#include <algorithm>

#include "api/loops/internals.h"
#include "loops/ir/simplify.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::loops {

using detail::ExprState;
using detail::Internals;
using detail::valid;
using ir::Op;

namespace {

/// Whether every value that a literal integer can have is one of an Int32.
bool fits_int32(const ir::Expr& literal) {
  return ir::interval_of(literal, {}).is_within(INT32_MIN, INT32_MAX);
}

bool can_adapt(const ExprState& value, ir::Type type) {
  if (!value.is_literal || type == ir::Type::Bool) return false;
  if (is_real(value.expr.type()) || is_real(type)) return is_real(type);
  return type == ir::Type::Int64 || fits_int32(value.expr);
}

ir::Type common_type(const ExprState& left, const ExprState& right) {
  if (!left.is_literal && can_adapt(right, left.expr.type())) return left.expr.type();
  if (!right.is_literal && can_adapt(left, right.expr.type())) return right.expr.type();
  return std::max(left.expr.type(), right.expr.type());
}

/// Whether an operation's result of this type still owes it to C++ numbers alone, as `i * 0.5` does.
bool stays_literal(ir::Type type, const ExprState& left, const ExprState& right) {
  const auto is_neutral = [&](const ExprState& operand) {
    return operand.is_literal || (is_real(type) && !is_real(operand.expr.type()));
  };
  return type != ir::Type::Bool && is_neutral(left) && is_neutral(right);
}

/// Converts the numbers of a choice, rather than the one that was chosen.
ir::Expr converted(ir::Type type, const ir::Expr& value) {
  if (value.op() != Op::Select || value[1].op() != Op::Constant) return ir::Expr::cast(type, value);
  return ir::Expr::apply(Op::Select, {value[0], converted(type, value[1]), converted(type, value[2])});
}

/// Arithmetic counts conditions as 0 and 1.
ir::Type as_number(ir::Type type) { return type == ir::Type::Bool ? ir::Type::Int64 : type; }

/// `build` makes the expression from the operands, in their common type.
template <typename Build>
Expr combine(const Expr& left, const Expr& right, const Build& build) {
  return Internals::make<Expr>([&](ExprState& result) {
    const ExprState& first = valid(left);
    const ExprState& second = valid(right);
    result.uses = first.uses;
    result.uses.add(second.uses);
    build(first.expr, second.expr, common_type(first, second), result);
    result.is_literal = stays_literal(result.expr.type(), first, second);
  });
}

Expr binary(Op op, const Expr& left, const Expr& right) {
  return combine(
      left, right, [op](const ir::Expr& first, const ir::Expr& second, ir::Type type, ExprState& result) {
        result.expr =
            ir::Expr::apply(op, {converted(as_number(type), first), converted(as_number(type), second)});
      });
}

Expr logical(Op op, const Expr& left, const Expr& right) {
  return combine(left, right,
                 [op](const ir::Expr& first, const ir::Expr& second, ir::Type, ExprState& result) {
                   result.expr = ir::Expr::apply(op, {first, second});
                   if (!contains(second, Op::Load)) return;
                   // Only a Select keeps a load from happening.
                   const ir::Expr decided = ir::Expr::integer_constant(ir::Type::Bool, op == Op::Or ? 1 : 0);
                   result.expr = ir::Expr::apply(
                       Op::Select, {first, op == Op::Or ? decided : second, op == Op::Or ? second : decided});
                 });
}

Expr unary(Op op, const Expr& operand) {
  return Internals::make<Expr>([&](ExprState& result) {
    result = valid(operand);
    if (op >= Op::Sqrt && !is_real(result.expr.type())) {
      result.expr = converted(ir::Type::Float64, result.expr);
      result.is_literal = true;
    }
    if (op != Op::Not) result.expr = converted(as_number(result.expr.type()), result.expr);
    result.expr = ir::Expr::apply(op, {result.expr});
  });
}

Expr reduce(ir::Update update, const std::vector<Axis>& axes, const Expr& term) {
  return Internals::make<Expr>([&](ExprState& result) {
    result = valid(term);
    result.expr = converted(as_number(result.expr.type()), result.expr);
    std::vector<ir::Axis> ranges;
    for (const Axis& axis : axes) {
      const detail::AxisState& range = detail::valid_range(axis);
      if (std::ranges::count(ranges, range.axis.name, &ir::Axis::name) > 0) {
        throw Failure(Cause::InvalidProgram,
                      concat("a reduction has the axis '", range.axis.name, "' twice"));
      }
      ranges.push_back(range.axis);
      result.uses.add(range.uses);
    }
    if (!axes.empty())
      result.expr = ir::define_reduction(update, std::move(ranges), result.expr, result.uses);
  });
}

Expr variable_named(const std::string& name, bool is_symbol) {
  return Internals::make<Expr>([&](ExprState& result) {
    if (name.empty())
      throw Failure(Cause::InvalidProgram, is_symbol ? "a symbol has no name" : "an axis has no name");
    result.expr = ir::Expr::variable(name);
    if (is_symbol) result.uses.symbols = {name};
  });
}

std::shared_ptr<const ExprState> literal_state(ir::Expr constant) {
  auto state = std::make_shared<ExprState>();
  state->is_literal = constant.type() != ir::Type::Bool;
  state->expr = std::move(constant);
  return state;
}

}  // namespace

ir::Type detail::to_internal(Type type) {
  static_assert(to_public(ir::Type::Bool) == Type::Bool && to_public(ir::Type::Float64) == Type::Float64);
  if (type < Type::Bool || type > Type::Float64) {
    throw Failure(Cause::InvalidOption, concat(static_cast<int>(type), " is no Type"));
  }
  return static_cast<ir::Type>(type);
}

ir::Expr detail::to_position(const Expr& expr, std::string_view role, ir::Uses& uses) {
  const ExprState& state = valid(expr);
  if (!is_integer(state.expr.type())) {
    throw Failure(Cause::WrongType, concat(role, " must be an integer, but ", excerpt_of(state.expr), " is ",
                                           name_of(state.expr.type())));
  }
  uses.add(state.uses);
  return converted(ir::Type::Int64, state.expr);
}

std::optional<ir::Expr> detail::adapted_to(ir::Type type, const ExprState& value) {
  if (value.expr.type() != type && !can_adapt(value, type)) return std::nullopt;
  return converted(type, value.expr);
}

Expr detail::wrong_parameter_count(size_t parameters, size_t axes) {
  return Internals::make<Expr>([&](ExprState&) {
    throw Failure(Cause::WrongShape, concat("the tensor has rank ", axes, ", but its function takes ",
                                            parameters, parameters == 1 ? " index" : " indices"));
  });
}

void Expr::set_real(double value, Type type) {
  state_ = literal_state(ir::Expr::constant(detail::to_internal(type), value));
}

void Expr::set_integer(int64_t value, Type type) {
  state_ = literal_state(ir::Expr::integer_constant(detail::to_internal(type), value));
}

Type Expr::type() const { return detail::to_public(Internals::state_of(*this).expr.type()); }
Error Expr::error() const { return Internals::state_of(*this).error; }

std::string Expr::to_string() const {
  return detail::text_or_error([&] {
    const ExprState& state = valid(*this);
    return ir::to_string(ir::simplify(state.expr), reductions_written_out(state.uses));
  });
}

Expr operator+(const Expr& left, const Expr& right) { return binary(Op::Add, left, right); }
Expr operator-(const Expr& left, const Expr& right) { return binary(Op::Subtract, left, right); }
Expr operator*(const Expr& left, const Expr& right) { return binary(Op::Multiply, left, right); }
Expr operator/(const Expr& left, const Expr& right) { return binary(Op::Divide, left, right); }
Expr operator%(const Expr& left, const Expr& right) { return binary(Op::Modulo, left, right); }
Expr operator-(const Expr& value) { return unary(Op::Negate, value); }

Expr operator<(const Expr& left, const Expr& right) { return binary(Op::Less, left, right); }
Expr operator<=(const Expr& left, const Expr& right) { return binary(Op::LessOrEqual, left, right); }
Expr operator>(const Expr& left, const Expr& right) { return right < left; }
Expr operator>=(const Expr& left, const Expr& right) { return right <= left; }
Expr operator==(const Expr& left, const Expr& right) { return binary(Op::Equal, left, right); }
Expr operator!=(const Expr& left, const Expr& right) { return binary(Op::NotEqual, left, right); }
Expr operator&&(const Expr& left, const Expr& right) { return logical(Op::And, left, right); }
Expr operator||(const Expr& left, const Expr& right) { return logical(Op::Or, left, right); }
Expr operator!(const Expr& condition) { return unary(Op::Not, condition); }

Expr select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  return combine(
      then, otherwise, [&](const ir::Expr& first, const ir::Expr& second, ir::Type type, ExprState& result) {
        const ExprState& choice = valid(condition);
        result.uses.add(choice.uses);
        result.expr =
            ir::Expr::apply(Op::Select, {choice.expr, converted(type, first), converted(type, second)});
      });
}

Expr cast(Type type, const Expr& value) {
  return Internals::make<Expr>([&](ExprState& result) {
    result = valid(value);
    result.expr = converted(detail::to_internal(type), result.expr);
    result.is_literal = false;
  });
}

Expr min(const Expr& left, const Expr& right) { return binary(Op::Min, left, right); }
Expr max(const Expr& left, const Expr& right) { return binary(Op::Max, left, right); }
Expr relu(const Expr& value) { return unary(Op::Relu, value); }
Expr abs(const Expr& value) { return unary(Op::Abs, value); }
Expr sqrt(const Expr& value) { return unary(Op::Sqrt, value); }
Expr exp(const Expr& value) { return unary(Op::Exp, value); }
Expr log(const Expr& value) { return unary(Op::Log, value); }
Expr tanh(const Expr& value) { return unary(Op::Tanh, value); }
Expr sigmoid(const Expr& value) { return unary(Op::Sigmoid, value); }
Expr erf(const Expr& value) { return unary(Op::Erf, value); }
Expr gelu(const Expr& value) { return unary(Op::Gelu, value); }

Expr symbol(const std::string& name) { return variable_named(name, true); }

Axis::Axis(const std::string& name, const Expr& begin, const Expr& end) : Expr(variable_named(name, false)) {
  range_ = Internals::make_state<detail::AxisState>([&](detail::AxisState& range) {
    valid<Expr>(*this);
    const std::string role = concat("a bound of the axis '", name, "'");
    range.axis = {name, detail::to_position(begin, role, range.uses),
                  detail::to_position(end, role, range.uses)};
  });
}

Expr sum_over(const std::vector<Axis>& axes, const Expr& term) { return reduce(ir::Update::Add, axes, term); }
Expr max_over(const std::vector<Axis>& axes, const Expr& term) { return reduce(ir::Update::Max, axes, term); }

Expr min_over(const std::vector<Axis>& axes, const Expr& term) {
  // The lowest integer has no negative, but it has a complement.
  const auto mirrored = [](const Expr& value) { return value.type() >= Type::Float32 ? -value : -1 - value; };
  return mirrored(max_over(axes, mirrored(term)));
}

}  // namespace mlc::loops
