#include "isa/executable_memory.h"

#include <doctest/doctest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "einsum/refusal.h"

namespace mlc {
namespace {

/// Whether `holds()` in a child process that has forbidden itself new executable memory, as systemd would.
template <typename Condition>
bool holds_without_executable_memory(const Condition& holds) {
  // PR_SET_MDWE and PR_MDWE_REFUSE_EXEC_GAIN, of Linux 6.3.
  constexpr int kSetDenyWriteExecute = 65;
  constexpr unsigned long kRefuseGain = 1;
  const pid_t child = fork();
  if (child == 0) _exit(prctl(kSetDenyWriteExecute, kRefuseGain, 0UL, 0UL, 0UL) == 0 && holds() ? 0 : 1);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_CASE("a system that forbids generated code is named as the cause" *
          doctest::skip(!holds_without_executable_memory([] { return true; }))) {
  CHECK(holds_without_executable_memory([] {
    const Refusal refusal = refusal_of([] { const ExecutableMemory memory(std::array<uint8_t, 4>{}); });
    return refusal.message.find("the system forbids generated code") != std::string::npos;
  }));
}

}  // namespace
}  // namespace mlc
