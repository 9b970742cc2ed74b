#include "loops/ir/expr.h"

#include <array>
#include <bit>
#include <tuple>

#include "loops/ir/print.h"
#include "loops/ir/scalar.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

size_t mix_hash(size_t hash, size_t more) { return (std::rotl(hash, 23) ^ more) * 0x9e3779b97f4a7c15; }

bool is_defined_on(Op op, Type type) {
  if (op == Op::Select) return true;
  if (op == Op::And || op == Op::Or || op == Op::Not) return type == Type::Bool;
  if (op == Op::Modulo) return is_integer(type);
  return op >= Op::Sqrt ? is_real(type) : type != Type::Bool;
}

void check_operand_types(Op op, const std::vector<Expr>& operands) {
  const bool is_select = op == Op::Select;
  const size_t count = is_select ? 3 : op >= Op::Not ? 1 : 2;
  ensure(op >= Op::Select && operands.size() == count, "an operation has its number of operands");
  const Type type = operands.back().type();
  if (is_defined_on(op, type) && operands[is_select ? 1 : 0].type() == type &&
      (!is_select || operands[0].type() == Type::Bool)) {
    return;
  }
  const auto describe = [](const Expr& operand) {
    return concat(excerpt_of(operand), " (", name_of(operand.type()), ")");
  };
  throw Failure(Cause::WrongType,
                concat("'", name_of(op), "' cannot take ", join(operands, " and ", describe)));
}

bool equals_number(const Expr& expr, int value) {
  if (expr.op() != Op::Constant) return false;
  return is_real(expr.type()) ? expr.real() == value : expr.integer() == value;
}

/// The operand that an operation comes down to, if there is one. Adding 0 to a real changes -0, and
/// multiplying one by 0 keeps NaN, so these stay.
const Expr* deciding_operand(Op op, const std::vector<Expr>& operands) {
  const Expr& left = operands.front();
  const Expr& right = operands.back();
  const bool is_exact = !is_real(right.type());
  const auto other_of = [&](int neutral) {
    if (equals_number(left, neutral)) return &right;
    return equals_number(right, neutral) ? &left : nullptr;
  };
  const auto either = [&](int absorbing) {
    if (equals_number(left, absorbing)) return &left;
    return equals_number(right, absorbing) ? &right : nullptr;
  };
  switch (op) {
    case Op::Select:
      if (left.op() == Op::Constant) return &operands[left.integer() != 0 ? 1 : 2];
      return operands[1] == right ? &right : nullptr;
    case Op::Add:
      return is_exact ? other_of(0) : nullptr;
    case Op::Subtract:
      return is_exact && equals_number(right, 0) ? &left : nullptr;
    case Op::Multiply:
      return is_exact && either(0) ? either(0) : other_of(1);
    case Op::Divide:
      return equals_number(right, 1) ? &left : nullptr;
    case Op::Min:
    case Op::Max:
      return left == right ? &left : nullptr;
    case Op::And:
      return either(0) ? either(0) : other_of(1);
    case Op::Or:
      return either(1) ? either(1) : other_of(0);
    case Op::Not:
    case Op::Negate:
      return left.op() == op ? &left[0] : nullptr;
    case Op::Abs:
    case Op::Relu:
      return left.op() == op ? &left : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace

std::string_view name_of(Type type) {
  constexpr std::array<std::string_view, 5> kNames = {"bool", "int32", "int64", "float32", "float64"};
  return kNames[static_cast<size_t>(type)];
}

std::string_view name_of(Op op) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"constant", "variable", "load", "cast", "select", "+",    "-",       "*",   "/",   "%",
       "min",      "max",      "<",    "<=",   "==",     "!=",   "&&",      "||",  "!",   "-",
       "abs",      "relu",     "sqrt", "exp",  "log",    "tanh", "sigmoid", "erf", "gelu"});
  static_assert(kNames.size() == static_cast<size_t>(Op::Gelu) + 1);
  return kNames[static_cast<size_t>(op)];
}

Expr::Expr(int64_t value) : Expr(Node{.integer = value}) {}

Expr::Expr(Node node) {
  node.hash = mix_hash(static_cast<size_t>(node.op) << 8 | static_cast<size_t>(node.type), node.integer);
  node.hash = mix_hash(node.hash, std::bit_cast<uint64_t>(node.real));
  for (const char letter : node.name) node.hash = mix_hash(node.hash, static_cast<unsigned char>(letter));
  for (const Expr& operand : node.operands) {
    node.hash = mix_hash(node.hash, operand.hash());
    node.size += operand.size();
    node.depth = std::max(node.depth, operand.depth() + 1);
    if (node.size > kMaxExprSize || node.depth > kMaxExprDepth) {
      throw Failure(Cause::LimitExceeded,
                    concat("an expression may have ", kMaxExprSize, " operations when written out, nested ",
                           kMaxExprDepth, " deep: compute a part of it as a tensor of its own"));
    }
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

std::optional<int64_t> Expr::as_integer() const {
  if (op() != Op::Constant || is_real(type())) return std::nullopt;
  return integer();
}

Expr Expr::with_operands(std::vector<Expr> operands) const {
  if (std::ranges::equal(operands, node_->operands, {}, &Expr::node_, &Expr::node_)) return *this;
  if (op() == Op::Load) return load(name(), type(), std::move(operands));
  if (op() == Op::Cast) return cast(type(), operands[0]);
  return apply(op(), std::move(operands));
}

bool Expr::operator==(const Expr& other) const {
  return hash() == other.hash() && std::is_eq(*this <=> other);
}

std::strong_ordering Expr::operator<=>(const Expr& other) const {
  if (node_ == other.node_) return std::strong_ordering::equal;
  const auto key = [](const Node& node) {
    return std::tuple(node.op, node.type, node.integer, std::bit_cast<uint64_t>(node.real),
                      std::string_view(node.name));
  };
  const std::strong_ordering order = key(*node_) <=> key(*other.node_);
  return std::is_eq(order) ? operands() <=> other.operands() : order;
}

Expr Expr::constant(Type type, double value) {
  return cast(type, Expr(Node{.type = Type::Float64, .real = value}));
}

Expr Expr::variable(std::string name) { return Expr(Node{.op = Op::Variable, .name = std::move(name)}); }

Expr Expr::load(std::string array, Type type, std::vector<Expr> indices) {
  return Expr(Node{.op = Op::Load, .type = type, .name = std::move(array), .operands = std::move(indices)});
}

Expr Expr::cast(Type type, Expr value) {
  if (value.type() == type) return value;
  if (value.op() == Op::Constant) {
    const auto [integer, real] = convert({value.integer(), value.real()}, value.type(), type);
    return Expr(Node{.type = type, .integer = integer, .real = real});
  }
  // Back ends thus never meet a cast to or from Bool.
  if (type == Type::Bool) return apply(Op::NotEqual, {value, constant(value.type(), 0)});
  if (value.type() == Type::Bool) return apply(Op::Select, {value, constant(type, 1), constant(type, 0)});
  return Expr(Node{.op = Op::Cast, .type = type, .operands = {std::move(value)}});
}

Expr Expr::apply(Op op, std::vector<Expr> operands) {
  check_operand_types(op, operands);
  if (const Expr* operand = deciding_operand(op, operands)) return *operand;
  const Expr& left = operands.front();
  const Expr& right = operands.back();
  const Type type = is_comparison(op) ? Type::Bool : right.type();
  if (left.op() == Op::Constant && right.op() == Op::Constant) {
    const auto [integer, real] =
        calculate(op, left.type(), {left.integer(), left.real()}, {right.integer(), right.real()});
    return Expr(Node{.type = type, .integer = integer, .real = real});
  }
  return Expr(Node{.op = op, .type = type, .operands = std::move(operands)});
}

std::vector<Expr> operands_of(Op op, const Expr& expr) {
  if (expr.op() != op) return {expr};
  std::vector<Expr> operands = operands_of(op, expr[0]);
  for (const Expr& operand : operands_of(op, expr[1])) operands.push_back(operand);
  return operands;
}

Expr joined_by(Op op, const std::vector<Expr>& operands) {
  Expr joint = operands.empty() ? truth(true) : operands.front();
  for (size_t next = 1; next < operands.size(); ++next) joint = Expr::apply(op, {joint, operands[next]});
  return joint;
}

void visit(const Expr& expr, const std::function<void(const Expr&)>& visitor) {
  visitor(expr);
  for (const Expr& operand : expr.operands()) visit(operand, visitor);
}

Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& rewriter) {
  std::vector<Expr> operands;
  operands.reserve(expr.operands().size());
  for (const Expr& operand : expr.operands()) operands.push_back(rewrite(operand, rewriter));
  int deepest = 0;
  for (const Expr& operand : operands) deepest = std::max(deepest, operand.depth());
  const Expr node = expr.with_operands(std::move(operands));
  // What folds, as `i + 0` does, leaves a part that has been rewritten already.
  return node.depth() <= deepest ? node : rewriter(node);
}

Expr substitute(const Expr& expr, const Substitution& variables) {
  return rewrite(expr, [&](const Expr& node) {
    const auto found = node.op() == Op::Variable ? variables.find(node.name()) : variables.end();
    return found == variables.end() ? node : found->second;
  });
}

bool mentions(const Expr& expr, const std::string& variable) {
  return any_node(expr,
                  [&](const Expr& node) { return node.op() == Op::Variable && node.name() == variable; });
}

bool contains(const Expr& expr, Op op) {
  return any_node(expr, [op](const Expr& node) { return node.op() == op; });
}

std::set<std::string> variables_in(const std::vector<Expr>& list) {
  std::set<std::string> names;
  for (const Expr& expr : list) {
    visit(expr, [&](const Expr& node) {
      if (node.op() == Op::Variable) names.insert(node.name());
    });
  }
  return names;
}

}  // namespace mlc::ir
