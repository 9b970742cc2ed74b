// Many threads and many plans. scripts/try-package runs these under ThreadSanitizer too.

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "api/fixtures.h"
#include "exec/team.h"

namespace mlc {
namespace {

constexpr int kCallers = 8;

/// Calls is_right(thread) on many threads at once, and counts those that say yes.
template <typename IsRight>
int count_right_threads(const IsRight& is_right) {
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  for (int thread = 0; thread < kCallers; ++thread)
    threads.emplace_back([&, thread] { right += is_right(thread); });
  for (std::thread& thread : threads) thread.join();
  return right;
}

/// Cubes a matrix, which takes a workspace.
EinsumPlan<float> plan_cube(int64_t size) {
  const View<float> matrix(nullptr, {size, size});
  return {"ij,jk,kl->il", {matrix, matrix, matrix}, matrix};
}

bool cubes_rightly(const EinsumPlan<float>& plan, uint64_t size, size_t seed) {
  Tensor a = integer_tensor({size, size}, seed), c({size, size});
  std::vector<float> square = matrix_product(a, a);
  const std::vector<float> cube = matrix_product(Tensor(square.data(), {size, size}), a);
  return plan.execute({a.data, a.data, a.data}, c.data).ok() && elements_of(c) == cube &&
         plan.execute({a.data, a.data, a.data}, a.data).ok() && elements_of(a) == cube;
}

bool multiplies_rightly(uint64_t rows, uint64_t columns, size_t seed) {
  const Tensor a = integer_tensor({rows, 3}, seed), b = integer_tensor({3, columns}, seed + 1);
  Tensor c({rows, columns});
  return einsum({a, b}, c, "ik,kj->ij").ok() && elements_of(c) == matrix_product(a, b);
}

TEST_CASE("eight threads compile and execute at once") {
  const EinsumPlan<float> shared = plan_cube(40);
  CHECK(shared.workspace_bytes() > 0);
  const int right = count_right_threads([&](int thread) {
    bool is_right = true;
    // Together more shapes than the caches hold, and each is used by two threads.
    for (int round = 0; round < 70; ++round) {
      is_right = is_right && multiplies_rightly(1 + thread / 2, 1 + round, thread);
      if (round % 10 != 0) continue;
      is_right = is_right && cubes_rightly(shared, 40, thread + round) &&
                 cubes_rightly(plan_cube(5 + thread), 5 + thread, round);
    }
    return is_right;
  });
  CHECK(right == kCallers);
}

TEST_CASE("threads share a plan whose workspace is too large for a thread to keep") {
  // Shifting by one element overlaps, and so goes through a temporary of 17 MB.
  constexpr int64_t kCount = 4'250'000;
  const EinsumPlan<float> plan("i->i", {{nullptr, {kCount}}}, {nullptr, {kCount}}, PlanOptions().threads(1));
  const int right = count_right_threads([&](int thread) {
    Tensor line({kCount + 2});
    fill_counting_up(line, thread, 1);
    return plan.execute({line.data}, line.data + 1).ok() &&
           plan.execute({line.data + 1}, line.data + 2).ok() && line.data[2] == thread &&
           line.data[kCount + 1] == kCount - 1 + thread;
  });
  CHECK(right == kCallers);
}

TEST_CASE("a threaded plan runs inside the caller's OpenMP region") {
  const EinsumPlan<float> plan = plan_cube(150);
  std::atomic<int> right = 0;
  for_each_share(
      3, [&](int share) { right += cubes_rightly(plan, 150, share) && multiplies_rightly(300, 500, share); });
  CHECK(right == 3);
}

TEST_CASE("a destructor may call the library while its thread ends") {
  struct LateCaller {
    bool& is_right;
    ~LateCaller() { is_right = multiplies_rightly(4, 4, 0) && cubes_rightly(plan_cube(9), 9, 0); }
  };
  bool early = false, late = false;
  std::thread([&] {
    // Made before the library's own thread-local objects, and so destroyed after them.
    thread_local const LateCaller caller{late};
    early = multiplies_rightly(4, 4, 0) && cubes_rightly(plan_cube(9), 9, 0);
  }).join();
  CHECK(early);
  CHECK(late);
}

int64_t resident_kibibytes() {
  int64_t mapped_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE) / 1024;
}

// It takes a while, so scripts/try-package asks for it by name.
TEST_CASE("100,000 different plans leave memory flat" * doctest::skip()) {
  int failures = 0;
  const auto use_plans = [&](uint64_t first, uint64_t end) {
    for (uint64_t number = first; number < end; ++number) {
      const uint64_t i = 1 + number % 47, j = 1 + number / 47 % 47, k = 1 + number / 47 / 47;
      Tensor a({i, k}), b({k, j}), c({i, j});
      const std::unique_ptr<TensorOperation> operation(
          einsum_operation({{i, k}, {k, j}}, {i, j}, "ik,kj->ij"));
      failures += !operation->execute({a, b}, c).ok() || !einsum({a, b}, c, "ik,kj->ij").ok();
    }
  };
  use_plans(0, 10'000);
  const int64_t settled = resident_kibibytes();
  use_plans(10'000, 100'000);
  MESSAGE("resident after 10,000: ", settled, " KiB; after 100,000: ", resident_kibibytes(), " KiB");
  CHECK(failures == 0);
  CHECK(settled > 0);
  CHECK(resident_kibibytes() < settled + 2048);
}

}  // namespace
}  // namespace mlc
