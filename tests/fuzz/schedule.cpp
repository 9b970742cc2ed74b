// Parses any text as a schedule. It must be refused with a Failure, or give steps that read back as
// themselves.

#include <cstddef>
#include <cstdint>

#include "loops/schedule/step.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

std::string text_of_steps(const std::vector<Step>& steps) {
  return join(steps, "\n", [](const Step& step) { return to_string(step); });
}

void exercise(std::string_view text) {
  const std::string printed = text_of_steps(parse_schedule(text));
  try {
    ensure(text_of_steps(parse_schedule(printed)) == printed, "a schedule reads back as itself");
  } catch (const Failure&) {
    ensure(false, "a printed schedule is accepted");
  }
}

}  // namespace
}  // namespace mlc::ir

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    mlc::ir::exercise({reinterpret_cast<const char*>(data), size});
  } catch (const mlc::Failure&) {
    return 0;
  }
  return 0;
}
