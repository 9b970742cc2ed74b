#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// The loop IR: expressions, statements and programs, with the passes and back ends that work on them.
namespace mlc::ir {

/// Loop variables, symbols and indices are Int64. No array holds Bool.
enum class Type : uint8_t { Bool, Int32, Int64, Float32, Float64 };

constexpr bool is_real(Type type) { return type == Type::Float32 || type == Type::Float64; }
constexpr bool is_integer(Type type) { return type == Type::Int32 || type == Type::Int64; }
constexpr int bytes_of(Type type) { return type == Type::Int64 || type == Type::Float64 ? 8 : 4; }
std::string_view name_of(Type type);

/// The operands of arithmetic have one type. Integers wrap around.
enum class Op : uint8_t {
  Constant,
  Variable,  ///< A loop's variable, or a symbol.
  Load,      ///< From the array of its name. Its operands are the indices.
  Cast,      ///< A real becomes an integer by truncation; which one is unspecified if it does not fit.
  Select,  ///< Condition, then, otherwise. A load in the branch that is not taken may lie outside its array.
  Add,
  Subtract,
  Multiply,
  Divide,  ///< Integers round down, and give 0 for a divisor of 0.
  Modulo,  ///< Of integers, with the sign of the divisor; 0 for a divisor of 0.
  Min,     ///< Min, Max and Relu keep NaN, as in NumPy.
  Max,
  Less,
  LessOrEqual,
  Equal,
  NotEqual,
  And,
  Or,
  Not,
  Negate,
  Abs,
  Relu,
  Sqrt,
  Exp,
  Log,
  Tanh,
  Sigmoid,
  Erf,
  Gelu,  ///< x Phi(x), with the distribution function Phi of the standard normal.
};

/// The operator, such as "+", or the function, such as "exp".
std::string_view name_of(Op op);
constexpr bool is_comparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

/// No expression is larger, so passes may recurse, and need not care that subtrees are shared.
constexpr int kMaxExprDepth = 1000;
constexpr int kMaxExprSize = 100'000;

/// An immutable tree. Copies share it, and equal trees compare equal. Whatever builds one throws Failure if
/// the operands' types do not fit, or if the tree grows too large.
class Expr {
 public:
  /// An Int64 constant.
  Expr(int64_t value = 0);

  Op op() const { return node_->op; }
  Type type() const { return node_->type; }
  /// Of a constant that is Bool or an integer.
  int64_t integer() const { return node_->integer; }
  /// Of a real constant, already rounded to its type.
  double real() const { return node_->real; }
  /// Of a variable, or of the array that is loaded from.
  const std::string& name() const { return node_->name; }
  const std::vector<Expr>& operands() const { return node_->operands; }
  const Expr& operator[](size_t operand) const { return node_->operands[operand]; }
  size_t hash() const { return node_->hash; }
  /// The number of nodes, counting a shared one each time that it is used.
  int size() const { return node_->size; }
  int depth() const { return node_->depth; }

  std::optional<int64_t> as_integer() const;
  /// The same kind of node on other operands.
  Expr with_operands(std::vector<Expr> operands) const;

  bool operator==(const Expr& other) const;
  /// An order for sorting trees. It says nothing about their values.
  std::strong_ordering operator<=>(const Expr& other) const;

  static Expr constant(Type type, double value);
  static Expr integer_constant(Type type, int64_t value) { return cast(type, value); }
  static Expr variable(std::string name);
  static Expr load(std::string array, Type type, std::vector<Expr> indices);
  static Expr cast(Type type, Expr value);
  /// Any other operation. Folds constants, and drops what has no effect, such as `+ 0` on an integer.
  static Expr apply(Op op, std::vector<Expr> operands);

 private:
  struct Node {
    Op op = Op::Constant;
    Type type = Type::Int64;
    int64_t integer = 0;
    double real = 0;
    std::string name;
    std::vector<Expr> operands;
    size_t hash = 0;
    int size = 1;
    int depth = 1;
  };

  explicit Expr(Node node);

  std::shared_ptr<const Node> node_;
};

inline Expr operator+(const Expr& left, const Expr& right) { return Expr::apply(Op::Add, {left, right}); }
inline Expr operator-(const Expr& left, const Expr& right) {
  return Expr::apply(Op::Subtract, {left, right});
}
inline Expr operator*(const Expr& left, const Expr& right) {
  return Expr::apply(Op::Multiply, {left, right});
}
inline Expr operator/(const Expr& left, const Expr& right) { return Expr::apply(Op::Divide, {left, right}); }
inline Expr operator%(const Expr& left, const Expr& right) { return Expr::apply(Op::Modulo, {left, right}); }
inline Expr min(const Expr& left, const Expr& right) { return Expr::apply(Op::Min, {left, right}); }
inline Expr max(const Expr& left, const Expr& right) { return Expr::apply(Op::Max, {left, right}); }

inline Expr is_less(const Expr& left, const Expr& right) { return Expr::apply(Op::Less, {left, right}); }
inline Expr is_at_most(const Expr& left, const Expr& right) {
  return Expr::apply(Op::LessOrEqual, {left, right});
}
inline Expr is_equal(const Expr& left, const Expr& right) { return Expr::apply(Op::Equal, {left, right}); }
inline Expr both(const Expr& left, const Expr& right) { return Expr::apply(Op::And, {left, right}); }
inline Expr either(const Expr& left, const Expr& right) { return Expr::apply(Op::Or, {left, right}); }
inline Expr negation_of(const Expr& condition) { return Expr::apply(Op::Not, {condition}); }
inline Expr truth(bool holds) { return Expr::integer_constant(Type::Bool, holds ? 1 : 0); }

/// Of a real expression.
inline bool is_zero(const Expr& expr) { return expr.op() == Op::Constant && expr.real() == 0; }
/// What `expr` joins by the binary `op`, however it is nested.
std::vector<Expr> operands_of(Op op, const Expr& expr);
inline std::vector<Expr> conjuncts_of(const Expr& condition) { return operands_of(Op::And, condition); }
/// The reverse. Only And takes an empty list.
Expr joined_by(Op op, const std::vector<Expr>& operands);

template <typename Predicate>
bool any_node(const Expr& expr, const Predicate& holds) {
  return holds(expr) ||
         std::ranges::any_of(expr.operands(), [&](const Expr& operand) { return any_node(operand, holds); });
}
/// Calls `visitor` on every node, parents first.
void visit(const Expr& expr, const std::function<void(const Expr&)>& visitor);
/// Replaces every node by what `rewriter` makes of it, operands first.
Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& rewriter);

using Substitution = std::map<std::string, Expr>;
Expr substitute(const Expr& expr, const Substitution& variables);
bool mentions(const Expr& expr, const std::string& variable);
/// Whether any node is of this kind.
bool contains(const Expr& expr, Op op);
std::set<std::string> variables_in(const std::vector<Expr>& list);

}  // namespace mlc::ir

template <>
struct std::hash<mlc::ir::Expr> {
  size_t operator()(const mlc::ir::Expr& expr) const { return expr.hash(); }
};
