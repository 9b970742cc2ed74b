#include "op/tuning/rivals.h"

#include <doctest/doctest.h>

#include "op/model/block_counts.h"
#include "op/operation_check.h"
#include "op/random_operations.h"
#include "support/mentions.h"
#include "support/text.h"
#include "targets.h"

namespace mlc {
namespace {

TEST_CASE("rivals differ from one another, and are right") {
  for (const Target target : runnable_targets()) {
    size_t count = 0;
    const uint64_t seeds = 60 / kSampling + 4;
    for (uint64_t seed = 0; seed < seeds; ++seed) {
      Random random(seed);
      const Operation op = random_operation(random);
      const Machine machine = tiny_machine(target, random);
      const UserNames names = numbered_names(op);
      OperationPlan leader = plan_operation(op, machine);
      std::set<std::string> seen = {schedule_of(leader, names)};
      Rivals rivals(leader, machine, {}, names);
      while (seen.size() < 8) {
        const std::optional<OperationPlan> rival = rivals.next(leader);
        if (!rival) break;
        leader = *rival;
        INFO(describe(op, target), "\n", schedule_of(leader, names));
        REQUIRE(seen.insert(schedule_of(leader, names)).second);
        const OperationProgram program(leader, machine);
        REQUIRE(agrees_with_plain_loops(op, std::cref(program)));
      }
      count += seen.size();
    }
    CHECK(count > 3 * seeds);
  }
}

TEST_CASE("rivals keep the user's choices, and add at most 512 terms in sequence") {
  const Operation op{.axes = {{300, {0, 5000, 200}}, {200, {1, 0, 1}}, {5000, {200, 1, 0}}}};
  const Machine machine{Target::Neon, profile_with({32 << 10, 1 << 20, 32 << 20}), 2};
  const UserNames names = numbered_names(op);
  const Directives wished = parse_directives("block(x1=40); pack(in0, in1, out)")[kUnnumberedStep];
  OperationPlan leader = plan_operation(op, machine, wished, names);
  Rivals rivals(leader, machine, wished, names);
  for (int count = 0; count < 40; ++count) {
    const std::optional<OperationPlan> rival = rivals.next(leader);
    REQUIRE(rival);
    leader = rival.value_or(leader);
    CHECK(leader.main.schedule.block[1] == 40);
    CHECK_MENTIONS(schedule_of(leader, names), "pack(in0, in1, out)");
    const Roles roles(leader.main.op, leader.main.schedule.lanes);
    CHECK(BlockCounts(Nest(roles, leader.main.schedule)).tiles_on(Side::Sum) <= 512);
  }
}

}  // namespace
}  // namespace mlc
