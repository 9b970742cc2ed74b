// A sum is odd if an odd number of its terms are. So all elements are made odd, and then each summed variable
// of even extent loses its first index: one input that has the variable is even there.

#include "reference/odd_sums.h"

#include <algorithm>
#include <bit>
#include <set>

#include "reference/view.h"

namespace mlc::reference {

void make_sums_odd(const Formula& formula, const Evaluation& evaluation, std::span<void* const> inputs) {
  static_assert(std::endian::native == std::endian::little);
  if (std::ranges::count(formula.extents, 0) > 0) return;
  std::set<Variable> settled;
  for (size_t input = 0; input < inputs.size(); ++input) {
    auto* const bytes = static_cast<uint8_t*>(inputs[input]);
    const int width = element_bytes(evaluation.input_type(input));
    const int64_t count = element_count(evaluation.inputs[input].shape);
    for (int64_t offset = 0; offset < count; ++offset) bytes[offset * width] |= 1;

    const Layout& layout = formula.input_layouts[input];
    for (const auto& [variable, stride] : layout) {
      const bool is_even_sum =
          formula.extents[variable] % 2 == 0 && !formula.output_layout.contains(variable);
      if (!is_even_sum || !settled.insert(variable).second) continue;
      Variables others = outermost_first(layout);
      std::erase(others, variable);
      const Walk walk(others, formula.extents, layout);
      constexpr int64_t kWindow = 256;
      OffsetWindow window(walk, kWindow);
      for (int64_t first = 0; first < walk.points(); first += kWindow) {
        for (const int64_t offset : window.from(first)) bytes[offset * width] &= ~1;
      }
    }
  }
}

}  // namespace mlc::reference
