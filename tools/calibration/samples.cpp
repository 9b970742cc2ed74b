#include "calibration/samples.h"

#include <algorithm>
#include <limits>

#include "exec/executable.h"
#include "job/timing.h"
#include "op/tuning/rivals.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr size_t kEntries = 8;
constexpr int kRounds = 3;
constexpr double kShortestRunSeconds = 300e-6;

struct Runner {
  exec::Executable executable;
  int64_t scratch_bytes = 0;
};

Runner runner_of(const OperationPlan& plan, const Machine& machine) {
  exec::Builder out(machine.target);
  const LoweredOperation lowered = lower(plan, machine, out);
  lowered.write(out, {out.input(kA), out.input(kB), out.read(exec::kOutputSlot)},
                out.read(exec::kWorkspaceSlot));
  return {exec::Executable(out.finish()), lowered.scratch_bytes()};
}

/// The model prices one pass at a time, so none has partial sums.
std::vector<OperationPlan> plans_for(const Operation& op, const Machine& machine) {
  const Directives one_pass = {{Verb::Partials, {{{}, 1}}}};
  UserNames names{.tensors = {"a", "b", "c"}};
  for (size_t axis = 0; axis < op.axes.size(); ++axis) names.axes.push_back(concat('x', axis));
  std::vector<OperationPlan> plans = {plan_operation(op, machine, one_pass, names)};
  Rivals rivals(plans.front(), machine, one_pass, names);
  while (plans.size() < kEntries) {
    std::optional<OperationPlan> rival = rivals.next(plans.front());
    if (!rival) break;
    plans.push_back(*std::move(rival));
  }
  return plans;
}

/// The fastest call, since disturbances only ever add time.
double least_seconds(const Runner& runner, const exec::Arguments& arguments) {
  double least = std::numeric_limits<double>::infinity();
  for (const Stopwatch total; total.seconds() < kShortestRunSeconds;) {
    const Stopwatch call;
    runner.executable.run(arguments);
    least = std::min(least, call.seconds());
  }
  return least;
}

}  // namespace

Contest time_contest(const Operation& op, const Machine& machine, const Buffer& memory) {
  Contest contest{op, machine.target, machine.threads};
  std::vector<Runner> runners;
  int64_t scratch_bytes = kCacheLineBytes;
  for (const OperationPlan& plan : plans_for(op, machine)) {
    contest.entries.push_back({plan.main.schedule, std::numeric_limits<double>::infinity()});
    scratch_bytes = std::max(scratch_bytes, runners.emplace_back(runner_of(plan, machine)).scratch_bytes);
  }
  const Buffer scratch(scratch_bytes);
  const auto after = [&](std::byte* tensor, Operand operand) {
    return tensor + round_up(static_cast<int64_t>(op.bytes(operand)), kCacheLineBytes);
  };
  std::byte* const b = after(memory.data(), kA);
  const std::array<const void*, 2> inputs = {memory.data(), b};
  const exec::Arguments arguments{inputs, after(b, kB), scratch.data()};
  for (int round = 0; round < kRounds; ++round) {
    for (size_t entry = 0; entry < runners.size(); ++entry) {
      double& seconds = contest.entries[entry].seconds;
      seconds = std::min(seconds, least_seconds(runners[entry], arguments));
    }
  }
  return contest;
}

}  // namespace mlc::cli
