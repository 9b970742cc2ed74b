// Plans a small einsum under any schedule. It must be refused with a Failure, or give a plan whose own
// schedule is accepted.

#include <array>
#include <cstddef>
#include <cstdint>

#include "einsum/bind.h"
#include "einsum/compile.h"
#include "einsum/describe.h"
#include "support/failure.h"

/// The first byte picks the einsum and the target; the rest is the schedule.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace mlc;
  if (size == 0) return 0;
  constexpr std::array kEinsums = {"ik,kj->ij", "ijk->kji", "ijk->j", "ij,jk,k->i"};
  const Expression expression = parse_expression(kEinsums[data[0] % kEinsums.size()]);
  const Tree tree = bind_shapes(expression, shapes_from_dims(expression, Shape{19, 40, 33}), false);
  CompileOptions options{.target = kAllTargets[data[0] % kAllTargets.size()],
                         .threads = 4,
                         .schedule = {reinterpret_cast<const char*>(data) + 1, size - 1}};
  try {
    options.schedule = schedule_of(compile(tree, options));
  } catch (const Failure&) {
    return 0;
  }
  ensure(schedule_of(compile(tree, options)) == options.schedule, "a schedule reads back as itself");
  return 0;
}
