// Short ways to write programs, and to hold their arguments.

#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "guarded_buffer.h"
#include "loops/evaluate.h"
#include "loops/ir/print.h"
#include "support/mentions.h"
#include "support/random.h"

namespace mlc::ir::hand_built {

inline Expr var(const char* name) { return Expr::variable(name); }
inline Expr f32(double value) { return Expr::constant(Type::Float32, value); }
inline Expr less(const Expr& left, const Expr& right) { return Expr::apply(Op::Less, {left, right}); }
inline Expr unary(Op op, const Expr& operand) { return Expr::apply(op, {operand}); }
inline Expr choose(const Expr& condition, const Expr& then, const Expr& otherwise) {
  return Expr::apply(Op::Select, {condition, then, otherwise});
}

inline Array input(const char* name, std::vector<Expr> shape, Type type = Type::Float32) {
  return {name, type, std::move(shape), Array::Role::Input};
}
inline Array output(const char* name, std::vector<Expr> shape, Type type = Type::Float32) {
  return {name, type, std::move(shape), Array::Role::Output};
}
inline Array temporary(const char* name, std::vector<Expr> shape) {
  return {name, Type::Float32, std::move(shape)};
}
inline Expr at(const Array& array, std::vector<Expr> indices) {
  return Expr::load(array.name, array.type, std::move(indices));
}

inline Stmt loop(const Expr& variable, const Expr& end, Body body, LoopKind kind = LoopKind::Serial) {
  return For{variable.name(), 0, end, kind, false, std::move(body)};
}
inline Stmt reduction(const Expr& variable, const Expr& end, Body body, LoopKind kind = LoopKind::Serial) {
  return For{variable.name(), 0, end, kind, true, std::move(body)};
}
inline Stmt assign(const Expr& element, const Expr& value) {
  return Store{element.name(), element.operands(), value};
}
inline Stmt sum_into(const Expr& element, const Expr& value) {
  return Store{element.name(), element.operands(), value, Update::Add, Expr::constant(value.type(), 0)};
}

/// The message of the Failure that `work` must throw.
template <typename Work>
std::string refusal_of(Cause cause, const Work& work) {
  try {
    work();
  } catch (const Failure& failure) {
    CHECK_MESSAGE(failure.cause() == cause, std::string(failure.what()));
    return failure.what();
  }
  return "(nothing was refused)";
}

/// The arguments of a program without symbols, filled with small integers, or with their quarters.
class Arguments {
 public:
  explicit Arguments(const Program& program) : arrays_(arguments_of(program)) {
    Random random(1);
    for (const Array& array : arrays_) {
      const int64_t count = element_count(constant_shape(array));
      pointers_.push_back(buffers_.emplace_back(count * bytes_of(array.type)).data());
      with_elements(pointers_.size() - 1, [&]<typename T>(std::span<T> elements) {
        for (T& element : elements)
          element = static_cast<T>(random.below(17) - 8) / (is_real(array.type) ? 4 : 1);
      });
    }
  }

  std::span<void* const> pointers() const { return pointers_; }

  template <typename T>
  std::span<T> elements(size_t number) const {
    return {static_cast<T*>(pointers_[number]),
            static_cast<size_t>(element_count(constant_shape(arrays_[number])))};
  }

  void check_agrees_with(const Arguments& expected) const {
    for (size_t number = 0; number < arrays_.size(); ++number) {
      with_elements(number, [&]<typename T>(std::span<T> own) {
        const std::span<T> other = expected.elements<T>(number);
        const auto [mine, theirs] = std::ranges::mismatch(own, other, agree<T>);
        if (mine != own.end())
          FAIL_CHECK(arrays_[number].name, " has ", *mine, " for ", *theirs, " at ", mine - own.begin());
      });
    }
  }

 private:
  template <typename T>
  static bool agree(T left, T right) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(left) || std::isnan(right)) return std::isnan(left) && std::isnan(right);
      if (std::isfinite(right) &&
          std::abs(left - right) <= 8 * std::numeric_limits<T>::epsilon() * std::abs(right))
        return true;
    }
    return left == right;
  }

  template <typename Action>
  void with_elements(size_t number, const Action& action) const {
    const Type type = arrays_[number].type;
    if (type == Type::Int32) action(elements<int32_t>(number));
    if (type == Type::Int64) action(elements<int64_t>(number));
    if (type == Type::Float32) action(elements<float>(number));
    if (type == Type::Float64) action(elements<double>(number));
  }

  std::vector<Array> arrays_;
  std::deque<GuardedBuffer> buffers_;
  std::vector<void*> pointers_;
};

}  // namespace mlc::ir::hand_built
