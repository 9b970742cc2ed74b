#include <MachineLearningCompiler/Tensor.h>

#include <atomic>

#include "support/random.h"

namespace mlc {
namespace {

template <typename Element>
void fill_by_index(Tensor& tensor, const Element& element) {
  if (tensor.data == nullptr) return;
  for (size_t index = 0, count = tensor.size(); index < count; ++index) tensor.data[index] = element(index);
}

}  // namespace

void fill_random(Tensor& tensor) {
  static std::atomic<uint64_t> calls = 0;
  Random random(Random(calls++).bits());
  // The 24 bits that a float holds exactly, so that rounding cannot reach 1.
  fill_by_index(tensor, [&](size_t /*index*/) { return static_cast<float>(random.bits() >> 40) * 0x1p-24F; });
}

void fill_number(Tensor& tensor, float number) {
  fill_by_index(tensor, [=](size_t /*index*/) { return number; });
}

void fill_counting_up(Tensor& tensor, float start, float step) {
  fill_by_index(tensor, [=](size_t index) { return start + static_cast<float>(index) * step; });
}

void fill_counting_down(Tensor& tensor, float start, float step) { fill_counting_up(tensor, start, -step); }

void fill_lambda(Tensor& tensor, const std::function<float(const Tensor&, size_t)>& element) {
  if (element) fill_by_index(tensor, [&](size_t index) { return element(tensor, index); });
}

}  // namespace mlc
