#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/stored.h"
#include "support/read_file.h"

namespace mlc {

bool looks_like_zip(std::string_view bytes);

/// A zip archive's table of contents, with or without the zip64 extensions.
class ZipArchive {
 public:
  /// Throws Failure.
  explicit ZipArchive(SharedBytes bytes);

  /// In the order of the directory.
  const std::vector<std::string>& names() const { return names_; }
  bool contains(const std::string& name) const { return entries_.contains(name); }
  /// The archive must contain the name. Throws Failure unless the member is stored or deflated.
  Stored member(const std::string& name) const;

  struct Entry {
    uint64_t flags = 0;
    uint64_t method = 0;
    uint64_t crc = 0;
    uint64_t packed_size = 0;
    uint64_t size = 0;
    uint64_t header_offset = 0;
  };

 private:
  SharedBytes bytes_;
  std::vector<std::string> names_;
  std::map<std::string, Entry> entries_;
};

}  // namespace mlc
