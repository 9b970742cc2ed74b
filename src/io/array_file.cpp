#include "io/array_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "io/destination.h"
#include "io/extension.h"
#include "support/arithmetic.h"
#include "support/buffer.h"
#include "support/context.h"
#include "support/text.h"

namespace mlc {
namespace {

template <typename Work>
auto while_reading(const std::string& name, const Work& work) {
  return with_context(concat("cannot read '", name, "'"), work);
}

bool is_device(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISCHR(status.st_mode);
}

struct ArrayName {
  std::string path;
  std::optional<std::string> key;
};

/// Both a path and a key may hold a colon, so the path is the longest part that names a file.
ArrayName split_key(const std::string& name) {
  for (size_t end = name.size(); end != std::string::npos && end > 0; end = name.rfind(':', end - 1)) {
    const std::string path = name.substr(0, end);
    if (access(path.c_str(), F_OK) != 0) continue;
    return end == name.size() ? ArrayName{path} : ArrayName{path, name.substr(end + 1)};
  }
  return {name};
}

std::string list_keys(const ZipArchive& archive) {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> names = archive.names();
  if (names.empty()) return "nothing";
  const bool cut = names.size() > kMostListed;
  if (cut) names.resize(kMostListed);
  const auto key_of = [](const std::string& name) {
    return name.ends_with(".npy") ? name.substr(0, name.rfind('.')) : name;
  };
  return join(names, ", ", key_of) + (cut ? ", ..." : "");
}

Stored find_member(const ZipArchive& archive, const std::optional<std::string>& key) {
  if (!key) {
    const std::vector<std::string> names = archive.names();
    if (names.size() == 1) return archive.member(names[0]);
    throw_unreadable(concat("name one array as FILE.npz:KEY; the archive holds ", list_keys(archive)));
  }
  for (const std::string& name : {*key + ".npy", *key}) {
    if (archive.contains(name)) return archive.member(name);
  }
  throw_unreadable(concat("the archive has no array '", *key, "'; it holds ", list_keys(archive)));
}

int64_t data_bytes(const NpyHeader& header) {
  return checked_multiply(element_count(header.shape), header.element.bytes);
}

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
    touch_pages(data_in_place(file), data_bytes(file.header));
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

}  // namespace

Strides ArrayFile::strides() const {
  if (!header.fortran_order) return row_major_strides(header.shape);
  const Strides reversed = row_major_strides(Shape(header.shape.rbegin(), header.shape.rend()));
  return {reversed.rbegin(), reversed.rend()};
}

ArrayFile ArrayOpener::open(const std::string& name) {
  return while_reading(name, [&] { return open_npy_content(name, find_content(name)); });
}

Stored ArrayOpener::find_content(const std::string& name) {
  const auto [path, key] = split_key(name);
  if (!archives_.contains(path)) {
    if (is_device(path)) throw_unreadable("it is a device, and may never end");
    const SharedBytes bytes = read_file(path);
    if (bytes.view.empty()) throw_unreadable("the file is empty");
    if (looks_like_npy(bytes.view)) {
      if (key) throw_unreadable("a .npy file holds one array, and takes no key");
      return stored_plainly(bytes);
    }
    if (!looks_like_zip(bytes.view)) {
      throw_unreadable("it is neither .npy nor .npz, and raw data needs a name that ends in .bin");
    }
    archives_.emplace(path, bytes);
  }
  return find_member(archives_.at(path), key);
}

bool is_raw_name(std::string_view name) { return has_extension(name, ".bin"); }

ArrayFile open_raw_array(const std::string& name, DType dtype, const Shape& shape) {
  return while_reading(name, [&] {
    ArrayFile file{name, {element_type_of(dtype), shape}, stored_plainly(read_file(name))};
    if (file.content.size == data_bytes(file.header)) return file;
    throw Failure(Cause::WrongShape,
                  concat("it has ", file.content.size, " bytes, but ", name_of(dtype), " of shape ",
                         format_shape(shape), " takes ", data_bytes(file.header),
                         looks_like_npy(file.content.bytes.view) ? "; it looks like a .npy file" : ""));
  });
}

ArrayFile open_npy_content(const std::string& name, const Stored& content) {
  StoredReader reader(content);
  const NpyHeader header = read_npy_header(reader);
  if (reader.remaining() < data_bytes(header)) {
    throw_unreadable(concat("it is cut short: shape ", format_shape(header.shape), " takes ",
                            data_bytes(header), " bytes, but only ", reader.remaining(),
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

Array load_array_in_c_order(const ArrayFile& file, DType dtype) {
  Array array = load_array(file, dtype);
  if (!file.header.fortran_order) return array;

  const Shape& shape = file.header.shape;
  const Strides strides = row_major_strides(shape);
  const int64_t count = element_count(shape);
  const int64_t size = element_bytes(dtype);
  const auto buffer = std::make_shared<Buffer>(count * size);
  for (int64_t from = 0; from < count; ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (size_t axis = 0; axis < shape.size(); rest /= shape[axis++])
      to += rest % shape[axis] * strides[axis];
    std::memcpy(buffer->data() + to * size, static_cast<const char*>(array.data) + from * size, size);
  }
  return {buffer->data(), buffer, array.notes};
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
