#include <doctest/doctest.h>

#include "compiled_source.h"
#include "loops/hand_built.h"
#include "loops/source/identifiers.h"

namespace mlc::ir::hand_built {
namespace {

constexpr const char* kNoWarnings = "-Wall -Wextra -Werror -Wno-unknown-pragmas";

/// Programs whose source is compiled together, and then compared with the evaluator.
class Trials {
 public:
  explicit Trials(int (SourceBatch::*add_source)(const Program&)) : add_source_(add_source) {}

  void add(const Program& program, const std::vector<Sizes>& all_sizes = {{}}) {
    const int number = (batch_.*add_source_)(program);
    for (const Sizes& sizes : all_sizes) trials_.push_back({number, bind_symbols(program, sizes), sizes});
  }

  void check() {
    for (const auto& [number, program, sizes] : trials_) {
      const std::string text = to_string(program);
      INFO(text);
      const Arguments expected(program), actual(program);
      evaluate(program, expected.pointers());
      batch_.run(number, actual.pointers(), sizes);
      actual.check_agrees_with(expected);
    }
  }

  const SourceBatch& batch() const { return batch_; }

 private:
  struct Trial {
    int number;
    Program program;
    Sizes sizes;
  };

  int (SourceBatch::*add_source_)(const Program&);
  SourceBatch batch_{kNoWarnings};
  std::vector<Trial> trials_;
};

const Expr i = var("i"), j = var("j"), k = var("k"), n = var("N"), m = var("M");
const std::vector<Sizes> kSomeSizes = {{{"N", 0}, {"M", 3}}, {{"N", 1}, {"M", 0}}, {{"N", 37}, {"M", 70}}};

/// Each operation of a type on all pairs of some values, extreme ones among them.
Program every_operation(Type type, LoopKind kind) {
  const Array x = input("X", {16}, type);
  const auto number = [type](int64_t value) { return Expr::integer_constant(type, value); };
  const Expr lowest =
      is_real(type) ? Expr::constant(type, -INFINITY) : number(type == Type::Int32 ? INT32_MIN : INT64_MIN);
  const Expr odd = is_real(type) ? Expr::constant(type, NAN) : number(-1);
  const auto value = [&](const Expr& index) {
    return choose(less(index, 1), lowest,
                  choose(less(index, 2), odd, choose(less(index, 3), number(0), at(x, {index}))));
  };
  const Expr a = value(i), b = value(j);
  const Expr either = Expr::apply(
      Op::Or, {Expr::apply(Op::And, {less(a, b), less(i, 9)}), unary(Op::Not, less(b, number(1)))});
  std::vector<Expr> results = {a + b,
                               a - (b - a),
                               a * b,
                               a / b,
                               min(a, b),
                               max(a, b),
                               Expr::cast(type, either),
                               Expr::cast(type, (i - 7) / (j - 3) + (i - 7) % 4),
                               Expr::cast(type, i * 6364136223846793005 % 7)};
  for (const Op op : {Op::Negate, Op::Abs, Op::Relu}) results.push_back(unary(op, a));
  for (const Op op : {Op::LessOrEqual, Op::Equal, Op::NotEqual})
    results.push_back(Expr::cast(type, Expr::apply(op, {a, b})));
  if (is_integer(type)) results.push_back(a % b);
  for (const Op op : {Op::Sqrt, Op::Exp, Op::Log, Op::Tanh, Op::Sigmoid, Op::Erf, Op::Gelu}) {
    if (is_real(type)) results.push_back(unary(op, a));
  }
  const Array y = output("Y", {std::ssize(results), 16, 16}, type);
  Body stores;
  for (const Expr& result : results) stores.push_back(assign(at(y, {std::ssize(stores), i, j}), result));
  return {{}, {x, y}, {loop(i, 16, {loop(j, 16, stores)}, kind)}};
}

/// Y[i] = the sum over the lower triangle's row of 2 A[i, k], by way of a temporary, and then its largest
/// term.
Program triangular_sums(LoopKind outer, LoopKind inner, LoopKind summing) {
  const Array a = input("A", {n, m}), t = temporary("T", {n, m}), y = output("Y", {n}), z = output("Z", {n});
  return {
      {"N", "M"},
      {a, t, y, z},
      {Block{"T",
             {},
             {loop(i, n, {loop(j, m, {assign(at(t, {i, j}), at(a, {i, j}) * f32(2))}, inner)}, outer)}},
       loop(i, n, {reduction(k, min(i + 1, m), {sum_into(at(y, {i}), at(t, {i, k}))}, summing)}, outer),
       reduction(k, m, {loop(i, n, {Store{"Z", {i}, at(t, {i, k}), Update::Max, f32(-INFINITY)}}, inner)})}};
}

/// Each row goes through a local, and comes out reversed.
Program reversed_rows(const Expr& width, LoopKind outer, LoopKind inner) {
  const Array a = input("A", {n, width}), row = temporary("row", {width}), y = output("Y", {n, width});
  const Body body = {loop(j, width, {assign(at(row, {j}), at(a, {i, j}))}, inner),
                     assign(at(row, {0}), at(row, {0}) + f32(1)),
                     loop(j, width, {assign(at(y, {i, j}), at(row, {width - 1 - j}))}, inner)};
  return {{"N", "M"}, {a, y}, {loop(i, n, {Block{"", {row}, body}}, outer)}};
}

Program awkward_names(LoopKind kind) {
  const Expr size = var("EOF"), index = var("int");
  Program program{{"EOF", "unused"}, {input("never read", {2})}, {}};
  Body stores;
  for (const char* name : {"int", "int_", "a.b", "a_b", "größe", "1st", "NAN", "M_PI", "fn", "op", "std",
                           "errno", "threadIdx", "x\"\n*/\\"}) {
    program.arrays.push_back(output(name, {size}));
    stores.emplace_back(Block{name,
                              {},
                              {assign(at(program.arrays.back(), {index}),
                                      Expr::cast(Type::Float32, max(index, std::ssize(stores))))}});
  }
  program.body = {loop(index, size, stores, kind)};
  return program;
}

TEST_CASE("emitted C++ agrees with the evaluator" * doctest::skip(!kCanCompileSource)) {
  Trials trials(&SourceBatch::add_cpp);
  for (const Type type : {Type::Int32, Type::Int64, Type::Float32, Type::Float64})
    trials.add(every_operation(type, LoopKind::Unrolled));
  trials.add(triangular_sums(LoopKind::Parallel, LoopKind::Vectorized, LoopKind::Vectorized), kSomeSizes);
  trials.add(triangular_sums(LoopKind::Vectorized, LoopKind::Parallel, LoopKind::Serial), kSomeSizes);
  trials.add(reversed_rows(m + 1, LoopKind::Parallel, LoopKind::Vectorized), kSomeSizes);
  trials.add(reversed_rows(5, LoopKind::Parallel, LoopKind::Unrolled), kSomeSizes);
  trials.add(awkward_names(LoopKind::Serial), {{{"EOF", 20}, {"unused", 0}}});
  trials.check();
}

TEST_CASE("emitted CUDA compiles, and agrees with the evaluator on the CPU" *
          doctest::skip(!kCanCompileSource)) {
  Trials trials(&SourceBatch::add_cuda);
  for (const Type type : {Type::Int32, Type::Int64, Type::Float32, Type::Float64})
    trials.add(every_operation(type, LoopKind::ThreadX));
  trials.add(triangular_sums(LoopKind::BlockX, LoopKind::ThreadX, LoopKind::Serial),
             {kSomeSizes[0], kSomeSizes[1], {{"N", 5}, {"M", 9}}});
  trials.add(triangular_sums(LoopKind::ThreadZ, LoopKind::BlockY, LoopKind::Unrolled),
             {{{"N", 70}, {"M", 3}}});
  trials.add(reversed_rows(1100, LoopKind::BlockX, LoopKind::ThreadY), {{{"N", 2}, {"M", 0}}});
  trials.add(reversed_rows(6, LoopKind::ThreadX, LoopKind::Serial), kSomeSizes);
  trials.add(reversed_rows(m + 1, LoopKind::Serial, LoopKind::BlockZ), {{{"N", 3}, {"M", 4}}});
  trials.add(awkward_names(LoopKind::ThreadX), {{{"EOF", 20}, {"unused", 0}}});
  trials.check();
  if (kHasNvcc) CHECK_NOTHROW(trials.batch().compile_with_nvcc());
}

TEST_CASE("an emitted main takes the sizes, and times the preprocessing apart" *
          doctest::skip(!kCanCompileSource)) {
  const Array a = input("A", {n}), y = output("Y", {n});
  const Expr doubled = at(input("P", {n}), {i});
  const Program preprocessing{
      {"N"}, {a, output("P", {n})}, {loop(i, n, {assign(doubled, at(a, {i}) * f32(2))})}};
  const Program program{{"N"},
                        {a, input("P", {n}), y},
                        {loop(i, n, {assign(at(y, {i}), doubled / at(a, {i}))}, LoopKind::BlockX)}};
  for (const auto emit : {emit_cpp, emit_cuda}) {
    const std::string source =
        emit(program, {.function = "ratio", .preprocessing = preprocessing, .with_main = true});
    const std::string printed = SourceBatch(kNoWarnings).run_main(source, "21 && ! ./main");
    for (const char* part : {"preprocess: 0.", "ratio: 0.", "sum of Y: 42\n", "give these sizes: N"})
      CHECK_MENTIONS(printed, part);
  }
}

TEST_CASE("emitted C++ reads like a person's") {
  const std::string source =
      emit_cpp(triangular_sums(LoopKind::Parallel, LoopKind::Vectorized, LoopKind::Vectorized));
  CHECK_MENTIONS(
      source,
      "void fn(const float* __restrict A, float* __restrict Y, float* __restrict Z, int64_t N, int64_t M) {");
  CHECK_MENTIONS(source, R"(
  #pragma omp parallel for
  for (int64_t i = 0; i < N; ++i) {
    #pragma omp simd
    for (int64_t j = 0; j < M; ++j) {
      T[i * M + j] = A[i * M + j] * 2.0f;
)");
  CHECK_MENTIONS(source, "#pragma omp simd reduction(+ : sum)");
  CHECK(to_identifier("weights") == "weights");
  CHECK(to_identifier("T.j") == "T_j");
  CHECK_MENTIONS(refusal_of(Cause::InvalidOption, [] { emit_cpp({}, {.function = "main"}); }), "'main'");
}

TEST_CASE("bindings that CUDA cannot express are refused") {
  const auto refusal = [](const Program& program) {
    return refusal_of(Cause::IllegalSchedule, [&] { emit_cuda(program); });
  };
  CHECK_MENTIONS(refusal(reversed_rows(4, LoopKind::Parallel, LoopKind::Serial)),
                 "'Y', 'row': no loop is bound");
  CHECK_MENTIONS(refusal(reversed_rows(4, LoopKind::BlockX, LoopKind::BlockY)),
                 "lie between 'j' (blockIdx.y)");
  CHECK_MENTIONS(refusal(reversed_rows(4, LoopKind::ThreadX, LoopKind::ThreadY)),
                 "lie between 'j' (threadIdx.y)");
  CHECK_MENTIONS(refusal(reversed_rows(m, LoopKind::BlockX, LoopKind::ThreadX)), "'row' that a block keeps");
  CHECK_MENTIONS(refusal(reversed_rows(100'000, LoopKind::BlockX, LoopKind::Serial)),
                 "'row' that a thread keeps");
  CHECK_MENTIONS(refusal(triangular_sums(LoopKind::BlockX, LoopKind::BlockX, LoopKind::Serial)),
                 "another loop with that index");
  CHECK_MENTIONS(refusal(triangular_sums(LoopKind::Serial, LoopKind::Serial, LoopKind::ThreadX)),
                 "is a reduction");
}

}  // namespace
}  // namespace mlc::ir::hand_built
