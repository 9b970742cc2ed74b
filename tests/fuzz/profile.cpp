// Reads any bytes as a machine profile, which may only be refused with a Failure, and plans for it.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "machine/profile_file.h"
#include "op/compile.h"
#include "support/failure.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace mlc;
  Profile profile;
  try {
    profile = parse_profile({reinterpret_cast<const char*>(data), size});
  } catch (const Failure&) {
    return 0;
  }
  const Machine machine{profile.implied_target(), profile, 3};
  const Operation product{.axes = {{700, {0, 900, 500}}, {500, {1, 0, 1}}, {900, {500, 1, 0}}}};
  const Operation dot{.axes = {{10'000'000, {1, 1, 0}}}};
  for (const Operation& op : {product, dot}) {
    exec::Builder out(machine.target);
    const double seconds = lower(plan_operation(op, machine), machine, out).seconds();
    ensure(seconds > 0 && std::isfinite(seconds), "an estimate is a positive number");
  }
  return 0;
}
