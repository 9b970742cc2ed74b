// Reads any bytes as a spec, as a suite and as the value of each option. They may only be refused with a
// Failure.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "job/job.h"
#include "refusal.h"
#include "spec/settings.h"
#include "spec/spec_file.h"
#include "spec/values.h"

namespace mlc::cli {
namespace {

/// Opens no file that the fuzzer names.
void bind_without_files(Spec spec) {
  if (!std::ranges::all_of(spec.inputs, is_random_input)) spec.inputs.clear();
  spec.init.clear();
  spec.machine.clear();
  make_job(spec);
}

void exercise(std::string_view text) {
  allowing_refusal([&] { bind_without_files(parse_spec(text, "")); });
  allowing_refusal([&] {
    for (const Case& item : parse_suite(text, "").cases)
      bind_without_files(item.spec_at(item.point_count() - 1));
  });
  for (const Setting& setting : all_settings()) {
    Spec spec;
    allowing_refusal([&] { setting.apply(spec, text); });
  }
}

}  // namespace
}  // namespace mlc::cli

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  mlc::cli::exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
