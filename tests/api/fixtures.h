#pragma once

#include <MachineLearningCompiler/EinsumPlan.h>
#include <MachineLearningCompiler/Tensor.h>
#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "support/mentions.h"

#define CHECK_OK(call) CHECK((call).message == "")

#define CHECK_REFUSED(call, error_type, mention) \
  ::mlc::check_refused((call), ::mlc::ErrorType::error_type, (mention), __FILE__, __LINE__)

namespace mlc {

inline void check_refused(const Error& error, ErrorType type, const std::string& mention, const char* file,
                          int line) {
  INFO(doctest::String(file), ":", line, ": ", error.message);
  CHECK(error.type == type);
  check_mentions(error.message, mention, file, line);
}

inline std::vector<float> elements_of(const Tensor& tensor) {
  return {tensor.data, tensor.data + tensor.size()};
}

/// From -3 to 3, so that every order of summing gives exactly the same.
inline int small_integer(size_t index, size_t seed) {
  return static_cast<int>((index + 31 * seed) * 2654435761U % 1009 % 7) - 3;
}

inline Tensor integer_tensor(const std::vector<uint64_t>& sizes, size_t seed) {
  Tensor tensor(sizes);
  fill_lambda(tensor,
              [=](const Tensor&, size_t index) { return static_cast<float>(small_integer(index, seed)); });
  return tensor;
}

/// The row-major product of an (i,k) and a (k,j) matrix.
inline std::vector<float> matrix_product(const Tensor& a, const Tensor& b) {
  const uint64_t rows = a.dim_sizes[0], depth = a.dim_sizes[1], columns = b.dim_sizes[1];
  std::vector<float> product(rows * columns);
  for (uint64_t i = 0; i < rows; ++i) {
    for (uint64_t k = 0; k < depth; ++k) {
      for (uint64_t j = 0; j < columns; ++j)
        product[i * columns + j] += a.data[i * depth + k] * b.data[k * columns + j];
    }
  }
  return product;
}

}  // namespace mlc
