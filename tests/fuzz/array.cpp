// Reads any bytes as a .npy, .npz or safetensors file, and as the header of the last, into every type. They
// may only be refused with a Failure.

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>

#include "io/archive.h"
#include "io/npy.h"
#include "refusal.h"

namespace mlc {
namespace {

void load_as_every_type(const ArrayFile& file) {
  for (const DType result : kResultDTypes) {
    allowing_refusal([&] {
      const DType dtype = operand_dtype(file.header.element, result);
      const Array array = load_array_in_c_order(file, dtype, file.header.shape);
      // Reading the last byte lets the sanitizer see whether all the elements are there.
      const int64_t bytes = element_count(file.header.shape) * element_bytes(dtype);
      if (bytes > 0) std::ignore = +static_cast<const volatile char*>(array.data)[bytes - 1];
    });
  }
}

void exercise(std::string_view bytes) {
  if (looks_like_npy(bytes)) return load_as_every_type(open_npy_content("fuzzed", stored_plainly({bytes})));
  const Archive archive("fuzzed.safetensors", {bytes});
  std::vector<std::string> keys = archive.keys();
  keys.emplace_back("a missing key");
  for (const std::string& key : keys)
    allowing_refusal([&] { load_as_every_type(archive.open("fuzzed", key)); });
}

/// The header ends at the first line break. A fuzzer would seldom keep its length right by itself.
std::string with_header_length(std::string_view bytes) {
  uint64_t length = std::min(bytes.find('\n'), bytes.size());
  std::string file;
  for (; file.size() < sizeof length; length >>= 8) file += static_cast<char>(length & 0xFF);
  return file.append(bytes);
}

}  // namespace
}  // namespace mlc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  mlc::allowing_refusal([&] { mlc::exercise(bytes); });
  if (bytes.starts_with('{')) mlc::allowing_refusal([&] { mlc::exercise(mlc::with_header_length(bytes)); });
  return 0;
}
