#include <limits>

#include "loops/jit/agreement.h"

namespace mlc::jit::testing {
namespace {

/// Enough for a main loop, single vectors and a tail on every target.
constexpr int64_t kLength = 83;

template <typename T>
std::vector<T> awkward_values() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    return {0, 1, -1, 2, 7, -7, 12, Limits::max(), Limits::min()};
  } else {
    return {0, 1, -1, 0.25, 7, -7.5, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()};
  }
}

/// The first two arguments get every pair of awkward values.
void fill_with_pairs(const Arguments& arguments, Type type) {
  const auto fill = [&]<typename T>(T /*type*/) {
    const std::vector<T> values = awkward_values<T>();
    for (size_t n = 0; n < kLength; ++n) {
      arguments.elements<T>(0)[n] = values[n % values.size()];
      arguments.elements<T>(1)[n] = values[n / values.size() % values.size()];
    }
  };
  if (type == Type::Int32) fill(int32_t{});
  if (type == Type::Int64) fill(int64_t{});
  if (type == Type::Float32) fill(float{});
  if (type == Type::Float64) fill(double{});
}

/// A loop for each value, over the variable i.
Program each_value(std::vector<Array> inputs, const std::vector<Expr>& values, LoopKind kind) {
  Program program{{}, std::move(inputs)};
  for (const Expr& value : values) {
    const Array result =
        output(("out" + std::to_string(program.body.size())).c_str(), {kLength}, value.type());
    program.arrays.push_back(result);
    program.body.push_back(loop(i, kLength, {assign(at(result, {i}), value)}, kind));
  }
  return program;
}

std::vector<Expr> operations_on(const Expr& a, const Expr& b) {
  std::vector<Expr> values = {a + b, a - b, a * b, a / b, min(a, b), max(a, b), a * b + a};
  for (const Op op : {Op::Negate, Op::Abs, Op::Relu}) values.push_back(unary(op, a));
  for (const Op op : {Op::Less, Op::LessOrEqual, Op::Equal, Op::NotEqual})
    values.push_back(choose(binary(op, a, b), a, b + b));
  const Expr zero = Expr::cast(a.type(), 0);
  for (const Op op : {Op::And, Op::Or})
    values.push_back(choose(binary(op, less(a, zero), unary(Op::Not, less(b, a))), a, b));
  values.push_back(choose(choose(less(i, 20), less(a, b), less(b, zero)), a, b));
  if (is_real(a.type())) {
    values.push_back(unary(Op::Sqrt, a));
    return values;
  }
  values.push_back(a % b);
  for (const int divisor : {1, 3, 7, 8, 1000, -5})
    values.insert(values.end(), {a / Expr::cast(a.type(), divisor), a % Expr::cast(a.type(), divisor)});
  return values;
}

TEST_CASE("the JIT has every operation on every type, in scalar and in vector loops") {
  for (const Type type : kNumberTypes) {
    const Array a = input("a", {kLength}, type);
    const Array b = input("b", {kLength}, type);
    for (const LoopKind kind : kScalarAndVector) {
      check_agreement(each_value({a, b}, operations_on(at(a, {i}), at(b, {i})), kind), 1,
                      [&](const Arguments& arguments) { fill_with_pairs(arguments, type); });
    }
    check_agreement(each_value({a, b}, operations_on(at(a, {i}), at(b, {3})), kVectorized));
  }
}

TEST_CASE("the JIT casts between all types, and selects one type by another") {
  for (const Type from : kNumberTypes) {
    const Array a = input("a", {kLength}, from);
    std::vector<Expr> values;
    for (const Type to : kNumberTypes) {
      const Expr converted = Expr::cast(to, at(a, {i}));
      values.insert(values.end(),
                    {converted, Expr::cast(to, 3 * i - 40) + converted, Expr::cast(to, i * i % 7),
                     choose(less(at(a, {i}), at(a, {kLength - 1 - i})), converted, Expr::cast(to, i))});
    }
    for (const LoopKind kind : kScalarAndVector) check_agreement(each_value({a}, values, kind));
  }
}

TEST_CASE("the JIT compares indices of any stride") {
  const Array a = input("a", {kLength});
  std::vector<Expr> values;
  for (const Op op : {Op::Less, Op::LessOrEqual, Op::Equal, Op::NotEqual}) {
    for (const Expr& other : {Expr(21), 3 * i - 50, 60 - 2 * i, i / 2 + 9})
      values.push_back(choose(binary(op, i, other), at(a, {i}), f32(9)));
  }
  check_agreement(each_value({a}, values, kVectorized));
}

TEST_CASE("a load in the branch that is not taken stays inside its array") {
  constexpr int64_t kFar = 100'000;
  for (const Type type : kNumberTypes) {
    const Array a = input("a", {kLength}, type);
    const Array nothing = input("nothing", {0}, type);
    const Array places = input("places", {kLength}, Type::Int64);
    const Expr one = Expr::cast(type, 1);
    const Expr place = at(places, {i});
    const std::vector<Expr> values = {
        choose(less(i + 5, kLength), at(a, {i + 5}), one),
        choose(less(i, 9), one, at(a, {kLength + 8 - i})),
        choose(less(i, 1), at(a, {i * kFar}), one),
        choose(less(i, i * i - kFar), at(a, {kFar}) + at(nothing, {i}), one),
        choose(binary(Op::Equal, place, 0), at(a, {place * kFar + i}), one),
        choose(less(at(a, {i}), one * Expr::cast(type, 100)), one, at(a, {i + kLength})),
    };
    for (const LoopKind kind : kScalarAndVector)
      check_agreement(each_value({a, nothing, places}, values, kind));
  }
}

TEST_CASE("vector loops of every length read and write in every pattern") {
  for (const Type type : {Type::Float32, Type::Int64}) {
    for (int64_t length = 0; length <= 70; length += length < 18 && kSampling == 1 ? 1 : 13) {
      const Array a = input("a", {3 * length}, type);
      const Array order = input("order", {length}, Type::Int32);
      const Array count = input("count", {}, Type::Int64);
      const Array result = output("result", {5, 2 * length}, type);
      const Expr gathered = Expr::cast(Type::Int64, at(order, {i})) % max(length, 1);
      const Body stores = {
          assign(at(result, {4, length + i}), at(a, {2 * length + i})),
          assign(at(result, {0, length - 1 - i}), at(a, {3 * length - 1 - i}) + at(a, {i})),
          assign(at(result, {1, 2 * i}), at(a, {3 * i + 2})),
          update(at(result, {2, gathered}), at(a, {gathered})),
          update(at(result, {3, 0}), at(a, {i}), Update::Max),
      };
      for (const Expr& end : {Expr(length), at(count, {}), min(at(count, {}), length)}) {
        check_agreement({{}, {a, order, count, result}, {loop(i, end, stores, kVectorized)}}, 1,
                        [&](const Arguments& arguments) { arguments.elements<int64_t>(2)[0] = length; });
      }
    }
  }
}

TEST_CASE("values that outnumber the registers are spilled") {
  constexpr int kValues = 36;
  for (const Type type : {Type::Int64, Type::Float32}) {
    std::vector<Array> arrays;
    std::vector<Expr> terms;
    std::vector<Expr> conditions;
    for (int n = 0; n < kValues; ++n) {
      arrays.push_back(input(("a" + std::to_string(n)).c_str(), {kLength + n}, type));
      terms.push_back(at(arrays.back(), {i + n}) + Expr::cast(type, n % 5));
      conditions.push_back(less(terms.back(), terms.front()));
    }
    // Each term and each condition is needed again after all the others.
    Expr forwards = terms.front();
    Expr backwards = terms.back();
    for (int n = 0; n < kValues; ++n) {
      forwards = choose(conditions[n], terms[n], terms.front()) + forwards;
      backwards = choose(conditions[n], terms.back(), terms[kValues - 1 - n]) - backwards;
    }
    for (const LoopKind kind : kScalarAndVector)
      check_agreement(each_value(arrays, {max(forwards, backwards) + backwards}, kind));
  }
}

}  // namespace
}  // namespace mlc::jit::testing
