// Every conversion goes through double, a cache-sized chunk at a time.

#include "io/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "support/dtype_dispatch.h"

namespace mlc {
namespace {

struct Half {
  uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 0x1F;
    const int fraction = bits & 0x3FF;
    const double sign = (bits & 0x8000) != 0 ? -1 : 1;
    if (exponent == 0) return sign * std::ldexp(fraction, -24);
    if (exponent < 0x1F) return sign * std::ldexp(0x400 + fraction, exponent - 25);
    return fraction == 0 ? sign * std::numeric_limits<double>::infinity() : std::nan("");
  }
};

struct Boolean {
  uint8_t byte;

  explicit operator double() const { return byte != 0 ? 1 : 0; }
};

template <typename Number>
void decode_as(const std::byte* source, std::span<double> values) {
  for (double& value : values) {
    Number number{};
    std::memcpy(&number, source, sizeof number);
    source += sizeof number;
    value = static_cast<double>(number);
  }
}

using Decoder = void (*)(const std::byte* source, std::span<double> values);

template <typename... Numbers>
Decoder decoder_of_size(int bytes) {
  Decoder decoder = nullptr;
  ((decoder = static_cast<int>(sizeof(Numbers)) == bytes ? decode_as<Numbers> : decoder), ...);
  ensure(decoder != nullptr, "every element type has a decoder");
  return decoder;
}

Decoder decoder_for(ElementType element) {
  const int bytes = element.bytes / element.parts();
  switch (element.kind) {
    case NumberKind::Boolean:
      return decode_as<Boolean>;
    case NumberKind::Signed:
      return decoder_of_size<int8_t, int16_t, int32_t, int64_t>(bytes);
    case NumberKind::Unsigned:
      return decoder_of_size<uint8_t, uint16_t, uint32_t, uint64_t>(bytes);
    default:
      return decoder_of_size<Half, float, double>(bytes);
  }
}

void swap_byte_order(std::span<std::byte> bytes, int number_bytes) {
  for (auto number = bytes.begin(); number != bytes.end(); number += number_bytes) {
    std::reverse(number, number + number_bytes);
  }
}

/// Tells whether a value was rounded.
template <typename Real>
bool encode_as(std::span<const double> values, bool add_imaginary_zeros, std::byte* destination) {
  bool rounded = false;
  auto* out = reinterpret_cast<Real*>(destination);
  for (const double value : values) {
    const auto narrowed = static_cast<Real>(value);
    rounded |= std::islessgreater(static_cast<double>(narrowed), value);
    *out++ = narrowed;
    if (add_imaginary_zeros) *out++ = 0;
  }
  return rounded;
}

}  // namespace

ConversionNotes read_elements(StoredReader& reader, ElementType element, int64_t count, DType dtype,
                              std::byte* destination) {
  ensure(is_complex(dtype) || element.parts() == 1, "no imaginary part is dropped");
  if (element == element_type_of(dtype)) {
    reader.read(destination, count * element.bytes);
    return {};
  }

  constexpr int64_t kChunkElements = 4096;
  const Decoder decode = decoder_for(element);
  const auto encode =
      with_part_type<kFloatingDTypes>(dtype, []<typename Real>(Real) { return &encode_as<Real>; });
  ConversionNotes notes;
  std::vector<std::byte> bytes;
  std::vector<double> values;
  for (int64_t done = 0; done < count; done += kChunkElements) {
    const int64_t chunk = std::min(kChunkElements, count - done);
    bytes.resize(chunk * element.bytes);
    values.resize(chunk * element.parts());
    reader.read(bytes.data(), std::ssize(bytes));
    if (element.swapped) swap_byte_order(bytes, element.bytes / element.parts());
    decode(bytes.data(), values);
    notes.rounded |=
        encode(values, is_complex(dtype) && element.parts() == 1, destination + done * element_bytes(dtype));
    if (!element.is_integer()) continue;
    for (const double value : values)
      notes.largest_magnitude = std::max(notes.largest_magnitude, std::abs(value));
  }
  notes.rounded |= notes.largest_magnitude >= exact_integer_limit(DType::Float64);
  return notes;
}

}  // namespace mlc
