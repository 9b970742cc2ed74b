#include "program/storage.h"

#include <cstring>

#include "job/warnings.h"
#include "support/buffer.h"
#include "support/text.h"

namespace mlc::cli {

Storage::Storage(const Request& request, Inputs inputs) : request_(request) {
  for (const stur::Tensor* tensor : stur::needed_tensors(request.program)) {
    if (inputs == Inputs::AsRequested && request.inputs.contains(tensor->name)) {
      files_[tensor->name] = &request.inputs.at(tensor->name);
    } else if (inputs == Inputs::AsRequested && request.scalars.contains(tensor->name)) {
      scalars_[tensor->name] = request.scalars.at(tensor->name);
    } else if (!tensor->definition) {
      random_inputs_.emplace(tensor->name, RandomInput(request, *tensor));
    } else if (tensor->is_output || tensor->is_preprocessed) {
      result_bytes_[tensor->name] = request.bytes_of(*tensor);
    }
  }
}

int64_t Storage::bytes() const {
  int64_t total = 0;
  for (const auto& [name, file] : files_)
    total = checked_add(total, bytes_to_load_in_c_order(*file, request_.dtype, file->header.shape));
  for (const auto& [name, input] : random_inputs_) total = checked_add(total, input.bytes());
  for (const auto& [name, bytes] : result_bytes_) total = checked_add(total, Buffer::footprint(bytes));
  return total;
}

void Storage::load(std::vector<std::string>& warnings) {
  for (const auto& [name, file] : files_) {
    arrays_[name] = load_array_in_c_order(*file, request_.dtype, file->header.shape);
    if (arrays_[name].is_inexact) warnings.push_back(warning_of_inexact_values(*file, request_.dtype));
  }
  for (const auto& [name, value] : scalars_) {
    std::shared_ptr<void> element = std::make_shared<double>(value);
    if (request_.dtype == DType::Float32) element = std::make_shared<float>(static_cast<float>(value));
    arrays_[name] = {element.get(), element};
  }
  for (const auto& [name, input] : random_inputs_) {
    arrays_[name] = input.allocate();
    if (request_.inputs.empty() || request_.outputs.empty()) continue;
    warnings.push_back(concat("'", name, "' has no --input, so its elements are random"));
  }
  for (const auto& [name, bytes] : result_bytes_) {
    const auto buffer = std::make_shared<Buffer>(bytes);
    std::memset(buffer->data(), 0, bytes);
    arrays_[name] = {buffer->data(), buffer};
  }
}

void Storage::fill_random_inputs(uint64_t seed, Spread spread) {
  for (const auto& [name, input] : random_inputs_)
    input.fill(const_cast<void*>(arrays_.at(name).data), seed, spread);
}

std::map<std::string, const void*> Storage::arrays() const {
  std::map<std::string, const void*> addresses;
  for (const auto& [name, array] : arrays_) addresses[name] = array.data;
  return addresses;
}

}  // namespace mlc::cli
