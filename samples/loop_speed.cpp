// How long three nests without a schedule take to compile and to run, in float32: loop_speed [THREADS]

#include <MachineLearningCompiler/EinsumPlan.h>
#include <MachineLearningCompiler/Loops.h>
#include <MachineLearningCompiler/Tensor.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

using namespace mlc::loops;

constexpr int kSide = 4096;
constexpr int kProductSide = 1024;

/// Ends the program if the call fails.
template <typename Call>
double milliseconds_of(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  const mlc::Error error = call();
  if (!error.ok()) {
    std::fprintf(stderr, "%s\n", error.message.c_str());
    std::exit(1);
  }
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// `compile` sets up what `run` runs.
template <typename Compile, typename Run>
void measure(const char* name, const Compile& compile, const Run& run) {
  const double compiling = milliseconds_of(compile);
  std::array<double, 41> runs{};
  for (double& milliseconds : runs) milliseconds = milliseconds_of(run);
  std::sort(runs.begin(), runs.end());
  std::printf("%-32s %10.2f %10.2f %10.2f\n", name, compiling, runs[runs.size() / 2], runs[0]);
}

/// The time to compile covers everything from the first expression on.
void measure_nest(const char* name, TensorExpr (*define)(), int threads,
                  const std::vector<Argument>& arguments) {
  CompiledNest code;
  const auto compile = [&] {
    code = LoopNest({define()}).compile({}, CompileOptions().threads(threads));
    return code.error();
  };
  measure(name, compile, [&] { return code.run(arguments); });
}

TensorExpr sigmoid_of_sum() {
  const TensorExpr a = placeholder("A", Type::Float32, {kSide, kSide});
  const TensorExpr b = placeholder("B", Type::Float32, {kSide, kSide});
  const Axis i("i", kSide), j("j", kSide);
  const TensorExpr sum = compute("sum", {i, j}, a(i, j) + b(i, j));
  return compute("Y", {i, j}, sigmoid(sum(i, j)));
}

TensorExpr row_softmax() {
  const TensorExpr a = placeholder("A", Type::Float32, {kSide, kSide});
  const Axis i("i", kSide), j("j", kSide);
  const TensorExpr largest = compute("largest", {i}, max_over(j, a(i, j)));
  const TensorExpr weight = compute("weight", {i, j}, exp(a(i, j) - largest(i)));
  const TensorExpr total = compute("total", {i}, sum_over(j, weight(i, j)));
  return compute("Y", {i, j}, weight(i, j) / total(i));
}

TensorExpr matrix_product() {
  const TensorExpr a = placeholder("A", Type::Float32, {kProductSide, kProductSide});
  const TensorExpr b = placeholder("B", Type::Float32, {kProductSide, kProductSide});
  const Axis i("i", kProductSide), j("j", kProductSide), k("k", kProductSide);
  return compute("Y", {i, j}, sum_over(k, a(i, k) * b(k, j)));
}

}  // namespace

int main(int argc, char** argv) {
  const int threads = argc > 1 ? std::atoi(argv[1]) : 2;
  mlc::Tensor a({kSide, kSide}), b({kSide, kSide}), y({kSide, kSide});
  mlc::fill_random(a);
  mlc::fill_random(b);

  std::printf("%-32s %10s %10s %10s\n", "milliseconds", "compile", "median", "fastest");
  size_t count = a.size();
  measure_nest("sigmoid(A + B), 4096x4096", sigmoid_of_sum, threads,
               {{"A", a.data, count}, {"B", b.data, count}, {"Y", y.data, count}});
  measure_nest("row softmax, 4096x4096", row_softmax, threads, {{"A", a.data, count}, {"Y", y.data, count}});
  count = size_t{kProductSide} * kProductSide;
  measure_nest("matrix product, 1024^3", matrix_product, threads,
               {{"A", a.data, count}, {"B", b.data, count}, {"Y", y.data, count}});

  mlc::EinsumPlan<float> plan;
  const auto compile = [&] {
    const std::vector<int64_t> shape = {kProductSide, kProductSide};
    plan = {"ik,kj->ij",
            {{a.data, shape}, {b.data, shape}},
            {y.data, shape},
            mlc::PlanOptions().threads(threads)};
    return plan.error();
  };
  measure("the same as an einsum", compile, [&] { return plan.execute(); });
}
