#include "io/element_type.h"

#include <array>
#include <bit>
#include <optional>

#include "support/read_file.h"
#include "support/text.h"

namespace mlc {
namespace {

constexpr bool kLittleEndianHost = std::endian::native == std::endian::little;

struct TypeSpellings {
  std::string_view code;
  std::string_view letter;
  std::string_view name;
  ElementType element;
};

/// What a file may hold besides the types that we compute in.
constexpr auto kConvertedTypes = std::to_array<TypeSpellings>({
    {"b1", "?", "bool", {NumberKind::Boolean, 1}},
    {"i2", "h", "int16", {NumberKind::Signed, 2}},
    {"u2", "H", "uint16", {NumberKind::Unsigned, 2}},
    {"u4", "I", "uint32", {NumberKind::Unsigned, 4}},
    {"u8", "Q", "uint64", {NumberKind::Unsigned, 8}},
});

std::optional<ElementType> find_element_type(std::string_view code) {
  for (const DTypeFacts& type : kDTypeTable) {
    if (code == type.numpy_code || code == type.numpy_letter || code == type.name)
      return element_type_of(type.dtype);
  }
  for (const TypeSpellings& type : kConvertedTypes) {
    if (code == type.code || code == type.letter || code == type.name) return type.element;
  }
  return std::nullopt;
}

std::string_view explain_foreign_type(std::string_view code) {
  if (code.starts_with('V')) return "untyped bytes";
  if (code.starts_with('O')) return "pickled Python objects";
  if (code.starts_with('U') || code.starts_with('S')) return "strings";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or times";
  if (code == "f12" || code == "f16" || code == "c24" || code == "c32") return "long doubles";
  return "of an unknown type";
}

/// The first type of that many parts whose parts are wide enough.
DType dtype_with(int parts, int part_bytes) {
  return *std::ranges::find_if(kFloatingDTypes, [&](DType dtype) {
    return part_count(dtype) == parts && real_bytes(dtype) >= part_bytes;
  });
}

bool holds_integers(DType dtype, ElementType element) {
  const bool is_signed = element.kind == NumberKind::Signed;
  const int digits = element.kind == NumberKind::Boolean ? 1 : 8 * element.bytes - (is_signed ? 1 : 0);
  return digits <= facts_of(dtype).digits && !(is_signed && facts_of(dtype).kind == NumberKind::Unsigned);
}

}  // namespace

ElementType parse_element_type(std::string_view description) {
  const std::string_view code = description.substr(description.find_first_of("<>=|") == 0 ? 1 : 0);
  if (std::optional<ElementType> element = find_element_type(code)) {
    element->swapped = element->bytes > 1 && description.starts_with(kLittleEndianHost ? '>' : '<');
    return *element;
  }
  throw_unreadable(concat("its elements ('", description.substr(0, 20), "') are ", explain_foreign_type(code),
                          "; save it as float32, float64, complex64 or complex128"));
}

std::string describe_for_numpy(DType dtype) {
  return concat(kLittleEndianHost ? '<' : '>', facts_of(dtype).numpy_code);
}

ElementType element_type_of(DType dtype) {
  return {
      .kind = facts_of(dtype).kind, .bytes = element_bytes(dtype), .is_bfloat16 = dtype == DType::BFloat16};
}

std::optional<DType> dtype_of(ElementType element) {
  element.swapped = false;
  for (const DType dtype : kAllDTypes) {
    if (element_type_of(dtype) == element) return dtype;
  }
  return std::nullopt;
}

DType operand_dtype(ElementType element, DType result) {
  if (const std::optional<DType> own = dtype_of(element))
    return can_widen(*own, result) ? *own : sum_type_of(result);
  // All the types that only files have are integers.
  std::optional<DType> narrowest;
  if (holds_integers(result, element)) narrowest = result;
  for (const DType dtype : kAllDTypes) {
    if (!holds_integers(dtype, element) || !can_widen(dtype, result)) continue;
    if (!narrowest || element_bytes(dtype) < element_bytes(*narrowest)) narrowest = dtype;
  }
  return narrowest.value_or(sum_type_of(result));
}

DType natural_dtype(ElementType element) {
  return element.is_integer() ? DType::Float64 : dtype_with(element.parts(), element.bytes / element.parts());
}

DType common_dtype(DType left, DType right) {
  return dtype_with(std::max(part_count(left), part_count(right)),
                    std::max(real_bytes(left), real_bytes(right)));
}

}  // namespace mlc
