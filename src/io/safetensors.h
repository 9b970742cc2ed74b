#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/array_header.h"
#include "io/stored.h"

namespace mlc {

bool looks_like_safetensors(std::string_view bytes);

/// The table of contents of a safetensors file.
class Safetensors {
 public:
  /// Throws Failure unless the header obeys the format, and describes just the bytes that follow it.
  explicit Safetensors(const SharedBytes& bytes);

  /// In the order of their data.
  const std::vector<std::string>& names() const { return names_; }
  bool contains(const std::string& name) const { return entries_.contains(name); }

  // The file must contain the name.

  /// Throws Failure if we cannot compute with its elements.
  ArrayHeader header(const std::string& name) const;
  Stored elements(const std::string& name) const;

  struct Entry {
    std::string type;
    Shape shape;
    int64_t begin = 0;
    int64_t end = 0;
  };

 private:
  void check_data_is_covered() const;

  SharedBytes data_;
  std::vector<std::string> names_;
  std::map<std::string, Entry> entries_;
};

}  // namespace mlc
