// Reads any bytes as a machine profile, which may only be refused with a Failure, and plans a product for it.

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
  exec::Builder out(machine.target);
  const Operation product{.axes = {{700, {0, 900, 500}}, {500, {1, 0, 1}}, {900, {500, 1, 0}}}};
  lower(plan_operation(product, machine), machine, out);
  return 0;
}
