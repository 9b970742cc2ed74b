#include "io/element_type.h"

#include <array>
#include <bit>

#include "io/read_file.h"
#include "support/text.h"

namespace mlc {
namespace {

using Kind = ElementType::Kind;

constexpr bool kLittleEndianHost = std::endian::native == std::endian::little;

struct TypeSpellings {
  std::string_view code;
  std::string_view letter;
  std::string_view name;
  ElementType element;
};

constexpr std::array<TypeSpellings, 14> kTypeSpellings = {{
    {"b1", "?", "bool", {Kind::Boolean, 1}},
    {"i1", "b", "int8", {Kind::Signed, 1}},
    {"i2", "h", "int16", {Kind::Signed, 2}},
    {"i4", "i", "int32", {Kind::Signed, 4}},
    {"i8", "q", "int64", {Kind::Signed, 8}},
    {"u1", "B", "uint8", {Kind::Unsigned, 1}},
    {"u2", "H", "uint16", {Kind::Unsigned, 2}},
    {"u4", "I", "uint32", {Kind::Unsigned, 4}},
    {"u8", "Q", "uint64", {Kind::Unsigned, 8}},
    {"f2", "e", "float16", {Kind::Real, 2}},
    {"f4", "f", "float32", {Kind::Real, 4}},
    {"f8", "d", "float64", {Kind::Real, 8}},
    {"c8", "F", "complex64", {Kind::Complex, 8}},
    {"c16", "D", "complex128", {Kind::Complex, 16}},
}};

std::string_view explain_foreign_type(std::string_view code) {
  if (code == "V2") return "untyped pairs of bytes, which is how NumPy saves bfloat16";
  if (code.starts_with('V')) return "untyped bytes";
  if (code.starts_with('O')) return "pickled Python objects";
  if (code.starts_with('U') || code.starts_with('S')) return "strings";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or times";
  if (code == "f12" || code == "f16" || code == "c24" || code == "c32") return "long doubles";
  return "of an unknown type";
}

DType dtype_with(bool complex, bool double_precision) {
  if (complex) return double_precision ? DType::Complex128 : DType::Complex64;
  return double_precision ? DType::Float64 : DType::Float32;
}

}  // namespace

ElementType parse_element_type(std::string_view description) {
  const std::string_view code = description.substr(description.find_first_of("<>=|") == 0 ? 1 : 0);
  for (const TypeSpellings& spellings : kTypeSpellings) {
    if (code != spellings.code && code != spellings.letter && code != spellings.name) continue;
    ElementType element = spellings.element;
    element.swapped = description.starts_with(kLittleEndianHost ? '>' : '<');
    return element;
  }
  throw_unreadable(concat("its elements ('", description.substr(0, 20), "') are ", explain_foreign_type(code),
                          "; save it as float32, float64, complex64 or complex128"));
}

std::string describe_for_numpy(DType dtype) {
  return concat(kLittleEndianHost ? '<' : '>', is_complex(dtype) ? 'c' : 'f', element_bytes(dtype));
}

ElementType element_type_of(DType dtype) {
  return {is_complex(dtype) ? Kind::Complex : Kind::Real, element_bytes(dtype)};
}

DType natural_dtype(ElementType element) {
  return dtype_with(element.kind == Kind::Complex,
                    element.is_integer() || element.bytes / element.parts() == 8);
}

DType common_dtype(DType left, DType right) {
  return dtype_with(is_complex(left) || is_complex(right), real_bytes(left) == 8 || real_bytes(right) == 8);
}

}  // namespace mlc
