// What to compute: expressions, tensors and statements. Loops.h turns them into loops and code.
//
// All of these are immutable values, and cheap to copy. One that is built wrongly holds an Error and passes
// it on to whatever is built from it, like a NaN, until the LoopNest reports it.

#pragma once

#ifdef MLC_WITHOUT_LOOPS
#error "This mlc was built without isl, and so has no loop nests. Install isl and build mlc again."
#endif

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "Error.h"
#include "Export.h"

namespace mlc::loops {

namespace detail {
struct Internals;
struct ExprState;
struct AxisState;
struct TensorState;
struct StmtState;
}  // namespace detail

/// Axes and symbols are Int64. Comparisons are Bool, which no tensor holds.
enum class Type { Bool, Int32, Int64, Float32, Float64 };

/// A scalar expression. Operands of different types are converted as in C++, except that a C++ number takes
/// the type of the other operand where it can: with a float32 `x`, `x * 0.5` is float32.
class MLC_API Expr {
 public:
  /// Zero.
  Expr() : Expr(0) {}
  template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Expr(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      set_real(static_cast<double>(number), std::is_same_v<Number, float> ? Type::Float32 : Type::Float64);
    } else {
      set_integer(static_cast<int64_t>(number), std::is_same_v<Number, bool> ? Type::Bool : Type::Int64);
    }
  }

  Type type() const;
  Error error() const;
  /// Simplified, as in "A[i * 2 + 1] + 0.5".
  std::string to_string() const;

 private:
  friend struct detail::Internals;

  void set_real(double value, Type type);
  void set_integer(int64_t value, Type type);

  std::shared_ptr<const detail::ExprState> state_;
};

/// Integers wrap around. Their `/` rounds down, `%` has the sign of the divisor, and both give 0 for a
/// divisor of 0, as in NumPy.
MLC_API Expr operator+(const Expr& left, const Expr& right);
MLC_API Expr operator-(const Expr& left, const Expr& right);
MLC_API Expr operator*(const Expr& left, const Expr& right);
MLC_API Expr operator/(const Expr& left, const Expr& right);
MLC_API Expr operator%(const Expr& left, const Expr& right);
MLC_API Expr operator-(const Expr& value);
inline Expr& operator+=(Expr& left, const Expr& right) { return left = left + right; }
inline Expr& operator-=(Expr& left, const Expr& right) { return left = left - right; }
inline Expr& operator*=(Expr& left, const Expr& right) { return left = left * right; }
inline Expr& operator/=(Expr& left, const Expr& right) { return left = left / right; }

MLC_API Expr operator<(const Expr& left, const Expr& right);
MLC_API Expr operator<=(const Expr& left, const Expr& right);
MLC_API Expr operator>(const Expr& left, const Expr& right);
MLC_API Expr operator>=(const Expr& left, const Expr& right);
MLC_API Expr operator==(const Expr& left, const Expr& right);
MLC_API Expr operator!=(const Expr& left, const Expr& right);
/// As in C++, the right side reads no tensor where the left decides.
MLC_API Expr operator&&(const Expr& left, const Expr& right);
MLC_API Expr operator||(const Expr& left, const Expr& right);
MLC_API Expr operator!(const Expr& condition);

/// The branch that is not taken reads no tensor, so its indices may be out of range.
MLC_API Expr select(const Expr& condition, const Expr& then, const Expr& otherwise);
/// A real becomes an integer by truncation. Which one is unspecified if it does not fit.
MLC_API Expr cast(Type type, const Expr& value);
/// These three keep NaN.
MLC_API Expr min(const Expr& left, const Expr& right);
MLC_API Expr max(const Expr& left, const Expr& right);
MLC_API Expr relu(const Expr& value);
MLC_API Expr abs(const Expr& value);
MLC_API Expr sqrt(const Expr& value);
MLC_API Expr exp(const Expr& value);
MLC_API Expr log(const Expr& value);
MLC_API Expr tanh(const Expr& value);
MLC_API Expr sigmoid(const Expr& value);
MLC_API Expr erf(const Expr& value);
/// The exact one: x (1 + erf(x / sqrt 2)) / 2.
MLC_API Expr gelu(const Expr& value);

/// A size that is given when the nest is compiled, and is an argument of emitted source.
MLC_API Expr symbol(const std::string& name);

/// A loop's variable, which is known by its name, and its values: from `begin` up to, and without, `end`.
class MLC_API Axis : public Expr {
 public:
  Axis(const std::string& name, const Expr& extent) : Axis(name, 0, extent) {}
  Axis(const std::string& name, const Expr& begin, const Expr& end);

 private:
  friend struct detail::Internals;

  std::shared_ptr<const detail::AxisState> range_;
};

/// Reductions, outermost axis first. They may stand anywhere in an expression, and their bounds may depend on
/// other axes. The terms are combined in any order. With none, the result is 0, or the type's lowest or
/// highest value.
MLC_API Expr sum_over(const std::vector<Axis>& axes, const Expr& term);
MLC_API Expr max_over(const std::vector<Axis>& axes, const Expr& term);
MLC_API Expr min_over(const std::vector<Axis>& axes, const Expr& term);
inline Expr sum_over(const Axis& axis, const Expr& term) { return sum_over(std::vector<Axis>{axis}, term); }
inline Expr max_over(const Axis& axis, const Expr& term) { return max_over(std::vector<Axis>{axis}, term); }
inline Expr min_over(const Axis& axis, const Expr& term) { return min_over(std::vector<Axis>{axis}, term); }

/// A named, row-major tensor. It holds no data.
class MLC_API TensorExpr {
 public:
  /// An empty one, which reports an error until another is assigned to it.
  TensorExpr() = default;

  /// An element.
  template <typename... Indices>
  Expr operator()(const Indices&... indices) const {
    return at({Expr(indices)...});
  }
  Expr at(const std::vector<Expr>& indices) const;

  std::string name() const;
  Type type() const;
  std::vector<Expr> shape() const;
  Error error() const;

 private:
  friend struct detail::Internals;

  std::shared_ptr<const detail::TensorState> state_;
};

/// An input.
MLC_API TensorExpr placeholder(const std::string& name, Type type, const std::vector<Expr>& shape);

/// The tensor whose element at `axes` is `value`. They start at 0, and give it its shape.
MLC_API TensorExpr compute(const std::string& name, const std::vector<Axis>& axes, const Expr& value);

namespace detail {

/// An expression that holds the error.
MLC_API Expr wrong_parameter_count(size_t parameters, size_t axes);

/// Tries the function with ever more parameters, and at last with a vector of them.
template <typename Function, size_t... Numbers>
Expr call_on_axes(Function& function, const std::vector<Expr>& axes,
                  std::index_sequence<Numbers...> /*so_far*/) {
  constexpr size_t kCount = sizeof...(Numbers);
  constexpr size_t kMostParameters = 12;
  if constexpr (std::is_invocable_v<Function&, decltype(axes[Numbers])...>) {
    return axes.size() == kCount ? Expr(function(axes[Numbers]...))
                                 : wrong_parameter_count(kCount, axes.size());
  } else if constexpr (kCount < kMostParameters) {
    return call_on_axes(function, axes, std::make_index_sequence<kCount + 1>());
  } else {
    return function(axes);
  }
}

}  // namespace detail

/// The same, from a function that takes an Expr for each axis, or a std::vector of them.
template <typename Function, typename = std::enable_if_t<!std::is_convertible_v<Function, Expr>>>
TensorExpr compute(const std::string& name, const std::vector<Axis>& axes, Function function) {
  return compute(name, axes,
                 detail::call_on_axes(function, {axes.begin(), axes.end()}, std::index_sequence<>()));
}

/// A statement, for loops that `compute` cannot express.
class MLC_API Stmt {
 public:
  /// One that does nothing.
  Stmt() = default;

  Error error() const;
  std::string to_string() const;

 private:
  friend struct detail::Internals;

  std::shared_ptr<const detail::StmtState> state_;
};

/// Tensors to store to. An output starts with the caller's data, and a temporary with anything.
MLC_API TensorExpr output(const std::string& name, Type type, const std::vector<Expr>& shape);
MLC_API TensorExpr temporary(const std::string& name, Type type, const std::vector<Expr>& shape);

/// `store(y(i), y(i) + x)` and `store(y(i), max(y(i), x))` are reductions, whose terms may change their
/// order.
MLC_API Stmt store(const Expr& element, const Expr& value);
MLC_API Stmt for_loop(const Axis& axis, const std::vector<Stmt>& body);
MLC_API Stmt if_then(const Expr& condition, const std::vector<Stmt>& body);
/// Gives statements a name, by which a schedule finds their loops.
MLC_API Stmt block(const std::string& name, const std::vector<Stmt>& body);

}  // namespace mlc::loops
