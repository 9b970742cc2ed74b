// What one call of an 8x8x8 matrix product costs through each of the library's entrances.

#include <MachineLearningCompiler/EinsumPlan.h>
#include <MachineLearningCompiler/Tensor.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace {

/// Prints the median time of a call, over batches.
template <typename Call>
void measure(const char* name, int calls_per_batch, const Call& call) {
  using Clock = std::chrono::steady_clock;
  std::array<double, 31> nanoseconds{};
  for (double& batch : nanoseconds) {
    const Clock::time_point start = Clock::now();
    for (int count = 0; count < calls_per_batch; ++count) {
      const mlc::Error error = call();
      if (error.ok()) continue;
      std::fprintf(stderr, "%s: %s\n", name, error.message.c_str());
      std::exit(1);
    }
    batch = std::chrono::duration<double, std::nano>(Clock::now() - start).count() / calls_per_batch;
  }
  std::sort(nanoseconds.begin(), nanoseconds.end());
  std::printf("%-42s %8.0f ns\n", name, nanoseconds[nanoseconds.size() / 2]);
}

}  // namespace

int main() {
  constexpr int kCalls = 20'000;
  constexpr const char* kProduct = "[0,1],[1,2]->[0,2]";
  mlc::Tensor a({8, 8}), b({8, 8}), c({8, 8});
  mlc::fill_random(a);
  mlc::fill_random(b);
  const auto compile = [&](const mlc::PlanOptions& options) {
    return mlc::EinsumPlan<float>(kProduct, {{a.data, {8, 8}}, {b.data, {8, 8}}}, {c.data, {8, 8}}, options);
  };

  const auto plan = compile({});
  measure("EinsumPlan::execute", kCalls, [&] { return plan.execute({a.data, b.data}, c.data); });
  const auto scaled = compile(mlc::PlanOptions().alpha(2).beta(0.5));
  measure("EinsumPlan::execute, with alpha and beta", kCalls, [&] { return scaled.execute(); });
  const std::unique_ptr<mlc::TensorOperation> operation(
      mlc::einsum_operation({{8, 8}, {8, 8}}, {8, 8}, kProduct));
  measure("TensorOperation::execute", kCalls, [&] { return operation->execute({a, b}, c); });
  measure("einsum, cached", kCalls, [&] { return mlc::einsum({a, b}, c, kProduct); });
  int turn = 0;
  measure("einsum, cached, two expressions in turn", kCalls,
          [&] { return mlc::einsum({a, b}, c, ++turn % 2 == 0 ? kProduct : "ik,kj->ij"); });
  measure("compiling an EinsumPlan", 20, [&] { return compile({}).error(); });
}
