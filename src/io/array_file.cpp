#include "io/array_file.h"

#include <algorithm>
#include <span>

#include "io/convert.h"
#include "io/destination.h"
#include "io/extension.h"
#include "io/npy.h"
#include "support/arithmetic.h"
#include "support/buffer.h"
#include "support/text.h"

namespace mlc {
namespace {

const char* data_in_place(const ArrayFile& file) { return file.content.bytes.view.data() + file.data_offset; }

bool serves_in_place(const ArrayFile& file, DType dtype) {
  return !file.content.deflated && file.header.element == element_type_of(dtype) &&
         reinterpret_cast<uintptr_t>(data_in_place(file)) % element_bytes(dtype) == 0;
}

/// Brings a mapping in now, so that the first evaluation does not wait for the disk.
void touch_pages(const volatile char* data, int64_t bytes) {
  constexpr int64_t kSmallestPage = 4096;
  for (int64_t offset = 0; offset < bytes; offset += kSmallestPage) static_cast<void>(data[offset] + 0);
}

Array read_array(const ArrayFile& file, DType dtype) {
  if (file.header.element.parts() == 2 && !is_complex(dtype)) {
    throw Failure(Cause::InvalidOption,
                  concat("it is complex, and ", name_of(dtype), " would drop its imaginary parts"));
  }
  StoredReader reader(file.content);
  reader.skip(file.data_offset);
  Array array;
  if (serves_in_place(file, dtype)) {
    touch_pages(data_in_place(file), file.header.data_bytes());
    array = {data_in_place(file), file.content.bytes.owner};
  } else {
    const int64_t count = element_count(file.header.shape);
    const auto buffer = std::make_shared<Buffer>(checked_multiply(count, element_bytes(dtype)));
    array = {buffer->data(), buffer,
             read_elements(reader, file.header.element, count, dtype, buffer->data())};
  }
  reader.finish();
  return array;
}

bool has_c_order_and(const Shape& shape, const ArrayFile& file) {
  return !file.header.fortran_order && file.header.shape == shape;
}

/// The steps through the file for each axis of a shape that it is broadcast to.
Strides broadcast_strides(const ArrayFile& file, size_t rank) {
  Strides strides = file.strides();
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (file.header.shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), rank - strides.size(), 0);
  return strides;
}

/// Writes the elements in C order, and gives their end.
std::byte* gather_elements(const std::byte* from, std::span<const int64_t> shape,
                           std::span<const int64_t> strides, int64_t size, std::byte* to) {
  if (shape.empty()) return std::copy_n(from, size, to);
  if (shape.size() == 1 && strides[0] == 1) return std::copy_n(from, shape[0] * size, to);
  for (int64_t index = 0; index < shape[0]; ++index)
    to = gather_elements(from + index * strides[0] * size, shape.subspan(1), strides.subspan(1), size, to);
  return to;
}

}  // namespace

Strides ArrayFile::strides() const {
  if (!header.fortran_order) return row_major_strides(header.shape);
  const Strides reversed = row_major_strides(Shape(header.shape.rbegin(), header.shape.rend()));
  return {reversed.rbegin(), reversed.rend()};
}

bool is_raw_name(std::string_view name) { return has_extension(name, ".bin"); }

ArrayFile open_npy_content(const std::string& name, const Stored& content) {
  StoredReader reader(content);
  const ArrayHeader header = read_npy_header(reader);
  if (reader.remaining() < header.data_bytes()) {
    throw_unreadable(concat("it is cut short: shape ", format_shape(header.shape), " takes ",
                            header.data_bytes(), " bytes, but only ", reader.remaining(),
                            " follow the header"));
  }
  return {name, header, content, reader.position()};
}

int64_t bytes_to_load(const ArrayFile& file, DType dtype) {
  if (serves_in_place(file, dtype)) return 0;
  return Buffer::footprint(checked_multiply(element_count(file.header.shape), element_bytes(dtype)));
}

Array load_array(const ArrayFile& file, DType dtype) {
  return while_reading(file.name, [&] { return read_array(file, dtype); });
}

bool can_broadcast(const Shape& from, const Shape& to) {
  const auto fits = [](int64_t given, int64_t wanted) { return given == wanted || given == 1; };
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(), fits);
}

Array load_array_in_c_order(const ArrayFile& file, DType dtype, const Shape& shape) {
  ensure(can_broadcast(file.header.shape, shape), "the file fits the shape");
  Array array = load_array(file, dtype);
  if (has_c_order_and(shape, file)) return array;

  const auto buffer = std::make_shared<Buffer>(checked_multiply(element_count(shape), element_bytes(dtype)));
  if (element_count(shape) > 0) {
    gather_elements(static_cast<const std::byte*>(array.data), shape, broadcast_strides(file, shape.size()),
                    element_bytes(dtype), buffer->data());
  }
  return {buffer->data(), buffer, array.is_inexact};
}

int64_t bytes_to_load_in_c_order(const ArrayFile& file, DType dtype, const Shape& shape) {
  if (has_c_order_and(shape, file)) return bytes_to_load(file, dtype);
  return checked_add(bytes_to_load(file, dtype),
                     Buffer::footprint(checked_multiply(element_count(shape), element_bytes(dtype))));
}

void check_can_save_array(const std::string& path) {
  if (!has_extension(path, ".npy") && !is_raw_name(path) && !extension_of(path).empty()) {
    throw Failure(Cause::InvalidOption, concat("cannot write '", path,
                                               "': an output is .npy or raw .bin, not ", extension_of(path)));
  }
  check_writable(path);
}

FileContent array_file_content(const std::string& path, DType dtype, const Shape& shape, const void* data) {
  const std::string_view elements(static_cast<const char*>(data),
                                  element_count(shape) * element_bytes(dtype));
  return {path, is_raw_name(path) ? std::string() : format_npy_header(dtype, shape), elements};
}

}  // namespace mlc
