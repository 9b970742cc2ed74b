#include "loops/jit/agreement.h"
#include "loops/jit/dense_contraction.h"

namespace mlc::jit::testing {
namespace {

constexpr LoopKind kEngine = LoopKind::Contraction;

/// Checks the values, and whether the engine's kernels computed them.
void check_contraction(const Program& program, bool uses_engine = true) {
  for (const int threads : {1, 2}) check_agreement(program, threads);
  const CompiledProgram compiled(program, {native_target(), host_profile()});
  INFO(to_string(program));
  CHECK(compiled.listings().front().name.ends_with("_loops") != uses_engine);
}

TEST_CASE("dense nests run on the contraction engine") {
  for (const Type type : kRealTypes) {
    const Array a = input("A", {21, 30}, type);
    const Array b = input("B", {30, 19}, type);
    const Array c = output("C", {21, 19}, type);
    const auto nest = [&](const Stmt& store, const Expr& terms) {
      return Program{{}, {a, b, c}, {loop(i, 21, {loop(j, 19, {reduction(k, terms, {store})})}, kEngine)}};
    };
    const Expr element = at(c, {i, j});
    check_contraction(nest(sum_into(element, at(a, {i, k}) * at(b, {k, j})), 30));
    check_contraction(nest(sum_into(element, at(a, {i, k}) * at(b, {k, j})), 0));
    check_contraction(nest(update(at(c, {20 - i, j}), at(a, {i, 29 - k}) * at(b, {k, 18 - j})), 30));
    check_contraction(nest(sum_into(element, at(a, {i, j + k}) * at(b, {k, 3})), 11));
    check_contraction(nest(sum_into(element, at(a, {0, k}) * at(b, {k, j})), 30));
    check_contraction(nest(sum_into(element, at(b, {i + k, j})), 9));
    check_contraction(nest(update(element, at(a, {i, k})), 9));
    for (const Expr& value :
         {at(a, {j, i}), at(a, {i, 0}) * at(b, {0, j}), at(a, {i, 2}), Expr::constant(type, 0)}) {
      check_contraction({{}, {a, b, c}, {loop(i, 21, {loop(j, 19, {assign(element, value)})}, kEngine)}});
    }
  }
}

TEST_CASE("blocks of a triangle run on the engine, with their edges") {
  constexpr int64_t kSize = 37;
  const Expr io = var("io");
  const Expr jo = var("jo");
  const Expr ko = var("ko");
  const Array x = input("X", {kSize, kSize});
  const Array g = output("G", {kSize, kSize});
  const auto block = [&](const Expr& variable, const Expr& outer, Body body,
                         LoopKind kind = LoopKind::Serial) {
    return For{variable.name(), 16 * outer,     min(16 * outer + 16, kSize), kind,
               variable == k,   std::move(body)};
  };
  const Stmt product =
      block(i, io, {block(j, jo, {block(k, ko, {sum_into(at(g, {i, j}), at(x, {k, i}) * at(x, {k, j}))})})},
            kEngine);
  const Stmt mirror = block(i, io, {block(j, jo, {assign(at(g, {j, i}), at(g, {i, j}))})}, kEngine);
  check_contraction({{},
                     {x, g},
                     {loop(io, 3, {loop_from(jo, io, 3, {reduction(ko, 3, {product})})}, LoopKind::Parallel),
                      loop(io, 3, {loop_from(jo, io + 1, 3, {mirror})})}});
}

TEST_CASE("the engine applies the numbers among a sum's factors") {
  const Array a = input("A", {19, 23});
  const Array c = output("C", {19, 19});
  const Expr value = f32(-1.5) * at(a, {i, k}) * at(a, {j, k}) * f32(3);
  for (const Stmt& store : {sum_into(at(c, {i, j}), value), update(at(c, {i, j}), value)})
    check_contraction({{}, {a, c}, {loop(i, 19, {loop(j, 19, {reduction(k, 23, {store})})}, kEngine)}});
}

TEST_CASE("other nests are not recognized, and run as loops") {
  const Array a = input("A", {80, 80});
  const Array c = output("C", {160});
  const Expr product = at(a, {i, k}) * at(a, {k, i});
  const auto nest = [&](const Stmt& store, const Expr& terms = 80) {
    return loop(i, 80, {reduction(k, terms, {store})}, kEngine);
  };
  for (const Stmt& stmt :
       {nest(update(at(c, {i + k}), product)), nest(update(at(c, {i}), product), i),
        nest(update(at(c, {i}), at(a, {i, k}) * product)), nest(update(at(c, {i}), at(a, {i, k / 2}))),
        nest(update(at(c, {i}), product, Update::Max)), nest(assign(at(c, {i}), product)),
        nest(update(at(c, {i}), at(a, {i, k}) * at(c, {80 + k})))}) {
    CHECK_FALSE(match_dense_contraction(*stmt.as<For>(), std::array{a, c}).has_value());
    check_contraction({{}, {a, c}, {stmt}}, false);
  }
  const Stmt with_many_shapes = loop(i, 80, {reduction(k, i, {sum_into(at(c, {i}), product)}, kEngine)});
  check_contraction({{}, {a, c}, {with_many_shapes}}, false);
}

}  // namespace
}  // namespace mlc::jit::testing
