#include <doctest/doctest.h>

#include <numeric>

#include "exec/builder.h"
#include "exec/executable.h"
#include "exec/interruption.h"
#include "isa/host.h"
#include "support/random.h"

namespace mlc::exec {
namespace {

/// A program that counts how often it reaches each number, in an array of floats.
class Counting {
 public:
  Builder out{native_target()};

  void count(Number number) {
    const int add_one =
        out.add_kernel({.kind = Kernel::Kind::Copy, .loops = {{1, {1, 0, 1}}}, .touches = {Touch::None}})
            .function;
    out.call(add_one, {out.input(0), 0, out.read(kOutputSlot) + number * int64_t{sizeof(float)}, 0});
  }

  std::vector<float> run(int64_t numbers) {
    const float one = 1;
    std::vector<float> counts(static_cast<size_t>(numbers));
    Executable(out.finish()).run({std::array<const void*, 1>{&one}, counts.data()});
    return counts;
  }
};

TEST_CASE("numbers compute at run time what they fold to when they are constant") {
  constexpr int64_t kRange = 101;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const auto formula = [seed](Number index) {
      Random random(seed);
      std::vector<Number> made = {index, random.below(9), 1, 0};
      for (int step = 0; step < 8; ++step) {
        const Number x = made[random.below(made.size())];
        const Number y = made[random.below(made.size())];
        const int64_t divisor = 1 + random.below(5);
        const std::array results = {x + y,     x * y % kRange, max(x - y, 0),  x / divisor,
                                    min(x, y), equal(x, y),    x * divisor + 3};
        made.push_back(results[random.below(results.size())]);
      }
      return std::accumulate(made.begin(), made.end(), Number()) % kRange;
    };
    Counting program;
    program.out.loop(0, 20, [&](Number index) { program.count(formula(index)); });
    std::vector<float> expected(kRange);
    for (int64_t index = 0; index < 20; ++index) ++expected[formula(index).constant()];
    REQUIRE(program.run(kRange) == expected);
  }
}

TEST_CASE("a fork runs each task once, for any shares, and ends at a barrier") {
  constexpr int64_t kRounds = 3;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const int64_t tasks = random.below(seed % 2 == 0 ? 10 : 2000);
    const int shares = seed % 10 == 0 ? 64 : 1 + random.below(6);
    Counting program;
    Builder& out = program.out;
    // Each round turns the range around, so a task's number falls to another share than before.
    out.loop(0, kRounds, [&](Number round) {
      out.fork(
          {.shares = shares, .begin = -5, .end = tasks - 5}, [](Number) {},
          [&](Number begin, Number end) {
            out.loop(begin + 5, end + 5,
                     [&](Number task) { program.count(task + round % 2 * (tasks - 1 - task * 2)); });
          });
    });
    REQUIRE(program.run(tasks) == std::vector<float>(tasks, kRounds));
  }
}

TEST_CASE("an interruption ends a run on all threads, and spares the runs that it starts itself") {
  const auto count_in_fork = [](int64_t tasks) {
    Counting program;
    Builder& out = program.out;
    out.fork(
        {.shares = 3, .begin = 0, .end = 3}, [](Number) {},
        [&](Number begin, Number end) {
          out.loop(begin, end,
                   [&](Number task) { out.loop(0, tasks, [&](Number) { program.count(task); }); });
        });
    return program.run(3);
  };
  static int questions = 0;
  const auto is_wanted = []() noexcept {
    Counting inner;
    inner.out.loop(0, 100, [&](Number) { inner.count(0); });
    return inner.run(1) == std::vector<float>{100} && ++questions == 5;
  };
  {
    Interruption never([]() noexcept { return false; }, {});
    CHECK(count_in_fork(1000) == std::vector<float>(3, 1000));
  }
  {
    Interruption interruption(is_wanted, {});
    CHECK_THROWS_AS(count_in_fork(int64_t{1} << 50), Interrupted);
    CHECK(questions == 5);
  }
  CHECK(count_in_fork(10) == std::vector<float>(3, 10));
}

TEST_CASE("a choice runs the body of its key, or none") {
  Counting program;
  program.out.loop(0, 9, [&](Number key) {
    program.out.choose(key, {{7, 0}, {2, 1}, {4, 1}}, [&](int body) { program.count(body); });
  });
  CHECK(program.run(2) == std::vector<float>{1, 2});
}

}  // namespace
}  // namespace mlc::exec
