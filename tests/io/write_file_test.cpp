#include "io/write_file.h"

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "einsum/refusal.h"
#include "io/read_file.h"
#include "io/scratch.h"

namespace mlc {
namespace {

constexpr int kWriteRefused = 3;

/// Writes past a limit on the size of files, in a child process, and returns its wait status.
int write_past_size_limit(const std::string& path, void (*on_signal)(int)) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit limit = {1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGXFSZ, on_signal);
    const Refusal refusal = refusal_of([&] { write_file(path, {std::string(5000, 'x')}); });
    _exit(refusal.cause == Cause::WriteFailed ? kWriteRefused : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("a write that stops halfway leaves the old file and nothing else") {
  const Scratch scratch;
  const std::string path = scratch.write("out", "old");
  SUBCASE("when there is no more room") {
    CHECK(WEXITSTATUS(write_past_size_limit(path, SIG_IGN)) == kWriteRefused);
  }
  SUBCASE("when Ctrl-C comes") {
    CHECK(WTERMSIG(write_past_size_limit(path, [](int) { std::raise(SIGINT); })) == SIGINT);
  }
  CHECK(scratch.read("out") == "old");
  CHECK(scratch.names() == std::set<std::string>{"out"});
}

TEST_CASE("replacing a file keeps its permissions, links to it, and what a reader has mapped") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const std::string old(2 << 20, 'o');
  const std::string path = scratch.write("out", old);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("out", scratch.path("link"));
  const SharedBytes mapped = read_file(path);

  write_file(scratch.path("link"), {"n", "ew"});
  CHECK(scratch.read("out") == "new");
  CHECK(fs::is_symlink(scratch.path("link")));
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK((mapped.view == old));
}

TEST_CASE("a path that cannot be written is known beforehand") {
  const Scratch scratch;
  CHECK(refusal_of([&] { check_writable(scratch.path("missing/out")); }).cause == Cause::WriteFailed);
  CHECK(refusal_of([&] { check_writable(scratch.path("")); }).cause == Cause::WriteFailed);
  CHECK_NOTHROW(check_writable(scratch.path("new")));
}

}  // namespace
}  // namespace mlc
