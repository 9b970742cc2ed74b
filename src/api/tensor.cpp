#include <MachineLearningCompiler/Tensor.h>

#include <algorithm>
#include <utility>

#include "api/dense.h"
#include "support/buffer.h"
#include "support/text.h"

namespace mlc {
namespace {

/// Uninitialized. Null if the memory cannot be had.
std::shared_ptr<float> allocate_elements(const std::vector<uint64_t>& sizes) {
  const std::optional<uint64_t> count = count_elements(sizes);
  if (!count) return nullptr;
  try {
    const auto buffer = std::make_shared<Buffer>(static_cast<int64_t>(*count * sizeof(float)));
    return {buffer, reinterpret_cast<float*>(buffer->data())};
  } catch (const std::exception&) {
    return nullptr;
  }
}

/// How many axes start anew at an element: one at the start of a row, two at that of a matrix.
size_t axes_starting_at(uint64_t index, const std::vector<uint64_t>& sizes) {
  size_t axes = 0;
  for (auto size = sizes.rbegin(); size != sizes.rend() && index % *size == 0; ++size, ++axes) index /= *size;
  return axes;
}

/// A row to a line.
std::string format_elements(const Tensor& tensor) {
  const size_t rank = tensor.dim_sizes.size();
  std::string text = std::string(rank, '[') + format_exactly(tensor.data[0]);
  for (uint64_t index = 1, count = tensor.size(); index < count; ++index) {
    const size_t axes = axes_starting_at(index, tensor.dim_sizes);
    text.append(axes, ']').append(",").append(axes, '\n');
    text.append(axes == 0 ? 1 : rank - axes, ' ').append(axes, '[') += format_exactly(tensor.data[index]);
  }
  return text.append(rank, ']');
}

}  // namespace

Tensor::Tensor(float* elements, const std::vector<uint64_t>& sizes)
    : data(elements), dim_sizes(sizes), strides(sizes.size(), 1) {
  for (size_t axis = sizes.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * sizes[axis];
}

Tensor::Tensor(const std::vector<uint64_t>& sizes) : Tensor(nullptr, sizes) {
  storage_ = allocate_elements(sizes);
  data = storage_.get();
  ownsData = data != nullptr;
  if (ownsData) std::fill_n(data, size(), 0.0F);
}

Tensor::Tensor(const Tensor& other) : data(other.data), dim_sizes(other.dim_sizes), strides(other.strides) {
  if (!other.storage_) return;
  storage_ = allocate_elements(dim_sizes);
  data = storage_.get();
  ownsData = data != nullptr;
  if (ownsData) std::copy_n(other.data, size(), data);
}

Tensor::Tensor(Tensor&& other) noexcept { *this = std::move(other); }

Tensor& Tensor::operator=(const Tensor& other) {
  if (this != &other) *this = Tensor(other);
  return *this;
}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  ownsData = std::exchange(other.ownsData, false);
  data = std::exchange(other.data, nullptr);
  dim_sizes = std::exchange(other.dim_sizes, {});
  strides = std::exchange(other.strides, {});
  storage_ = std::exchange(other.storage_, nullptr);
  return *this;
}

Tensor::~Tensor() = default;

uint64_t Tensor::size() const { return count_elements(dim_sizes).value_or(UINT64_MAX); }

std::string Tensor::to_string(std::string_view name) const {
  if (size() == 0) return concat(name, "([])");
  if (data == nullptr) return concat(name, "(null)");
  return concat(name, dim_sizes.size() > 1 ? "(\n" : "(", format_elements(*this), ")");
}

}  // namespace mlc
