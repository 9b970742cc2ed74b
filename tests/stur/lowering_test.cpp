// Each way to lower a nest is reached, and gives right values.

#include <doctest/doctest.h>

#include <algorithm>

#include "loops/ir/print.h"
#include "loops/jit/compiled_program.h"
#include "loops/source/source.h"
#include "seeds.h"
#include "stur/parse/parse.h"
#include "stur/trial.h"
#include "support/mentions.h"
#include "support/random.h"
#include "support/text.h"
#include "targets.h"

namespace mlc::stur {
namespace {

struct Example {
  std::string rules;
  std::vector<std::string> tensors;
  /// What the printed loops must show.
  std::vector<std::string> marks;
  int64_t size = 37;

  Program program() const { return parse(with_extents(rules, tensors)); }
  ir::Sizes sizes() const { return {{"N", size}, {"M", 40}, {"W", 5}}; }
};

const std::string kLowerHalf = "S:U(i, j) := (j <= i)\nS:R(i, j, p, q) := (i < j) * (p = j) * (q = i)\n";

const std::vector<Example> kExamples = {
    {"C(a, b) := X(n, a) * X(n, b)", {"C N N", "X M N"}, {"contraction", "C.rows"}, 130},
    {"C(a, b) := X(n, a) * w(n) * X(n, b)", {"C N N", "X M N", "w M"}, {"C.rows", "C.columns", "parallel"}},
    {"C(a, b, c, d) := X(n, a) * X(n, b) * X(n, c) * X(n, d)", {"C N N N N", "X W+4 N"}, {"C.sums"}, 11},
    {"C(i, j) := L(i, k) * B(j, k)\nL:U(i, k) := (k <= i)",
     {"C N M", "L N N", "B M N"},
     {"contraction", "C.rows"},
     130},
    {"C(b, i, j) := L(b, i, k) * L(b, k, j)\nL:U(b, i, k) := (k <= i)",
     {"C W N N", "L W N N"},
     {"C.rows"},
     41},
    {"y(t) := H(t, s) * x(s)\nH:U(t, s) := (s = 0) * (t < W)\nH:R(t, s, p, q) := (0 < s <= t < s + W) * (p = "
     "t - s) * (q = 0)",
     {"y N+W", "H N+W N", "x N"},
     {"t_inner"},
     150},
    {"y(j) := L(i, j) * x(i)\nL:U(i, j) := (j <= i)", {"y N", "L N N", "x N"}, {"y_partial"}, 150},
    {kLowerHalf + "y(i) := S(i, j) * x(j)", {"y N", "S N N", "x N"}, {"y_partial"}, 150},
    {"s() := exp(L(i, j))\nL:U(i, j) := (j <= i)", {"L N N"}, {"s_partial"}},
    {"C(i, j) := A(j, i) + A(i, j) * x(i)", {"C N N", "A N N", "x N"}, {"j_inner"}, 70},
    {"@preprocess_start\nP(p) := L(i, j) * (j <= i) * (p = i * (i + 1) / 2 + j)\n@preprocess_end\n"
     "C(i, k) := P(p) * B(j, k) * (j <= i) * (p = i * (i + 1) / 2 + j)",
     {"C N M", "L N N", "B N M", "P N*(N+1)/2"},
     {"C.rows"}},
};

TEST_CASE("each way to lower a nest is right on each target") {
  size_t turn = 0;
  for (const Example& example : kExamples) {
    const Program program = example.program();
    for (const Target target : runnable_targets()) {
      if (++turn % std::min(kSampling, 3) != 0) continue;
      Options options = options_with_tiny_caches(example.sizes(), target);
      options.type = turn % 5 < 2 ? ir::Type::Float32 : ir::Type::Float64;
      const Compilation compilation = compile(program, options);
      INFO(example.rules, " on ", std::string(name_of(target)));
      for (const std::string& mark : example.marks) CHECK_MENTIONS(ir::to_string(compilation.main), mark);
      CHECK(compilation.warnings.empty());
      CHECK(Trial(program, options, compilation).fault_of_jit() == "");
    }
  }
}

TEST_CASE("a product runs in blocks with the work around it, and keeps no whole intermediate") {
  const std::vector<std::string> rules = {
      "y(i, j) := gelu(X(i, k) * B(k, j) + b(j))\nX:D(i, k) := (i < N) * (k < W)\nb:D(j) := (j < M)",
      "y(i, j) := 3 * X(i, k) * B(k, j) + Z(i, k) * B(k, j)\nB:D(k, j) := (k < W) * (j < M)\ny:D(i, j) := (i "
      "< N) * (j < M)",
      "outputs: y\nT(i, j) := X(i, k) * B(j, k)\nm(i) := max(T(i, j))\ny(i, j) := exp(T(i, j) + (-1) * "
      "m(i))\n"
      "X:D(i, k) := (i < N) * (k < W)\nB:D(j, k) := (j < M) * (k < W)",
      "outputs: y\nS(h, i, j) := Q(h, i, d) * K(h, j, d) * (j <= i)\nm(h, i) := max(S(h, i, j) * (j <= i))\n"
      "E(h, i, j) := exp(S(h, i, j) + (-1) * m(h, i)) * (j <= i)\nz(h, i) := E(h, i, j)\n"
      "y(h, i, d) := E(h, i, j) * K(h, j, d) * z^-1(h, i)\nQ:D(h, i, d) := (h < 24) * (i < 60) * (d < "
      "20)\nK:D(h, i, d) := (h < 24) * (i < 60) * (d < 20)"};
  for (const int seed : seeds(8 / std::min(kSampling, 2))) {
    Random random(static_cast<uint64_t>(seed));
    const Program program = parse("symbols: N, M, W\n" + rules[seed % rules.size()]);
    const std::vector<Target> targets = runnable_targets();
    Options options = options_for(
        {{"N", 400 + random.below(100)}, {"M", 260 + random.below(60)}, {"W", 2 + random.below(3)}},
        targets[random.below(targets.size())]);
    options.machine.profile.caches.l2 = 128 << 10;
    options.machine.threads = 1 + random.below(3);
    const Compilation compilation = compile(program, options);
    INFO("seed ", seed, '\n', ir::to_string(compilation.main));
    CHECK(compilation.main.body.size() == 1);
    CHECK(std::ranges::count(compilation.main.arrays, ir::Array::Role::Temporary, &ir::Array::role) == 0);
    CHECK(Trial(program, options, compilation).fault_of_jit() == "");
  }
}

TEST_CASE("temporaries share memory if they are not needed at the same time") {
  const Program program = parse(with_extents(
      "outputs: y\nT(i, j) := A(k, i) * B(k, j)\nU(i, j) := T(k, i) * B(k, j)\nV(i, j) := U(k, i) * B(k, j)\n"
      "X(i, j) := V(k, i) * B(k, j)\ny(i, j) := X(k, i) * A(k, j)",
      {"A N N"}));
  const Options options = options_for({{"N", 32}, {"M", 0}, {"W", 0}}, native_target());
  const Compilation compilation = compile(program, options);
  CHECK(std::ranges::count(compilation.main.arrays, ir::Array::Role::Temporary, &ir::Array::role) == 4);
  CHECK(jit::CompiledProgram(compilation.main, options.machine).workspace_bytes() < 4 * 32 * 32 * 8);
  CHECK(Trial(program, options, compilation).fault_of_jit() == "");
}

TEST_CASE("loops for source code are right at any size") {
  size_t turn = 0;
  for (const Example& example : kExamples) {
    if (++turn % kSampling != 0) continue;
    const Program program = example.program();
    Options options = options_for({});
    options.backend = turn % 2 == 0 ? Backend::Cpp : Backend::Cuda;
    const Compilation compilation = compile(program, options);
    if (options.backend == Backend::Cuda) CHECK_MENTIONS(ir::emit_cuda(compilation.main), "<<<");
    for (const int64_t size : {0, 1, 4}) {
      options.sizes = {{"N", size}, {"M", 3}, {"W", 2}};
      INFO(example.rules, " with N = ", size);
      CHECK(Trial(program, options, compilation).fault_of_evaluator() == "");
    }
  }
}

TEST_CASE("a schedule works on the rule's own loops, and other tensors keep theirs") {
  const Program program =
      parse(with_extents("outputs: C, y\nT(i, j) := 2 * B(i, j)\nC(i, j) := L(i, k) * T(k, j)\n"
                         "y(i) := L(i, k) * x(k)\nL:U(i, k) := (k <= i)",
                         {"C N M", "L N N", "B N M", "T N M", "x N", "y N"}));
  Options options = options_for({{"N", 9}, {"M", 21}, {"W", 0}}, native_target());
  for (const char* first : {"", "T: inline\n", "T: compute_at(C, i)\n"}) {
    options.schedule =
        concat(first, "C: split(j, 8, jo, ji); reorder(i, jo, k, ji); vectorize(ji); parallel(i)");
    INFO(options.schedule);
    const Compilation compilation = compile(program, options);
    CHECK_MENTIONS(ir::to_string(compilation.main), "jo");
    CHECK(Trial(program, options, compilation).fault_of_jit() == "");
  }
  options.schedule = "C: parallel(k)";
  CHECK_THROWS_AS(compile(program, options), Failure);
}

TEST_CASE("the zeros and the copies of a scheduled tensor still get vectors") {
  const Program program =
      parse(with_extents("C(i, j, l) := x(i) * x(j) * x(l) * v(k) * (k <= l)", {"C N N M", "x N+M", "v M"}));
  Options options = options_for({{"N", 9}, {"M", 40}, {"W", 0}}, native_target());
  options.schedule = "C: parallel(i)";
  const Compilation compilation = compile(program, options);
  REQUIRE(compilation.main.body.size() == 3);
  for (const ir::Stmt& stmt : compilation.main.body) {
    const auto loops = ir::statements_in<ir::For>(stmt.as<ir::Block>()->body);
    CHECK((loops.back()->kind == ir::LoopKind::Vectorized) == (stmt.as<ir::Block>()->name != "C"));
  }
  CHECK(Trial(program, options, compilation).fault_of_jit() == "");
}

TEST_CASE("threads may share the rows of a packed triangle") {
  const Program program = parse(with_extents("y(i, j) := 2 * A(i, j)\ny:P(i, j) := lower", {"A N N"}));
  Options options = options_for({{"N", 21}, {"M", 0}, {"W", 0}}, native_target());
  options.schedule = "y: parallel(i)";
  CHECK(Trial(program, options, compile(program, options)).fault_of_jit() == "");
}

TEST_CASE("iters fixes the order of loops") {
  const Program program =
      parse(with_extents("iters: G -> n, b\nG(a, b) := X(n, a) * X(n, b)", {"G N N", "X M N"}));
  const Options options = options_with_tiny_caches({{"N", 30}, {"M", 20}, {"W", 0}}, native_target());
  const Compilation compilation = compile(program, options);
  std::string order;
  ir::visit(compilation.main.body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::For>();
    if (loop != nullptr && (loop->variable == "n" || (!order.empty() && order.size() < 3)))
      order += loop->variable;
  });
  CHECK(order == "nba");
  CHECK(Trial(program, options, compilation).fault_of_jit() == "");
}

}  // namespace
}  // namespace mlc::stur
