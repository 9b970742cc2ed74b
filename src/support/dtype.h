// The element types. All that is known of one is its row in kDTypeTable, and its C++ type in
// dtype_dispatch.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace mlc {

enum class DType : uint8_t {
  Float32,
  Float64,
  Complex64,
  Complex128,
  Float16,
  BFloat16,
  Int32,
  Int64,
  Int8,
  UInt8,
};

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
  int digits;        ///< The binary digits of a part, without its sign.
  double tolerance;  ///< The relative error that --check allows a part of its sums.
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
      {Float16, "float16", "f16", Real, 2, Float16, Float32, 11, 1e-5, "f2", "e", "uint16_t"},
      {BFloat16, "bfloat16", "bf16", Real, 2, BFloat16, Float32, 8, 1e-5, "V2", "V2", "uint16_t"},
      {Int32, "int32", "i32", Signed, 4, Int32, Int32, 31, 0, "i4", "i", "int32_t"},
      {Int64, "int64", "i64", Signed, 8, Int64, Int64, 63, 0, "i8", "q", "int64_t"},
      {Int8, "int8", "i8", Signed, 1, Int8, Int32, 7, 0, "i1", "b", "int8_t"},
      {UInt8, "uint8", "u8", Unsigned, 1, UInt8, Int32, 8, 0, "u1", "B", "uint8_t"},
  });
}();

inline constexpr auto kAllDTypes = [] {
  std::array<DType, kDTypeTable.size()> all{};
  std::ranges::transform(kDTypeTable, all.begin(), &DTypeFacts::dtype);
  return all;
}();
static_assert(std::ranges::is_sorted(kAllDTypes));

/// Those that are real or complex, and summed as they are stored.
inline constexpr std::array kFloatingDTypes = {DType::Float32, DType::Float64, DType::Complex64,
                                               DType::Complex128};
/// Those that an einsum's result may have. The others are only for operands.
inline constexpr std::array kResultDTypes = {DType::Float32,    DType::Float64, DType::Complex64,
                                             DType::Complex128, DType::Float16, DType::BFloat16,
                                             DType::Int32,      DType::Int64};

constexpr const DTypeFacts& facts_of(DType dtype) { return kDTypeTable[static_cast<size_t>(dtype)]; }

constexpr std::string_view name_of(DType dtype) { return facts_of(dtype).name; }
constexpr std::string_view c_type_of(DType dtype) { return facts_of(dtype).c_type; }
constexpr bool is_complex(DType dtype) { return facts_of(dtype).kind == NumberKind::Complex; }
constexpr bool is_integer(DType dtype) { return facts_of(dtype).kind < NumberKind::Real; }
constexpr DType sum_type_of(DType dtype) { return facts_of(dtype).sum; }
/// Whether it exists only in memory, and is summed in a wider type.
constexpr bool is_narrow_type(DType dtype) { return sum_type_of(dtype) != dtype; }
constexpr int part_count(DType dtype) { return is_complex(dtype) ? 2 : 1; }
constexpr int element_bytes(DType dtype) { return facts_of(dtype).bytes; }

/// The size of a real number, or of one part of a complex number.
constexpr int real_bytes(DType dtype) { return element_bytes(facts_of(dtype).part); }

/// Whether an operand of this type may go into a result of that one. It is widened to the type of the sums,
/// which must hold all its values; as in NumPy, 53 digits count as enough for any integer.
constexpr bool can_widen(DType operand, DType result) {
  const DTypeFacts& from = facts_of(operand);
  const DTypeFacts& to = facts_of(sum_type_of(result));
  if (is_integer(operand)) return from.digits <= to.digits || to.part == DType::Float64;
  return from.kind <= to.kind && from.digits <= to.digits;
}

}  // namespace mlc
