// Parses any text as a STUR program. It must be refused with a Failure, or be fit for the brute-force
// evaluator.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "stur/brute_force.h"
#include "stur/parse/parse.h"
#include "stur/sizes.h"
#include "support/failure.h"

namespace mlc::stur {
namespace {

void exercise(std::string_view text) {
  constexpr int64_t kMostElements = 256;
  const Program program = parse(text);
  const std::vector<double> ones(kMostElements, 1);
  Run run;
  for (const std::string& symbol : program.symbols) run.sizes[symbol] = (symbol.front() & 3) + 1;
  for (const Tensor* tensor : needed_tensors(program)) {
    const Shape shape = shape_of(*tensor, run.sizes);
    for (const int64_t extent : shape) ensure(extent >= 0, "no extent is negative");
    if (std::max(element_count(shape), element_count(array_shape_of(*tensor, run.sizes))) > kMostElements)
      return;
    // Only the compiler refuses a `:U` that would take for ever to search.
    if (tensor->packing && std::ranges::any_of(tensor->unique->products,
                                               [](const Product& part) { return !part.summed.empty(); }))
      return;
    run.arrays[tensor->name] = ones.data();
  }
  check_packings(program, run.sizes);
  check_by_brute_force(program, run, 0, 1e4);
}

}  // namespace
}  // namespace mlc::stur

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    mlc::stur::exercise({reinterpret_cast<const char*>(data), size});
  } catch (const mlc::Failure&) {
    return 0;
  }
  return 0;
}
