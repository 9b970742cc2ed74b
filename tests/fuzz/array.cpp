// Reads any bytes as a .npy or .npz file, into every type. They may only be refused with a Failure.

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>

#include "io/array_file.h"
#include "support/failure.h"

namespace mlc {
namespace {

void load_as_every_type(const Stored& content) {
  const ArrayFile file = open_npy_content("fuzzed", content);
  for (const DType dtype : kFloatingDTypes) {
    if (file.header.element.parts() == 2 && !is_complex(dtype)) continue;
    const Array array = load_array_in_c_order(file, dtype);
    // Reading the last byte lets the sanitizer see whether all the elements are there.
    const int64_t bytes = element_count(file.header.shape) * element_bytes(dtype);
    if (bytes > 0) std::ignore = +static_cast<const volatile char*>(array.data)[bytes - 1];
  }
}

void exercise(std::string_view bytes) {
  if (!looks_like_zip(bytes)) return load_as_every_type(stored_plainly({bytes}));
  const ZipArchive archive({bytes});
  for (const std::string& name : archive.names()) load_as_every_type(archive.member(name));
}

}  // namespace
}  // namespace mlc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    mlc::exercise({reinterpret_cast<const char*>(data), size});
  } catch (const mlc::Failure&) {
    return 0;
  }
  return 0;
}
