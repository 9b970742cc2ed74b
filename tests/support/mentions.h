#pragma once

#include <doctest/doctest.h>

#include <string>

/// Shows both strings when it fails.
#define CHECK_MENTIONS(text, part) ::mlc::check_mentions((text), (part), __FILE__, __LINE__)

namespace mlc {

inline void check_mentions(const std::string& text, const std::string& part, const char* file, int line) {
  INFO(doctest::String(file), ":", line, ": looking for \"", part, "\" in: ", text);
  CHECK(text.find(part) != std::string::npos);
}

}  // namespace mlc
