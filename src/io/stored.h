#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "support/read_file.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): the name is zlib's.

namespace mlc {

/// The content of a plain file or of a member of a zip archive, as it lies on the disk.
struct Stored {
  SharedBytes bytes;
  int64_t size = 0;  ///< After inflating.
  bool deflated = false;
  std::optional<uint32_t> crc;
};

inline Stored stored_plainly(const SharedBytes& bytes) { return {bytes, std::ssize(bytes.view)}; }

/// Reads stored content from front to back. Every method throws Failure if the content is damaged.
class StoredReader {
 public:
  explicit StoredReader(const Stored& stored);

  int64_t position() const { return position_; }
  int64_t remaining() const { return size_ - position_; }

  void read(void* destination, int64_t count);
  void skip(int64_t count);
  /// Skips what remains and compares the checksum, if there is one.
  void finish();

 private:
  struct EndInflating {
    void operator()(z_stream_s* stream) const;
  };

  void check_available(int64_t count) const;
  void inflate_into(char* destination, int64_t count);
  void advance_over(const char* content, int64_t count);

  std::string_view unread_;
  int64_t size_;
  int64_t position_ = 0;
  std::optional<uint32_t> expected_crc_;
  uint32_t crc_ = 0;
  std::unique_ptr<z_stream_s, EndInflating> stream_;
};

/// The unsigned number in up to eight bytes, least significant first.
inline uint64_t little_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  return value;
}

}  // namespace mlc
