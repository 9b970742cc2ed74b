#include <MachineLearningCompiler/Loops.h>
#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "api/fixtures.h"
#include "isa/host.h"

namespace mlc::loops {
namespace {

using Floats = std::vector<float>;
using Names = LoopNest::Names;

Floats counting(size_t count) {
  Floats numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  return numbers;
}

/// Y[i, j] = 2 A[i, j] + 1, by way of T.
LoopNest two_stages(const Expr& rows) {
  const Axis i("i", rows), j("j", 6);
  const TensorExpr a = placeholder("A", Type::Float32, {rows, 6});
  const TensorExpr t = compute("T", {i, j}, 2 * a(i, j));
  return LoopNest({compute("Y", {i, j}, t(i, j) + 1)});
}

void check_two_stages(const CompiledNest& code, size_t rows) {
  Floats y(rows * 6), expected = counting(rows * 6);
  for (float& number : expected) number = 2 * number + 1;
  CHECK_OK(code.run({{"Y", y}, {"A", counting(rows * 6)}}));
  CHECK(y == expected);
}

TEST_CASE("C++ numbers take the type of the other operand, and tensors promote as in C++") {
  const Axis i("i", 4);
  const Expr single = placeholder("F", Type::Float32, {})(), twice = placeholder("D", Type::Float64, {})();
  const Expr small = placeholder("I", Type::Int32, {})();
  for (const Expr& expr : {single * 0.5, 1 / single, single + i, single * (i * 0.5), small * single,
                           single / sqrt(i), (i < 2) * single, single * select(i < 2, 1.0, 0.0),
                           select(i < 2, single, 0), small * 0.5F, max(single, 0)}) {
    CHECK_MESSAGE(expr.type() == Type::Float32, expr.to_string());
  }
  for (const Expr& expr :
       {single + twice, twice * 0.5F, i * 0.5, exp(small), single + cast(Type::Float64, 1)}) {
    CHECK_MESSAGE(expr.type() == Type::Float64, expr.to_string());
  }
  for (const Expr& expr : {small + 1, small % size_t{3}, small * select(i < 2, 1, -1)})
    CHECK(expr.type() == Type::Int32);
  for (const Expr& expr : {small + i, small + 5'000'000'000, (i < 2) + (i < 3), Expr()})
    CHECK(expr.type() == Type::Int64);
  CHECK((!(single < 1) || true).type() == Type::Bool);
}

TEST_CASE("expressions and statements print simplified") {
  const Axis i("i", 4), k("k", 1, i + 1);
  const TensorExpr a = placeholder("A", Type::Float32, {8, symbol("N")}), y = output("Y", Type::Float32, {4});
  CHECK((a(i + i + 1 - 1, 0) * 1 + 0.5).to_string() == "A[i * 2, 0] + 0.5");
  CHECK(relu(sum_over(k, a(i, k))).to_string() == "relu(sum(A[i, k] for k in range(1, i + 1)))");
  CHECK(a.shape()[1].to_string() == "N");
  CHECK(for_loop(k, {store(y(i), y(i) + a(i, k))}).to_string() ==
        "for k in range(1, i + 1):  # reduction\n  Y[i] += A[i, k]\n");
  CHECK(a(i).to_string() == "error: 'A' has rank 2, but is given 1 index");
}

TEST_CASE("compute takes a function of any number of indices") {
  const TensorExpr a = placeholder("A", Type::Float32, {2, 3});
  const std::vector<Axis> axes = {{"i", 2}, {"j", 3}};
  const std::string text = LoopNest({compute("Y", axes, a(axes[0], axes[1]))}).to_string();
  CHECK(LoopNest({compute("Y", axes, [&](const auto& i, const auto& j) { return a(i, j); })}).to_string() ==
        text);
  CHECK(LoopNest({compute("Y", axes, [&](const std::vector<Expr>& indices) {
          return a.at(indices);
        })}).to_string() == text);
  CHECK_REFUSED(compute("Y", axes, [](const Expr& i) { return i; }).error(), ExecuteWrongDimension,
                "in 'Y': the tensor has rank 2");

  double scalar = 0;
  CHECK_OK(LoopNest({compute("Y", {}, [] { return 2.5; })}).compile().run({{"Y", &scalar, 1}}));
  CHECK(scalar == 2.5);
}

TEST_CASE("min_over reaches the lowest integer, keeps NaN, and starts from the highest value") {
  const Axis i("i", 4), k("k", i);
  const auto least_before = [&](Type type, auto terms) {
    const LoopNest nest({compute("Y", {i}, min_over(k, placeholder("A", type, {4})(k)))});
    auto least = terms;
    CHECK_OK(nest.compile().run({{"A", terms}, {"Y", least}}));
    return least;
  };
  using Ints = std::vector<int32_t>;
  using Longs = std::vector<int64_t>;
  CHECK(least_before(Type::Int32, Ints{5, INT32_MIN, 7, 0}) == Ints{INT32_MAX, 5, INT32_MIN, INT32_MIN});
  CHECK(least_before(Type::Int64, Longs{5, INT64_MIN, 7, 0}) == Longs{INT64_MAX, 5, INT64_MIN, INT64_MIN});
  CHECK(least_before(Type::Float32, Floats{5, 7, -2, 0}) == Floats{INFINITY, 5, 5, -2});
  CHECK(std::isnan(least_before(Type::Float32, Floats{5, NAN, -2, 0}).back()));
}

TEST_CASE("a fault travels to the nest, and its message names the tensor") {
  const Axis i("i", 4);
  const TensorExpr a = placeholder("A", Type::Float32, {4}), y = output("Y", Type::Float32, {4});
  const auto fault_of = [&](const Expr& value) {
    const TensorExpr t = compute("T", {i}, value);
    const LoopNest nest({compute("Y", {i}, t(i) + 1)});
    CHECK(nest.compile().run({}).message == nest.error().message);
    CHECK(nest.cpp_source().error.message == nest.error().message);
    CHECK(LoopNest(nest).unroll("Y", "i").message == nest.error().message);
    return nest.error();
  };
  CHECK_REFUSED(fault_of(exp(a(i, i)) + 1), ExecuteWrongDimension,
                "in 'T': 'A' has rank 1, but is given 2 indices");
  CHECK_REFUSED(fault_of(a(a(i))), WrongType, "an index of 'A' must be an integer");
  CHECK_REFUSED(fault_of(a(i) % 2), WrongType, "in 'T': '%' cannot take A[i] (float32)");
  CHECK_REFUSED(fault_of(select(i, 1, 2)), WrongType, "'select'");
  CHECK_REFUSED(fault_of(a(i) < 1), WrongType, "in 'T': a tensor cannot hold bool");
  CHECK_REFUSED(fault_of(a(i + 1)), OutOfBounds, "'A'");
  CHECK_REFUSED(fault_of(a(Axis("k", 4))), UnknownName, "in 'T': 'k'");
  CHECK_REFUSED(fault_of(sum_over(Axis("k", 0.5), 1)), WrongType, "the axis 'k'");
  CHECK_REFUSED(fault_of(sum_over({i, i}, 1)), InvalidProgram, "'i' twice");
  CHECK_REFUSED(fault_of(a(i) + placeholder("A", Type::Float32, {4})(i)), InvalidProgram,
                "two tensors are named 'A'");
  CHECK_REFUSED(fault_of(placeholder("B", Type::Float32, {-4})(i)), ExecuteWrongDimension, "'B'");
  CHECK_REFUSED(fault_of(symbol("i")), InvalidProgram, "'i' is already");
  CHECK_REFUSED(fault_of(temporary("U", Type::Int32, {})()), InvalidProgram, "nothing stores");
  CHECK_REFUSED(fault_of(cast(static_cast<Type>(9), i)), InvalidArgument, "no Type");
  CHECK_REFUSED(fault_of(TensorExpr()(i)), InvalidArgument, "empty");

  CHECK_REFUSED(LoopNest({a}).error(), InvalidProgram, "'A' cannot be an output");
  CHECK_REFUSED(compute("T", {{"k", 1, 4}}, 1).error(), InvalidProgram, "must start at 0");
  CHECK_REFUSED(LoopNest({store(a(0), 1)}).error(), InvalidProgram, "in 'A': an input");
  CHECK_REFUSED(LoopNest({store(compute("T", {}, 1)(), 1)}).error(), InvalidProgram, "'T' is computed");
  CHECK_REFUSED(LoopNest({store(y(0) + 1, 1)}).error(), InvalidProgram, "not to Y[0] + 1.0");
  CHECK_REFUSED(LoopNest({for_loop(i, {store(y(i), i)})}).error(), WrongType, "in 'Y': the value i is int64");
  CHECK_REFUSED(LoopNest({Stmt()}).error(), InvalidProgram, "no output");
  CHECK_REFUSED(LoopNest().compile().error(), InvalidArgument, "empty");
  CHECK_REFUSED(CompiledNest().run({}), InvalidArgument, "empty");
}

TEST_CASE("what grows without end meets a limit") {
  const Axis k("k", 2);
  const TensorExpr y = output("Y", Type::Int64, {});
  Expr squares = y(), chain = y(), sums = y();
  TensorExpr tensor = y;
  Stmt deep = store(y(), 1), wide = deep;
  for (int step = 0; step < 1100; ++step) {
    squares *= squares;
    chain = chain * y();
    sums = sum_over(k, sums + k);
    tensor = compute("T" + std::to_string(step), {}, tensor());
    deep = block("deep", {deep});
    wide = block("wide", {wide, wide});
  }
  for (const Error& error :
       {squares.error(), chain.error(), sums.error(), tensor.error(), deep.error(), wide.error()}) {
    CHECK_MESSAGE(error.type == ErrorType::LimitExceeded, error.message);
  }
}

TEST_CASE("each step is a method, does what its text does, and keeps the result") {
  const auto check_same = [](const LoopNest& nest, const std::string& text) {
    LoopNest other = two_stages(10);
    CHECK_OK(other.schedule(text));
    CHECK(nest.to_string() == other.to_string());
    check_two_stages(nest.compile(), 10);
  };
  LoopNest nest = two_stages(10);
  LoopNest fused = nest;
  CHECK_OK(nest.split("Y", "i", 4, "io", "ii"));
  CHECK_OK(nest.reorder("Y", {"j", "ii"}));
  CHECK_OK(nest.compute_at("T", "Y", "io"));
  CHECK_OK(nest.parallel("Y", "io"));
  CHECK_OK(nest.unroll("Y", "ii"));
  CHECK_OK(nest.vectorize("Y", "j"));
  check_same(nest,
             "Y: split(i, 4, io, ii); reorder(j, ii)\nT: compute_at(Y, io)\nY: parallel(io); unroll(ii); "
             "vectorize(j)");
  CHECK(nest.block_names() == Names{"Y", "T"});
  CHECK(nest.loop_names("Y") == Names{"io", "j", "ii"});

  CHECK_OK(fused.compute_inline("T"));
  CHECK_OK(fused.fuse("Y", {"i", "j"}, "f"));
  CHECK_OK(fused.split("Y", "f", {kInferred, 2, 4}, {"x", "y", "z"}));
  CHECK_OK(fused.bind("Y", "x", GpuIndex::BlockY));
  CHECK_OK(fused.bind("Y", "z", GpuIndex::ThreadX));
  CHECK(fused.block_names() == Names{"Y"});
  CHECK_MENTIONS(fused.cuda_source("twice").text, "twice_kernel_1<<<dim3(1, 8, 1), dim3(4, 1, 1)>>>(A, Y);");
  CHECK_MENTIONS(fused.cuda_source("twice").text, "__launch_bounds__(4)\ntwice_kernel_1(");
  check_two_stages(fused.compile(), 10);
}

TEST_CASE("blocks and loops are found by name, and a refused step changes nothing") {
  LoopNest nest = two_stages(10);
  const std::string before = nest.to_string();
  CHECK(nest.find_loop("T", "j").to_string() == "for j in range(6):  # spatial\n  T[i, j] = 2.0 * A[i, j]\n");
  CHECK(nest.find_block("Y").to_string().starts_with("block Y:  # reads T; writes Y\n"));
  CHECK_REFUSED(nest.find_block("Z").error(), UnknownName, "'Z'");
  CHECK_REFUSED(nest.find_loop("Y", "k").error(), UnknownName, "'Y' has no loop 'k'");
  CHECK(nest.loop_names("Z").empty());
  CHECK_REFUSED(nest.schedule("Y: unroll(j); parallel(k)"), UnknownName, "'k'");
  CHECK_REFUSED(nest.compute_inline("Y"), IllegalSchedule, "Y");
  CHECK_REFUSED(nest.split("Y", "i", 0, "io", "ii"), InvalidArgument, "split");
  CHECK_REFUSED(nest.bind("Y", "i", static_cast<GpuIndex>(6)), InvalidArgument, "GpuIndex");
  CHECK_REFUSED(nest.cuda_source().error, IllegalSchedule, "no loop is bound");
  CHECK_REFUSED(nest.cpp_source("two words").error, InvalidArgument, "'two words'");
  CHECK(nest.to_string() == before);
}

TEST_CASE("sizes are given at compilation, or fixed by the automatic schedule") {
  LoopNest nest = two_stages(symbol("N"));
  CHECK_OK(nest.split("Y", "i", 4, "io", "ii"));
  for (const int rows : {0, 1, 9}) check_two_stages(nest.compile({{"N", rows}}), rows);
  CHECK_REFUSED(nest.compile().error(), ExecuteWrongDimension, "'N' has no value");
  CHECK_REFUSED(nest.compile({{"N", 1}, {"M", 1}}).error(), UnknownName, "no size 'M'");
  CHECK_REFUSED(nest.compile({{"N", 1}}, CompileOptions().threads(-1)).error(), InvalidArgument, "thread");

  nest = two_stages(symbol("N"));
  CHECK_OK(nest.schedule_automatically({{"N", 50}}));
  CHECK_MENTIONS(nest.to_string(), "vectorized");
  check_two_stages(nest.compile(), 50);
  CHECK_REFUSED(nest.compile({{"N", 9}}).error(), ExecuteWrongDimension, "fixed it at 50");

  const Axis i("i", symbol("N"));
  const LoopNest prefix({compute("Y", {i}, placeholder("A", Type::Float32, {4})(i))});
  CHECK_OK(prefix.compile({{"N", 4}}).error());
  CHECK_REFUSED(prefix.compile({{"N", 5}}).error(), OutOfBounds, "'A'");
}

TEST_CASE("a run checks its arguments") {
  const CompiledNest code = two_stages(2).compile();
  Floats a = counting(12), y(12, -1);
  CHECK_REFUSED(code.run({{"A", a}}), InvalidArgument, "no data is given for 'Y'");
  CHECK_REFUSED(code.run({{"A", a}, {"A", a}, {"Y", y}}), InvalidArgument, "'A' is given twice");
  CHECK_REFUSED(code.run({{"A", a}, {"T", a}, {"Y", y}}), UnknownName, "the nest takes A, Y");
  CHECK_REFUSED(code.run({{"A", Floats(11)}, {"Y", y}}), ExecuteWrongDimension, "'A' has the shape 2x6");
  CHECK_REFUSED(code.run({{"A", std::vector<double>(12)}, {"Y", y}}), WrongType, "'A' is float32");
  CHECK_REFUSED(code.run({{"A", a}, {"Y", std::as_const(y)}}), InvalidArgument, "const");
  CHECK_REFUSED(code.run({{"A", static_cast<float*>(nullptr), 12}, {"Y", y}}), InvalidArgument, "null");
  const Target foreign = host_can_run(mlc::Target::Neon) ? Target::Avx2 : Target::Neon;
  const CompiledNest foreign_code = two_stages(2).compile({}, CompileOptions().target(foreign));
  CHECK_OK(foreign_code.error());
  CHECK_REFUSED(foreign_code.run({{"A", a}, {"Y", y}}), InvalidArgument, "this CPU cannot run");
  CHECK(y == Floats(12, -1));
}

// These declare their layouts as Eigen's matrices, Eigen's tensors and xtensor's arrays do.
struct StridedMatrix : Floats {
  static constexpr bool IsRowMajor = false;  // NOLINT(readability-identifier-naming)
  int row_count, row_step, column_step;

  int rows() const { return row_count; }
  int cols() const { return static_cast<int>(size()) / row_count; }
  int rowStride() const { return row_step; }     // NOLINT(readability-identifier-naming)
  int colStride() const { return column_step; }  // NOLINT(readability-identifier-naming)
};
template <int Order, int Rank>
struct OrderedTensor : Floats {
  enum { Layout = Order, NumIndices = Rank };
};
struct OrderedArray : Floats {
  enum class Order { row_major, column_major };  // NOLINT(readability-identifier-naming)
  Order order;

  Order layout() const { return order; }
  static std::vector<int> shape() { return {2, 6}; }
};

TEST_CASE("a container that declares another layout than row-major is refused") {
  const CompiledNest code = two_stages(2).compile();
  const Floats a = counting(12);
  Floats y(12);
  const auto run_on = [&](const auto& container) { return code.run({{"A", container}, {"Y", y}}); };
  CHECK_REFUSED(run_on(StridedMatrix{a, 2, 1, 2}), InvalidArgument, "'A' must be row-major");
  CHECK_REFUSED(run_on(StridedMatrix{a, 2, 8, 1}), InvalidArgument, "row-major");
  CHECK_REFUSED(run_on(OrderedTensor<0, 2>{a}), InvalidArgument, "row-major");
  CHECK_REFUSED(run_on(OrderedArray{a, OrderedArray::Order::column_major}), InvalidArgument, "row-major");
  CHECK_OK(run_on(StridedMatrix{a, 2, 6, 1}));
  CHECK_OK(run_on(StridedMatrix{a, 12, 1, 12}));
  CHECK_OK(run_on(OrderedTensor<1, 2>{a}));
  CHECK_OK(run_on(OrderedTensor<0, 1>{a}));
  CHECK_OK(run_on(OrderedArray{a, OrderedArray::Order::row_major}));
}

TEST_CASE("an input may overlap an output, but two outputs may not") {
  const Axis i("i", 4);
  const TensorExpr reversed = compute("Y", {i}, placeholder("A", Type::Float32, {4})(3 - i));
  Floats data = counting(4);
  CHECK_OK(LoopNest({reversed}).compile().run({{"A", data}, {"Y", data}}));
  CHECK(data == Floats{3, 2, 1, 0});
  const LoopNest both({reversed, compute("Z", {i}, 1.0F)});
  CHECK_REFUSED(both.evaluate({{"A", Floats(4)}, {"Y", data}, {"Z", data}}), InvalidArgument,
                "'Y' and 'Z' overlap");
}

TEST_CASE("an index from bad data is refused by the evaluator, and clamped by compiled code") {
  const Axis i("i", 3);
  const TensorExpr positions = placeholder("P", Type::Int64, {3});
  const LoopNest nest({compute("Y", {i}, placeholder("A", Type::Float32, {symbol("N")})(positions(i)))});
  const std::vector<int64_t> bad = {2, INT64_MAX, -5};
  Floats y(3, -1);
  CHECK_REFUSED(nest.evaluate({{"A", counting(4)}, {"P", bad}, {"Y", y}}, {{"N", 4}}), OutOfBounds,
                "outside 'A'");
  CHECK(y == Floats(3, -1));
  CHECK_OK(nest.compile({{"N", 4}}).run({{"A", counting(4)}, {"P", bad}, {"Y", y}}));
  CHECK(y == Floats{2, 3, 0});
  CHECK_OK(nest.compile({{"N", 0}}).run({{"A", Floats()}, {"P", bad}, {"Y", y}}));
  CHECK(y == Floats(3, 0));
}

TEST_CASE("compiled code stays inside its tensors wherever nothing can be proved") {
  const Axis i("i", 3);
  const TensorExpr a = placeholder("A", Type::Float32, {4});
  for (const Expr& value : {a(i * i * 1'000'000'000), select(a(i) > 0, a(i * 1'000'000'000), 0),
                            sum_over(Axis("k", min(cast(Type::Int32, a(i)), 1)), a(i * 1'000'000'000))}) {
    const CompiledNest code = LoopNest({compute("Y", {i}, value)}).compile();
    Floats y(3);
    CHECK_OK(code.run({{"A", counting(4)}, {"Y", y}}));
    CHECK(y == Floats{0, 3, 3});
  }
}

TEST_CASE("a matrix product that is built by hand is the same as a computed one") {
  const Axis i("i", 40), j("j", 50), k("k", 60), again("again", 2);
  const Expr term =
      placeholder("A", Type::Float32, {40, 60})(i, k) * placeholder("B", Type::Float32, {60, 50})(k, j);
  const Expr element = output("C", Type::Float32, {40, 50})(i, j);
  const Stmt product =
      for_loop(i, {for_loop(j, {store(element, 0), for_loop(k, {store(element, element + term)})})});
  CHECK(LoopNest({block("C", {product})}).to_string() ==
        LoopNest({compute("C", {i, j}, sum_over(k, term))}).to_string());
  CHECK_MENTIONS(LoopNest({for_loop(again, {product})}).to_string(), "C[i, j] = 0.0\n");
}

TEST_CASE("many threads may compile one nest, and run one compiled nest") {
  LoopNest nest = two_stages(500);
  CHECK_OK(nest.parallel("T", "i"));
  const CompiledNest shared = nest.compile({}, CompileOptions().threads(2));
  std::vector<std::thread> threads;
  for (int count = 0; count < 4; ++count) {
    threads.emplace_back([&] {
      check_two_stages(nest.compile(), 500);
      for (int repeat = 0; repeat < 10; ++repeat) check_two_stages(shared, 500);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
}  // namespace mlc::loops
