#include "loops/affine/scan.h"

#include <doctest/doctest.h>

#include "loops/evaluate.h"
#include "loops/ir/print.h"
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

TEST_CASE("scanning a set visits the points of its condition, once each and in order") {
  const Expr i = Expr::variable("i");
  const Expr j = Expr::variable("j");
  for (int seed = 0; seed < 70 / kSampling; ++seed) {
    Random random(seed);
    const Expr condition = random_condition(random);
    Context context;
    const Space space(context, {"i", "j"});
    const isl::set square(context.get(), "{ [i, j] : 0 <= i, j < 9 }");
    const isl::set points = space.where(condition).value().intersect(square);
    const Body loops = scan(space, points, isl::set(context.get(), "[N] -> { : N >= 0 }"),
                            [](const Substitution& point) { return stamp(point.at("i"), point.at("j")); });
    const Expr translated = space.condition_for(points, square);
    INFO(to_string(condition), "\n", to_string(loops), "\n", to_string(translated));
    for (const int64_t size : {0, 3, 8}) {
      const std::vector<int64_t> expected = visits_of(square_around({If{condition, stamp(i, j)}}), size);
      CHECK(visits_of(loops, size) == expected);
      CHECK(visits_of(square_around({If{translated, stamp(i, j)}}), size) == expected);
    }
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

}  // namespace
}  // namespace mlc::ir::affine
