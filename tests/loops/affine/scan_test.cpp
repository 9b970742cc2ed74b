#include "loops/affine/scan.h"

#include <doctest/doctest.h>

#include "loops/affine/access.h"
#include "loops/evaluate.h"
#include "loops/ir/print.h"
#include "seeds.h"
#include "support/random.h"
#include "targets.h"

namespace mlc::ir::affine {
namespace {

constexpr int64_t kSide = 9;

Expr random_term(Random& random, int depth) {
  if (depth == 0) {
    const std::array<Expr, 4> leaves = {Expr::variable("i"), Expr::variable("j"), Expr::variable("N"),
                                        random.below(kSide)};
    return leaves[random.below(leaves.size())];
  }
  const Expr left = random_term(random, depth - 1);
  constexpr std::array kOps = {Op::Add, Op::Subtract, Op::Min, Op::Max, Op::Multiply, Op::Divide, Op::Modulo};
  const size_t choice = random.below(kOps.size());
  return Expr::apply(kOps[choice], {left, choice < 4 ? random_term(random, 0) : random.below(7) - 3});
}

Expr random_condition(Random& random) {
  const auto comparison = [&] {
    constexpr std::array kOps = {Op::Less, Op::LessOrEqual, Op::Equal, Op::NotEqual};
    return Expr::apply(kOps[random.below(kOps.size())], {random_term(random, 2), random_term(random, 1)});
  };
  const Expr both = Expr::apply(random.chance(0.5) ? Op::And : Op::Or, {comparison(), comparison()});
  return random.chance(0.3) ? Expr::apply(Op::Not, {both}) : both;
}

/// Writes into each point of a square when it was visited.
Body stamp(const Expr& row, const Expr& column) {
  return {Store{"clock", {}, 1, Update::Add},
          Store{"visits", {row, column}, Expr::load("clock", Type::Int64, {}), Update::Add}};
}

std::vector<int64_t> visits_of(const Body& body, int64_t size) {
  const Program program{{"N"},
                        {{"clock", Type::Int64, {}, Array::Role::Output},
                         {"visits", Type::Int64, {kSide, kSide}, Array::Role::Output}},
                        body};
  int64_t clock = 0;
  std::vector<int64_t> visits(kSide * kSide);
  evaluate(bind_symbols(program, {{"N", size}}), std::array<void*, 2>{&clock, visits.data()});
  return visits;
}

Body square_around(Body body) {
  return {For{
      .variable = "i", .end = kSide, .body = {For{.variable = "j", .end = kSide, .body = std::move(body)}}}};
}

/// A strided set, a run that is shorter than most strides, and perhaps one more of either.
Expr random_strided_union(Random& random) {
  const auto index = [&] {
    const Expr i = Expr::variable("i");
    const Expr j = Expr::variable("j");
    return std::array{i, i, i, j, j, i + j, Expr::variable("N")}[random.below(7)];
  };
  const auto strided = [&] {
    const Expr rest = Expr::apply(Op::Modulo, {index(), 2 + random.below(4)});
    return random.chance(0.7) ? is_equal(rest, random.below(2)) : is_at_most(rest, random.below(3));
  };
  const auto run = [&] {
    const Expr offset = index() - (random.chance(0.6) ? 0 : random.below(6));
    return both(is_at_most(0, offset), is_at_most(offset, 1 + random.below(2)));
  };
  const Expr pair = either(strided(), run());
  return random.chance(0.6) ? pair : either(pair, random.chance(0.5) ? strided() : run());
}

/// Holds the loops, the condition and a piecewise function that are made of a set against enumeration.
void check_translations(const Expr& condition) {
  const Expr i = Expr::variable("i");
  const Expr j = Expr::variable("j");
  Context context;
  const Space space(context, {"i", "j"});
  const isl::set square(context.get(), "{ [i, j] : 0 <= i, j < 9 }");
  const isl::set points = space.where(condition).value().intersect(square);
  const Body loops = scan(space, points, isl::set(context.get(), "[N] -> { : N >= 0 }"),
                          [](const Substitution& point) { return stamp(point.at("i"), point.at("j")); });
  const Expr translated = space.condition_for(points, square);
  const isl::pw_aff indicator = space.value_of(Expr::apply(Op::Select, {condition, 1, 0})).value();
  const Expr selected = is_equal(space.expression_for(indicator.intersect_domain(square)), 1);
  INFO(to_string(condition), "\n", to_string(loops), "\n", to_string(translated), "\n", to_string(selected));
  for (const int64_t size : {0, 3, 8}) {
    const std::vector<int64_t> expected = visits_of(square_around({If{condition, stamp(i, j)}}), size);
    CHECK(visits_of(loops, size) == expected);
    CHECK(visits_of(square_around({If{translated, stamp(i, j)}}), size) == expected);
    CHECK(visits_of(square_around({If{selected, stamp(i, j)}}), size) == expected);
  }
}

TEST_CASE("scanning a set visits the points of its condition, once each and in order") {
  for (const int seed : seeds(70 / kSampling)) {
    Random random(seed);
    check_translations(random_condition(random));
  }
}

TEST_CASE("a union of strided sets gains no points as loops, as a condition or in a function") {
  for (const int seed : seeds(70 / kSampling)) {
    Random random(seed);
    check_translations(random_strided_union(random));
  }
}

TEST_CASE("a triangle is scanned by two loops of the given names") {
  Context context;
  const Space space(context, {"column", "row"});
  const Body loops =
      scan(space, isl::set(context.get(), "[N] -> { [c, r] : 0 <= c <= r < N }"), space.universe(),
           [](const Substitution& point) { return stamp(point.at("row"), point.at("column")); });
  const For& outer = *loops.at(0).as<For>();
  const For& inner = *outer.body.at(0).as<For>();
  CHECK(outer.variable == "column");
  CHECK(inner.variable == "row");
  CHECK(to_string(inner.begin) == "column");
  CHECK(to_string(inner.end) == "N");
}

TEST_CASE("a product of symbols is a parameter, and one of variables is not affine") {
  Context context;
  const Space space(context, {"i"});
  const Expr i = Expr::variable("i");
  const Expr n = Expr::variable("N");
  const Expr m = Expr::variable("M");
  CHECK(space.where(Expr::apply(Op::Less, {i + n * m, m * n + i})).value().is_empty());
  CHECK(mentions(space.expression_for(space.value_of(n * m + i).value()), "M"));
  CHECK(!space.value_of(i * n));
  CHECK(!space.value_of(Expr::load("A", Type::Int64, {0})));
  CHECK(space.where_possibly({Expr::apply(Op::Less, {i * i, 0})}).is_equal(space.universe()));
}

TEST_CASE("a spent budget is an exception, after which the context serves again") {
  Context context(50);
  const auto work = [&] {
    return isl::set(context.get(), "{ [i, j] : 0 <= i < j < 9 }").lexmax().is_empty();
  };
  CHECK_THROWS_AS(work(), isl::exception);
  context.set_budget(Context::kOperationsPerSecond);
  CHECK(!work());
}

TEST_CASE("a price multiplies what operations take from a budget, and other work takes from it too") {
  const auto count_allocations = [](const std::function<void(Context&)>& prepare) {
    Context context(10'000);
    prepare(context);
    int count = 0;
    while (isl_val* value = isl_val_zero(context.get().get())) {
      isl_val_free(value);
      ++count;
    }
    return count;
  };
  const auto about = [](int count) { return doctest::Approx(count).epsilon(0.05); };
  CHECK(count_allocations([](Context& context) { context.set_price(10); }) == about(1000));
  CHECK(count_allocations([](Context& context) { context.spend(6000); }) == about(4000));
  const auto work_at_a_price = [](Context& context) {
    context.set_price(10);
    for (int count = 0; count < 200; ++count) isl::val::zero(context.get());
    context.set_price(1);
  };
  CHECK(count_allocations(work_at_a_price) == about(7900));
  CHECK_THROWS_AS(Context(100).spend(100), isl::exception);
}

}  // namespace
}  // namespace mlc::ir::affine
