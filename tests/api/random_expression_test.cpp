// Random expressions of mixed types, with reductions at any place, against what they mean as written.

#include <MachineLearningCompiler/Loops.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

#include "api/fixtures.h"
#include "support/random.h"
#include "targets.h"

namespace mlc::loops {
namespace {

constexpr int kRows = 5;
constexpr int kColumns = 11;

using Point = std::map<std::string, int64_t>;

/// All values are small integers, which every type holds exactly.
struct Meaning {
  Expr expr;
  std::function<int64_t(const Point&)> at;
};

class ExpressionMaker {
 public:
  explicit ExpressionMaker(uint64_t seed) : random_(seed) {}

  Meaning make(int depth) {
    const int choice = depth == 0 ? random_.below(3) : 1 + random_.below(9);
    if (choice == 0) return random_.chance(0.5) ? variable() : number(random_.below(5) - 2);
    if (choice <= 2) return element();
    if (choice <= 5) return arithmetic(depth);
    return choice == 6 ? guarded(depth) : reduction(depth);
  }

  /// One element of each tensor, so that the nest takes them all.
  Expr nothing_of_each() const {
    Expr sum = 0;
    for (const TensorExpr& tensor : tensors_) sum += 0 * cast(Type::Int64, tensor(0, 0));
    return sum;
  }

 private:
  static Meaning number(int64_t value) {
    return {value, [=](const Point&) { return value; }};
  }

  Meaning variable() {
    const std::string name = names_[random_.below(names_.size())];
    return {Axis(name, 0), [=](const Point& point) { return point.at(name); }};
  }

  /// Variables stay below kColumns.
  Meaning element(const Meaning& column) {
    const size_t which = random_.below(tensors_.size());
    const Meaning row = variable();
    return {tensors_[which](row.expr, column.expr), [=](const Point& point) {
              return small_integer(row.at(point) * kColumns + column.at(point), which);
            }};
  }
  Meaning element() { return element(variable()); }

  Meaning arithmetic(int depth) {
    const Meaning left = make(depth - 1);
    const int choice = random_.below(4);
    const Meaning right = choice == 0 ? element() : make(depth - 1);
    if (choice == 0)
      return {left.expr * right.expr, [=](const Point& p) { return left.at(p) * right.at(p); }};
    if (choice == 1)
      return {left.expr - right.expr, [=](const Point& p) { return left.at(p) - right.at(p); }};
    if (choice == 2)
      return {min(left.expr, right.expr), [=](const Point& p) { return std::min(left.at(p), right.at(p)); }};
    return {select(left.expr < right.expr, abs(left.expr), right.expr),
            [=](const Point& p) { return left.at(p) < right.at(p) ? std::abs(left.at(p)) : right.at(p); }};
  }

  /// A sum that would leave its tensor if it were computed where its condition fails.
  Meaning guarded(int depth) {
    const Meaning index = variable();
    const Meaning read = element({index.expr - 1, [=](const Point& point) { return index.at(point) - 1; }});
    const Meaning otherwise = make(depth - 1);
    return {
        select(index.expr > 0, sum_over(Axis("twice", 2), read.expr), otherwise.expr),
        [=](const Point& point) { return index.at(point) > 0 ? 2 * read.at(point) : otherwise.at(point); }};
  }

  /// Its axis may hide an outer one, even one that its end depends on.
  Meaning reduction(int depth) {
    const std::string name(1, "ijkl"[random_.below(4)]);
    const bool is_sum = random_.chance(0.7);
    const Meaning last = random_.chance(0.3) ? variable() : number(random_.below(4));
    const int64_t begin = is_sum ? random_.below(2) : 0;
    names_.push_back(name);
    const Meaning term = make(depth - 1);
    names_.pop_back();
    const Axis axis(name, begin, last.expr + 1);
    return {is_sum ? sum_over(axis, term.expr) : max_over(axis, term.expr), [=](const Point& outer) {
              int64_t result = is_sum ? 0 : INT64_MIN;
              Point point = outer;
              for (point[name] = begin; point[name] <= last.at(outer); ++point[name]) {
                result = is_sum ? result + term.at(point) : std::max(result, term.at(point));
              }
              return result;
            }};
  }

  Random random_;
  std::vector<std::string> names_ = {"i", "j"};
  std::vector<TensorExpr> tensors_ = {placeholder("A", Type::Int32, {kColumns, kColumns}),
                                      placeholder("B", Type::Int64, {kColumns, kColumns}),
                                      placeholder("C", Type::Float32, {kColumns, kColumns}),
                                      placeholder("D", Type::Float64, {kColumns, kColumns})};
};

template <typename T>
std::vector<T> square_of_small_integers(size_t seed) {
  std::vector<T> elements;
  while (elements.size() < size_t{kColumns} * kColumns)
    elements.push_back(small_integer(elements.size(), seed));
  return elements;
}

TEST_CASE("random expressions with reductions mean what they say") {
  const auto a = square_of_small_integers<int32_t>(0);
  const auto b = square_of_small_integers<int64_t>(1);
  const auto c = square_of_small_integers<float>(2);
  const auto d = square_of_small_integers<double>(3);
  for (int seed = 0; seed < 200 / kSampling; ++seed) {
    ExpressionMaker maker(seed);
    const Meaning meaning = maker.make(4);
    const Expr value = cast(Type::Float64, meaning.expr + maker.nothing_of_each());
    const LoopNest nest({compute("Y", {{"i", kRows}, {"j", kColumns}}, value)});
    INFO("seed ", seed, ": ", value.to_string(), "\n", nest.to_string());

    std::vector<double> expected;
    for (int offset = 0; offset < kRows * kColumns; ++offset) {
      expected.push_back(meaning.at({{"i", offset / kColumns}, {"j", offset % kColumns}}));
    }
    std::vector<double> evaluated(expected.size()), compiled(expected.size());
    CHECK_OK(nest.evaluate({{"A", a}, {"B", b}, {"C", c}, {"D", d}, {"Y", evaluated}}));
    CHECK_OK(nest.compile().run({{"A", a}, {"B", b}, {"C", c}, {"D", d}, {"Y", compiled}}));
    CHECK(evaluated == expected);
    CHECK(compiled == expected);
  }
}

}  // namespace
}  // namespace mlc::loops
