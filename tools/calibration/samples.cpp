#include "calibration/samples.h"

#include <algorithm>
#include <limits>

#include "exec/executable.h"
#include "job/timing.h"
#include "op/tuning/rivals.h"
#include "support/arithmetic.h"
#include "support/median.h"
#include "support/noise.h"

namespace mlc::cli {
namespace {

constexpr size_t kEntries = 8;
constexpr int kRounds = 5;
constexpr double kNever = std::numeric_limits<double>::infinity();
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
  const UserNames names = numbered_names(op);
  std::vector<OperationPlan> plans = {plan_operation(op, machine, one_pass, names)};
  Rivals rivals(plans.front(), machine, one_pass, names);
  while (plans.size() < kEntries) {
    std::optional<OperationPlan> rival = rivals.next(plans.front());
    if (!rival) break;
    plans.push_back(*std::move(rival));
  }
  return plans;
}

/// The fastest call, since disturbances only ever add time. Those that were left with fewer threads do not
/// count.
double least_seconds(const Runner& runner, const exec::Arguments& arguments) {
  double least = kNever;
  for (const Stopwatch total; total.seconds() < kShortestRunSeconds;) {
    take_threads_used();
    const Stopwatch call;
    runner.executable.run(arguments);
    const double seconds = call.seconds();
    if (take_threads_used() == runner.executable.program().threads) least = std::min(least, seconds);
  }
  return least;
}

/// From each round's time for each entry. The speed of a shared machine drifts, so a time counts only against
/// the others of its round, and the quickest round sets the scale.
void settle_times(Contest& contest, const std::vector<std::vector<double>>& rounds) {
  std::vector<std::vector<double>> ratios(contest.entries.size());
  double scale = kNever;
  for (const std::vector<double>& round : rounds) {
    const double typical = median(round);
    if (typical == kNever) continue;
    scale = std::min(scale, typical);
    for (size_t entry = 0; entry < round.size(); ++entry) ratios[entry].push_back(round[entry] / typical);
  }
  for (size_t entry = 0; entry < ratios.size() && scale < kNever; ++entry) {
    contest.entries[entry].seconds = scale * median(ratios[entry]);
  }
  std::erase_if(contest.entries, [](const Contest::Entry& entry) { return entry.seconds == kNever; });
}

}  // namespace

Arena::Arena(int64_t most_bytes) : inputs(most_bytes + kCacheLineBytes), output(most_bytes) {
  for (const Buffer* buffer : {&inputs, &output}) fill_with_noise(buffer->data(), buffer->size());
}

Contest time_contest(const Operation& op, const Machine& machine, const Arena& arena) {
  Contest contest{op, machine.target, machine.threads};
  std::vector<Runner> runners;
  int64_t scratch_bytes = kCacheLineBytes;
  for (const OperationPlan& plan : plans_for(op, machine)) {
    contest.entries.push_back({plan.main.schedule, kNever});
    scratch_bytes = std::max(scratch_bytes, runners.emplace_back(runner_of(plan, machine)).scratch_bytes);
  }
  const Buffer scratch(scratch_bytes);
  std::byte* const a = arena.inputs.data();
  const std::array<const void*, 2> inputs = {
      a, a + round_up(static_cast<int64_t>(op.bytes(kA)), kCacheLineBytes)};
  const exec::Arguments arguments{inputs, arena.output.data(), scratch.data()};
  std::vector<std::vector<double>> rounds(kRounds);
  for (std::vector<double>& round : rounds) {
    for (const Runner& runner : runners) round.push_back(least_seconds(runner, arguments));
  }
  settle_times(contest, rounds);
  return contest;
}

}  // namespace mlc::cli
