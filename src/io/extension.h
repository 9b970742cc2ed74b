#pragma once

#include <strings.h>

#include <string>
#include <string_view>

namespace mlc {

/// With its dot; empty if there is none.
inline std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return std::string(dot != std::string_view::npos && path[dot] == '.' ? path.substr(dot) : "");
}

/// Blind to case.
inline bool has_extension(std::string_view path, const char* extension) {
  return strcasecmp(extension_of(path).c_str(), extension) == 0;
}

}  // namespace mlc
