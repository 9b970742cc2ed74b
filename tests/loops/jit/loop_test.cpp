#include "loops/jit/agreement.h"

namespace mlc::jit::testing {
namespace {

const Expr io = var("io");
const Expr jo = var("jo");

enum class Structure : uint8_t { Dense, UpperResult, LowerFactor, Banded };

/// C += A B in tiles. `order` names the loops inside a tile, outermost first.
Program tiled_product(Type type, Structure structure, std::string_view order, const Shape& sizes,
                      int64_t rows, int64_t columns) {
  const Array a = input("A", {sizes[0], sizes[2]}, type);
  const Array b = input("B", {sizes[2], sizes[1]}, type);
  const Array c = output("C", {sizes[0], sizes[1]}, type);
  const auto is_outside = [&](char outer, char inner) { return order.find(outer) < order.find(inner); };
  Body body = {update(at(c, {i, j}), at(a, {i, k}) * at(b, {k, j}))};
  for (auto name = order.rbegin(); name != order.rend(); ++name) {
    if (*name == 'i') {
      const Expr end = min(io * rows + rows, sizes[0]);
      const bool follows_j = structure == Structure::UpperResult && is_outside('j', 'i');
      body = {loop_from(i, io * rows, follows_j ? min(end, j + 1) : end, body, LoopKind::Unrolled)};
    } else if (*name == 'j') {
      Expr begin = jo * columns;
      Expr end = min(begin + columns, sizes[1]);
      if (structure == Structure::UpperResult && is_outside('i', 'j')) begin = max(begin, i);
      if (structure >= Structure::LowerFactor && is_outside('k', 'j')) end = min(end, k + 1);
      if (structure == Structure::Banded && is_outside('k', 'j')) begin = max(begin, k - 20);
      body = {loop_from(j, begin, end, body, kVectorized)};
    } else {
      const bool follows_j = structure >= Structure::LowerFactor && is_outside('j', 'k');
      const Expr end = follows_j && structure == Structure::Banded ? min(j + 21, sizes[2]) : sizes[2];
      body = {loop_from(k, follows_j ? j : 0, end, body)};
    }
  }
  return {{},
          {a, b, c},
          {loop(io, ceil_div(sizes[0], rows), {loop(jo, ceil_div(sizes[1], columns), body)},
                LoopKind::Parallel)}};
}

TEST_CASE("register tiles are right at edges and along diagonals, in every order of their loops") {
  Random random(7);
  for (const Structure structure :
       {Structure::Dense, Structure::UpperResult, Structure::LowerFactor, Structure::Banded}) {
    for (const std::string_view order : {"kij", "kji", "ikj", "ijk", "jik", "jki"}) {
      for (int round = 0; round < (kSampling == 1 ? 3 : 1); ++round) {
        const Shape sizes = {1 + random.below(14), 1 + random.below(50), 1 + random.below(40)};
        const int64_t rows = 1 + random.below(6);
        const int64_t columns = std::array{3, 8, 16, 20, 32}[random.below(5)];
        check_agreement(tiled_product(kRealTypes[random.below(2)], structure, order, sizes, rows, columns),
                        1 + round);
      }
    }
  }
}

TEST_CASE("rows of any length and distance are transposed in registers, and nothing beside them is read") {
  Random random(11);
  for (int round = 0; round < 160 / kSampling; ++round) {
    const Type type = kNumberTypes[random.below(4)];
    const int64_t rows = 1 + random.below(40);
    const int64_t length = 1 + random.below(11);
    const int64_t distance = random.below(2) == 0 ? length : 2 + random.below(12);
    const Array x = input("x", {(rows - 1) * distance + length}, type);
    const Array y = output("y", {length, rows}, random.below(4) == 0 ? Type::Float64 : type);
    const Expr row = (random.below(4) == 0 ? rows - 1 - i : i) * distance;
    const auto element = [&](const Expr& column) { return Expr::cast(y.type, at(x, {row + column})); };
    const Expr beyond = choose(less(row + length, x.shape[0]), element(length), element(0));
    Expr sum = beyond;
    for (int64_t column = 0; column < length; ++column)
      sum = sum + element(column) * Expr::constant(y.type, column + 1);
    const Stmt copy = assign(at(y, {k, i}), element(k));
    const Stmt guarded = If{less(row + k, x.shape[0]), {assign(at(y, {0, i}), element(k))}};
    const LoopKind kind = random.below(2) == 0 ? LoopKind::Serial : LoopKind::Unrolled;
    for (const Stmt& nest :
         {loop(i, rows, {assign(at(y, {0, i}), sum)}, kVectorized),
          loop(k, length, {loop(i, rows, {copy}, kVectorized)}, kind),
          loop(i, rows, {loop(k, length, {update(at(y, {0, i}), element(k))}, kind)}, kVectorized),
          loop(i, rows, {loop(k, length + 3, {guarded}, kind)}, kVectorized)}) {
      check_agreement({{}, {x, y}, {nest}});
    }
  }
}

TEST_CASE("reductions of every type run along lanes, across them, and under conditions") {
  constexpr int64_t kRows = 37;
  for (const Type type : kNumberTypes) {
    const Array a = input("A", {kRows, kRows}, type);
    const Array sums = output("sums", {8, kRows}, type);
    const Expr element = at(a, {i, j});
    for (const Update kind : {Update::Add, Update::Max}) {
      const Body updates = {
          update(at(sums, {0, i}), element, kind),
          update(at(sums, {0, j}), element * at(a, {0, i}), kind),
          update(at(sums, {1, 0}), element, kind),
          If{less(element, at(a, {j, i})),
             {update(at(sums, {2, i}), element, kind), update(at(sums, {3, j}), element, kind)}},
          If{less(i + 9, kRows), {update(at(sums, {4, i + 9}), element, kind)}},
          If{less(j + i, 20), {update(at(sums, {7, j + 17}), element, kind)}},
      };
      for (const LoopKind inner : kScalarAndVector) {
        check_agreement({{}, {a, sums}, {loop(i, kRows, {loop(j, kRows, updates, inner)})}});
        check_agreement({{}, {a, sums}, {loop(i, kRows, {loop_from(j, i / 2, i, updates, inner)})}});
      }
      check_agreement({{}, {a, sums}, {loop(i, kRows, {loop(j, kRows, updates)}, kVectorized)}});
    }
  }
}

TEST_CASE("an update that never runs touches nothing, though its element is the same in every pass") {
  const Array a = input("A", {50});
  const Array y = output("y", {4});
  const Stmt far_update = update(at(y, {i + 4}), at(a, {j}));
  for (const LoopKind kind : kScalarAndVector) {
    check_agreement(
        {{}, {a, y}, {loop(i, 3, {loop(j, 50, {If{less(f32(100), at(a, {j})), {far_update}}}, kind)})}});
    check_agreement({{}, {a, y}, {loop(i, 3, {loop(k, 5, {loop(j, i * i - 2 * i, {far_update}, kind)})})}});
  }
}

TEST_CASE("stencils are right at their borders, whether they clamp, pad or skip") {
  for (const int64_t width : {2, 70, 300}) {
    const Array a = input("A", {3, width});
    const Array y = output("y", {3, width});
    const Expr place = j + 2 * k - i - 2;
    const Expr is_inside = binary(Op::And, less(-1, place), less(place, width));
    for (const Stmt& tap : {update(at(y, {i, j}), at(a, {i, min(max(place, 0), width - 1)})),
                            update(at(y, {i, j}), choose(is_inside, at(a, {i, place}), f32(0.5))),
                            Stmt(If{is_inside, {update(at(y, {i, j}), at(a, {i, place}))}})}) {
      check_agreement({{}, {a, y}, {loop(i, 3, {loop(j, width, {loop(k, 3, {tap})}, kVectorized)})}});
      check_agreement({{}, {a, y}, {loop(i, 3, {loop(k, 3, {loop(j, width, {tap}, kVectorized)})})}});
    }
  }
}

TEST_CASE("loads see the stores before them") {
  const Array a = input("A", {40});
  const Array y = output("y", {40});
  const Body running = {
      assign(at(y, {i}), at(y, {max(i - 1, 0)}) + at(a, {i})), update(at(y, {0}), at(y, {3})),
      If{less(at(y, {0}), f32(0)), {assign(at(y, {3}), at(a, {i}))}}, assign(at(y, {1}), at(y, {3}))};
  for (const LoopKind kind : {LoopKind::Serial, LoopKind::Unrolled})
    check_agreement({{}, {a, y}, {loop(i, 12, running, kind)}});
}

TEST_CASE("each thread and each lane has its own locals") {
  const Array a = input("A", {45, 9});
  const Array y = output("y", {45});
  const Array row = temporary("row", {i % 4 + 6});
  const Array total = temporary("total", {});
  const Body body = {
      loop(j, 6, {assign(at(row, {j}), at(a, {i, j}) + f32(1))}),
      Block{"total", {}, {reduction(k, 6, {sum_into(at(total, {}), at(row, {5 - k}) * at(a, {i, k}))})}},
      assign(at(y, {i}), at(total, {}))};
  for (const LoopKind kind : {LoopKind::Parallel, kVectorized, LoopKind::BlockX, LoopKind::ThreadY}) {
    const Stmt nest = loop(i, 45, {Block{"", {row, total}, body}}, kind);
    check_agreement({{}, {a, y}, {nest, nest}}, 3);
  }
}

TEST_CASE("parallel loops nest, and lie inside other statements") {
  const Array a = input("A", {7, 70});
  const Array y = output("y", {3, 7, 70});
  const Stmt store = update(at(y, {k, i, j}), at(a, {i, j}));
  for (const int threads : {1, 2, 5}) {
    const Stmt both =
        loop_from(i, 1, 7, {loop_from(j, 2, 70, {store}, LoopKind::Parallel)}, LoopKind::Parallel);
    const Stmt ragged =
        loop_from(i, k, 7 - 3 * k, {loop(j, 9 * i, {store}, LoopKind::Parallel)}, LoopKind::Parallel);
    check_agreement({{}, {a, y}, {loop(k, 3, {If{less(at(a, {k, 0}), f32(1)), {both}}, ragged})}}, threads);
  }
}

TEST_CASE("a large output is streamed at any alignment") {
  const int64_t rows = std::max(host_profile().caches.l3, 8 * host_profile().caches.l2) / 1000;
  const Array a = input("A", {999});
  const Array y = output("y", {rows, 999});
  const Program program{
      {},
      {a, y},
      {loop_from(
          i, rows - 20, rows,
          {loop(j, 999, {assign(at(y, {i, j}), at(a, {j}) + Expr::cast(Type::Float32, i))}, kVectorized)})}};
  for (const Target target : runnable_targets()) {
    std::vector<float> values(999, 0.5F);
    const GuardedBuffer result(rows * 999 * 4);
    run_compiled(program, std::array<void*, 2>{values.data(), result.data()}, target);
    for (int64_t n = (rows - 21) * 999; n < rows * 999; ++n) {
      const int64_t row = n / 999;
      REQUIRE(result.as<float>()[n] == (row < rows - 20 ? 0 : static_cast<float>(row) + 0.5F));
    }
  }
}

TEST_CASE("long float32 sums stay accurate") {
  constexpr int64_t kTerms = 4'000'000 / kSampling;
  const Array a = input("A", {100});
  const Array sum = output("sum", {});
  const Expr tenth = at(a, {j}) * f32(0) + f32(0.1);
  const Stmt constant_sum = update(at(sum, {}), f32(0.1));
  for (const Stmt& nest :
       {loop(i, kTerms, {constant_sum}), loop(i, kTerms, {constant_sum}, kVectorized),
        loop(i, kTerms / 100, {loop(j, 100, {update(at(sum, {}), tenth)}, kVectorized)})}) {
    for (const Target target : runnable_targets()) {
      std::array<float, 100> values{};
      float total = 0;
      run_compiled({{}, {a, sum}, {nest}}, std::array<void*, 2>{values.data(), &total}, target);
      // Adding in sequence is off by several percent.
      CHECK(total == doctest::Approx(0.1 * kTerms).epsilon(1e-4));
    }
  }
}

}  // namespace
}  // namespace mlc::jit::testing
