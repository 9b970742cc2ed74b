#include "support/text.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace mlc {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

size_t text_width(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string shorten(std::string_view text, size_t width) {
  constexpr std::string_view kDots = "...";
  const bool cut = text_width(text) > width;
  size_t room = cut ? width - std::min(width, kDots.size()) : width;
  std::string shortened;
  for (const char byte : text) {
    if (starts_character(byte) && room-- == 0) break;
    shortened += static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
  }
  return concat(shortened, cut ? kDots : "");
}

std::string format_bytes(double bytes) {
  static constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", unit == 0 ? 0 : 1, bytes, kUnits[unit]);
  return text.data();
}

std::string format_count(int64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace mlc
