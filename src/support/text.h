#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace mlc {

/// Joins strings, characters and integers into one string.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

template <typename Range, typename Describe>
std::string join(const Range& items, std::string_view separator, const Describe& describe) {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    text += concat(gap, describe(item));
    gap = separator;
  }
  return text;
}

template <typename Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return item; });
}

/// The shortest text that reads back as the same number.
template <typename Real>
std::string format_exactly(Real number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

std::string_view trim(std::string_view text);

/// The count of characters in UTF-8.
size_t text_width(std::string_view text);

/// At most `width` characters, the last three being dots if the text was cut. Control characters become
/// spaces, so that the text stays on its line.
std::string shorten(std::string_view text, size_t width);

/// "512 B", "1.5 MiB".
std::string format_bytes(double bytes);

/// "1 thread", "2 threads".
std::string format_count(int64_t count, std::string_view noun);

}  // namespace mlc
