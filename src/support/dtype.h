#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace mlc {

/// Complex elements are a real part followed by an imaginary part.
enum class DType : uint8_t { Float32, Float64, Complex64, Complex128 };

inline constexpr std::array kAllDTypes = {DType::Float32, DType::Float64, DType::Complex64,
                                          DType::Complex128};

constexpr bool is_complex(DType dtype) { return dtype == DType::Complex64 || dtype == DType::Complex128; }

/// The size of a real number, or of one part of a complex number.
constexpr int real_bytes(DType dtype) { return dtype == DType::Float32 || dtype == DType::Complex64 ? 4 : 8; }

constexpr int element_bytes(DType dtype) { return real_bytes(dtype) * (is_complex(dtype) ? 2 : 1); }

constexpr std::string_view name_of(DType dtype) {
  constexpr std::array<std::string_view, 4> kNames = {"float32", "float64", "complex64", "complex128"};
  return kNames[static_cast<size_t>(dtype)];
}

}  // namespace mlc
