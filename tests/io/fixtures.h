// Array files built byte by byte, with none of the code under test.

#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/text.h"

namespace mlc {

template <typename Number>
std::string bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

/// Little-endian, and padded with zeros past eight bytes.
inline std::string field(uint64_t value, int bytes) {
  std::string text;
  for (; bytes > 0; --bytes, value >>= 8) text += static_cast<char>(value & 0xFF);
  return text;
}

/// With no padding but what the header has.
inline std::string npy_with_header(std::string_view header, std::string_view data, int version = 1) {
  return concat("\x93NUMPY", field(version, 2), field(header.size(), version == 1 ? 2 : 4), header, data);
}

inline std::string npy(std::string_view descr, std::string_view shape, std::string_view data,
                       bool fortran = false) {
  std::string header = concat("{'descr': '", descr, "', 'fortran_order': ", fortran ? "True" : "False",
                              ", 'shape': ", shape, ", }");
  header.append(63 - (header.size() + 10) % 64, ' ');
  return npy_with_header(header + '\n', data);
}

inline std::string deflated(std::string_view content) {
  uLongf size = compressBound(content.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(content.data()),
           content.size());
  return packed.substr(2, size - 6);  // Less zlib's own header and checksum.
}

struct ZipForm {
  bool deflate = false;
  bool zip64 = false;
  std::string comment;
};

inline std::string zip_end(size_t entries, size_t directory_offset, size_t directory_size,
                           const ZipForm& form) {
  const std::string comment = field(form.comment.size(), 2) + form.comment;
  if (!form.zip64) {
    return concat("PK\5\6", field(0, 4), field(entries, 2), field(entries, 2), field(directory_size, 4),
                  field(directory_offset, 4), comment);
  }
  return concat("PK\6\6", field(44, 8), field(45, 2), field(45, 10), field(entries, 8), field(entries, 8),
                field(directory_size, 8), field(directory_offset, 8), "PK\6\7", field(0, 4),
                field(directory_offset + directory_size, 8), field(1, 4), "PK\5\6", field(0, 4),
                std::string(12, '\xFF'), comment);
}

inline std::string zip(const std::vector<std::pair<std::string, std::string>>& members,
                       const ZipForm& form = {}) {
  std::string archive;
  std::string directory;
  const auto narrow = [&](size_t value) { return field(form.zip64 ? 0xFFFFFFFF : value, 4); };
  for (const auto& [name, content] : members) {
    const std::string packed = form.deflate ? deflated(content) : content;
    const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    const std::string extra = form.zip64 ? concat(field(1, 2), field(24, 2), field(content.size(), 8),
                                                  field(packed.size(), 8), field(archive.size(), 8))
                                         : "";
    const std::string common =
        concat(field(45, 4), field(form.deflate ? 8 : 0, 6), field(crc, 4), narrow(packed.size()),
               narrow(content.size()), field(name.size(), 2), field(extra.size(), 2));
    directory += concat("PK\1\2", field(45, 2), common, field(0, 10), narrow(archive.size()), name, extra);
    archive += concat("PK\3\4", common, name, extra, packed);
  }
  return archive + directory + zip_end(members.size(), archive.size(), directory.size(), form);
}

inline std::string safetensors_with_header(std::string_view header, std::string_view data) {
  return concat(field(header.size(), 8), header, data);
}

struct Tensor {
  std::string key;
  std::string type;
  std::string shape;
  std::string data;
};

/// With the header padded, as the format's own library does.
inline std::string safetensors(const std::vector<Tensor>& tensors) {
  std::string data;
  const auto describe = [&data](const Tensor& tensor) {
    data += tensor.data;
    return concat('"', tensor.key, R"(":{"dtype":")", tensor.type, R"(","shape":)", tensor.shape,
                  R"(,"data_offsets":[)", data.size() - tensor.data.size(), ',', data.size(), "]}");
  };
  std::string header = concat('{', join(tensors, ",", describe), '}');
  header.append(7 - (header.size() + 7) % 8, ' ');
  return safetensors_with_header(header, data);
}

}  // namespace mlc
