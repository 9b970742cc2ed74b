// The element types. All that is known of one is its row in kDTypeTable, and its C++ type in
// dtype_dispatch.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace mlc {

enum class DType : uint8_t { Float32, Float64, Complex64, Complex128 };

/// A complex number is a real part followed by an imaginary part.
enum class NumberKind : uint8_t { Boolean, Signed, Unsigned, Real, Complex };

struct DTypeFacts {
  DType dtype;
  std::string_view name;
  std::string_view short_name;
  NumberKind kind;
  int bytes;
  DType part;        ///< Of a complex type; any other is its own.
  DType sum;         ///< In which its products are added up.
  int digits;        ///< The binary digits of a part.
  double tolerance;  ///< The relative error of a part that --check allows.
  std::string_view numpy_code;
  std::string_view numpy_letter;
  std::string_view c_type;
};

/// In the order of DType.
inline constexpr auto kDTypeTable = [] {
  using enum DType;
  using enum NumberKind;
  return std::to_array<DTypeFacts>({
      {Float32, "float32", "f32", Real, 4, Float32, Float32, 24, 1e-5, "f4", "f", "float"},
      {Float64, "float64", "f64", Real, 8, Float64, Float64, 53, 1e-13, "f8", "d", "double"},
      {Complex64, "complex64", "c64", Complex, 8, Float32, Complex64, 24, 1e-5, "c8", "F", "float _Complex"},
      {Complex128, "complex128", "c128", Complex, 16, Float64, Complex128, 53, 1e-13, "c16", "D",
       "double _Complex"},
  });
}();

inline constexpr auto kAllDTypes = [] {
  std::array<DType, kDTypeTable.size()> all{};
  std::ranges::transform(kDTypeTable, all.begin(), &DTypeFacts::dtype);
  return all;
}();
static_assert(std::ranges::is_sorted(kAllDTypes));

constexpr const DTypeFacts& facts_of(DType dtype) { return kDTypeTable[static_cast<size_t>(dtype)]; }

constexpr std::string_view name_of(DType dtype) { return facts_of(dtype).name; }
constexpr std::string_view c_type_of(DType dtype) { return facts_of(dtype).c_type; }
constexpr bool is_complex(DType dtype) { return facts_of(dtype).kind == NumberKind::Complex; }
constexpr int part_count(DType dtype) { return is_complex(dtype) ? 2 : 1; }
constexpr int element_bytes(DType dtype) { return facts_of(dtype).bytes; }

/// The size of a real number, or of one part of a complex number.
constexpr int real_bytes(DType dtype) { return element_bytes(facts_of(dtype).part); }

}  // namespace mlc
