// Jobs under a limit on processes, which counts threads too.

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "exec/team.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

/// Root is exempt from the limit, and any other user's processes count against it.
uid_t user_without_processes() { return 1'000'000 + getpid(); }

struct WithFewThreads : Shell {
  WithFewThreads() {
    std::filesystem::permissions(path(""), std::filesystem::perms::all);
    // The limited user may not be allowed into the build folder.
    run(concat("for word in ", kMlcCommand, "; do :; done; cp \"$word\" limited-mlc"));
    write("square.stur",
          "symbols: N\nC(i, j) := A(i, k) * A(k, j)\nA:U(i, j) := (j <= i)\n"
          "A:D(i, j) := (i < N) * (j < N)\nC:D(i, j) := (i < N) * (j < N)\n");
    run("chmod a+rx limited-mlc square.stur");
  }

  Outcome run_with_at_most(int threads, const std::string& arguments) const {
    const uid_t user = user_without_processes();
    return run(concat("setpriv --reuid=", user, " --regid=", user,
                      " --clear-groups prlimit --nproc=", threads, " ./limited-mlc ", arguments));
  }

  /// Emulators and the leak checker need threads of their own.
  bool can_limit() const {
    const bool works =
        !std::string_view(MLC_CXX_OPENMP).empty() && run_with_at_most(1, "--version").status == 0;
    if (!works) MESSAGE("skipped: this needs OpenMP, root, setpriv, prlimit, and no emulator or sanitizer");
    return works;
  }
};

TEST_CASE_FIXTURE(WithFewThreads, "a job runs on the threads that can start, and reports how many") {
  if (!can_limit()) return;
  for (const int limit : {1, 2, 4}) {
    for (const std::string job : {"einsum ij,jk,kl --dims 200,200,200,200", "stur square.stur --set N=200"}) {
      if (is_left_out(job)) continue;
      INFO(job, " under a limit of ", limit);
      const Outcome outcome = run_with_at_most(limit, concat(job, " --threads 4 --reps 2 --check --json"));
      CHECK(outcome.err == "");
      REQUIRE(outcome.status == 0);
      CHECK(outcome.json().at("threads") <= limit);
    }
  }
}

TEST_CASE_FIXTURE(WithFewThreads, "a suite runs on the threads that can start") {
  if (!can_limit()) return;
  write(
      "suite.json",
      R"({"cases": [{"expr": "ij,jk", "dims": [200, 200, 200]}, {"expr": "ij,jk", "dims": [99, 300, 99]}]})");
  run("chmod a+r suite.json");
  const Outcome outcome = run_with_at_most(2, "bench suite.json --threads 4 --reps 1 --check");
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE_FIXTURE(Shell, "the report tells the threads of the job from those that worked") {
  const nlohmann::json small = run("mlc einsum ij,jk --dims 4,4,4 --threads 3 --reps 1 --json").json();
  CHECK(small.at("threads") == 3);
  CHECK(small.at("threads_used") == 1);
  CHECK_MENTIONS(run("mlc einsum ij,jk --dims 4,4,4 --threads 3 --reps 1").out, "3 threads (1 used)");

  const nlohmann::json limited =
      run("export OMP_THREAD_LIMIT=1; mlc einsum ij,jk --dims 200,200,200 --threads 3 --reps 1 --json")
          .json();
  CHECK(limited.at("threads_used") == 1);
  if (!std::string_view(MLC_CXX_OPENMP).empty()) CHECK(limited.at("threads") == 1);
}

bool runs_each_share_once() {
  for (int round = 0; round < 60; ++round) {
    const int shares = 2 + round * 5 % 7;
    std::vector<int> runs(shares);
    for_each_share(shares, [&](int share) { ++runs[share]; });
    if (std::ranges::count(runs, 1) != shares) return false;
  }
  return true;
}

TEST_CASE_FIXTURE(WithFewThreads, "teams of changing sizes run all shares, however few threads can start") {
  if (!can_limit()) return;
  for (const rlim_t spare_threads : {0, 1, 3, 7}) {
    CAPTURE(spare_threads);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      const rlimit limit{2 + spare_threads, 2 + spare_threads};
      if (setuid(user_without_processes()) != 0 || setrlimit(RLIMIT_NPROC, &limit) != 0) _exit(2);
      // The first thread works alone if it had a team before the fork.
      std::thread([] { _exit(runs_each_share_once() ? 0 : 3); }).join();
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
}

}  // namespace
}  // namespace mlc::cli
