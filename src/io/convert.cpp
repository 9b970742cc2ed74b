// A conversion takes a cache-sized chunk at a time, by way of a type that holds all of the file's numbers
// exactly: int64_t, uint64_t or double.

#include "io/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#include "support/dtype_dispatch.h"
#include "support/text.h"

namespace mlc {
namespace {

struct Boolean {
  uint8_t byte;

  explicit operator uint64_t() const { return byte != 0 ? 1 : 0; }
};

template <typename Number, typename Wide>
void decode_as(const std::byte* source, std::span<Wide> values) {
  for (Wide& value : values) {
    Number number{};
    std::memcpy(&number, source, sizeof number);
    source += sizeof number;
    value = static_cast<Wide>(number);  // NOLINT(bugprone-signed-char-misuse): int8_t is a number here.
  }
}

template <typename Wide>
using Decoder = void (*)(const std::byte* source, std::span<Wide> values);

template <typename Wide, typename... Numbers>
Decoder<Wide> decoder_of_size(int bytes) {
  Decoder<Wide> decoder = nullptr;
  ((decoder = static_cast<int>(sizeof(Numbers)) == bytes ? decode_as<Numbers, Wide> : decoder), ...);
  ensure(decoder != nullptr, "every element type has a decoder");
  return decoder;
}

void swap_byte_order(std::span<std::byte> bytes, ElementType element) {
  const int number_bytes = element.bytes / element.parts();
  for (auto number = bytes.begin(); number != bytes.end(); number += number_bytes) {
    std::reverse(number, number + number_bytes);
  }
}

[[noreturn]] void throw_no_integer(double value, DType dtype) {
  std::ostringstream text;
  text.precision(17);
  text << value;
  throw Failure(Cause::WrongType,
                concat("it holds ", text.str(),
                       value == std::trunc(value) ? ", which is beyond the range of "
                                                  : ", which is not a whole number and so cannot be ",
                       name_of(dtype)));
}

// Each `narrow` tells whether the value may have changed.

template <typename Part>
bool narrow(double value, Part& part) {
  if constexpr (std::is_integral_v<Part>) {
    constexpr double kLimit = exact_integer_limit(kDTypeOf<Part>);
    constexpr double kLeast = std::is_signed_v<Part> ? -kLimit : 0;
    if (!(value == std::trunc(value) && value >= kLeast && value < kLimit))
      throw_no_integer(value, kDTypeOf<Part>);
  }
  part = static_cast<Part>(value);
  return std::islessgreater(static_cast<double>(part), value);
}

template <std::integral Wide, typename Part>
bool narrow(Wide value, Part& part) {
  if constexpr (std::is_integral_v<Part>) {
    part = static_cast<Part>(value);
    return std::cmp_not_equal(part, value);
  } else {
    const bool is_huge = std::abs(static_cast<double>(value)) >= exact_integer_limit(DType::Float64);
    // On the way to a narrower type, the digits that a double lacks are kept as one, so as not to round
    // twice.
    constexpr Wide kLostDigits = 0x7FF;
    if (is_huge && !std::is_same_v<Part, double> && (value & kLostDigits) != 0)
      value = (value & ~kLostDigits) | (kLostDigits + 1);
    return narrow(static_cast<double>(value), part) || is_huge;
  }
}

template <typename Wide, typename Part>
bool encode_as(std::span<const Wide> values, bool add_imaginary_zeros, std::byte* destination) {
  bool is_inexact = false;
  auto* out = reinterpret_cast<Part*>(destination);
  for (const Wide value : values) {
    is_inexact |= narrow(value, *out++);
    if (add_imaginary_zeros) *out++ = Part{};
  }
  return is_inexact;
}

struct Conversion {
  StoredReader& reader;
  ElementType element;
  int64_t count;
  DType dtype;
  std::byte* destination;

  template <typename Wide>
  bool run(Decoder<Wide> decode) const {
    constexpr int64_t kChunkElements = 4096;
    const auto encode = with_part_type(dtype, []<typename Part>(Part) { return &encode_as<Wide, Part>; });
    bool is_inexact = false;
    std::vector<std::byte> bytes;
    std::vector<Wide> values;
    for (int64_t done = 0; done < count; done += kChunkElements) {
      const int64_t chunk = std::min(kChunkElements, count - done);
      bytes.resize(chunk * element.bytes);
      values.resize(chunk * element.parts());
      reader.read(bytes.data(), std::ssize(bytes));
      if (element.swapped) swap_byte_order(bytes, element);
      decode(bytes.data(), values);
      is_inexact |=
          encode(values, part_count(dtype) > element.parts(), destination + done * element_bytes(dtype));
    }
    return is_inexact;
  }
};

}  // namespace

bool read_elements(StoredReader& reader, ElementType element, int64_t count, DType dtype,
                   std::byte* destination) {
  ensure(is_complex(dtype) || element.parts() == 1, "no imaginary part is dropped");
  if (dtype_of(element) == dtype) {
    reader.read(destination, count * element.bytes);
    if (element.swapped) swap_byte_order({destination, static_cast<size_t>(count * element.bytes)}, element);
    return false;
  }

  const Conversion conversion{reader, element, count, dtype, destination};
  const int bytes = element.bytes / element.parts();
  switch (element.kind) {
    case NumberKind::Boolean:
      return conversion.run<uint64_t>(decode_as<Boolean, uint64_t>);
    case NumberKind::Signed:
      return conversion.run(decoder_of_size<int64_t, int8_t, int16_t, int32_t, int64_t>(bytes));
    case NumberKind::Unsigned:
      return conversion.run(decoder_of_size<uint64_t, uint8_t, uint16_t, uint32_t, uint64_t>(bytes));
    default:
      return conversion.run<double>(element.is_bfloat16
                                        ? decode_as<BFloat16, double>
                                        : decoder_of_size<double, Float16, float, double>(bytes));
  }
}

}  // namespace mlc
