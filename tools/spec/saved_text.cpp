#include "spec/saved_text.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

#include "io/read_file.h"
#include "spec/suggest.h"
#include "spec/values.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr size_t kMaxJsonDepth = 32;

void append_utf8(uint32_t code_point, std::string& text) {
  if (code_point < 0x80) return text.push_back(static_cast<char>(code_point));
  const int continuations = 1 + (code_point >= 0x800 ? 1 : 0) + (code_point >= 0x10000 ? 1 : 0);
  text += static_cast<char>(0xFF80 >> continuations | code_point >> 6 * continuations);
  for (int i = continuations; i-- > 0;) text += static_cast<char>(0x80 | (code_point >> 6 * i & 0x3F));
}

std::string utf16_to_utf8(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) throw_unreadable("it looks like UTF-16, but is cut short");
  const auto unit_at = [&](size_t offset) -> uint32_t {
    const auto first = static_cast<uint8_t>(bytes[offset]);
    const auto second = static_cast<uint8_t>(bytes[offset + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t offset = 0; offset < bytes.size(); offset += 2) {
    uint32_t code_point = unit_at(offset);
    if (code_point >> 10 == 0xD800 >> 10 && offset + 2 < bytes.size()) {
      offset += 2;
      code_point = 0x10000 + ((code_point & 0x3FF) << 10 | (unit_at(offset) & 0x3FF));
    }
    append_utf8(code_point, text);
  }
  return text;
}

size_t string_length(std::string_view rest) {
  size_t end = 1;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  return end + 1;
}

/// 0 if no comment starts here.
size_t comment_length(std::string_view rest) {
  if (rest.starts_with("//") || rest.starts_with('#'))
    return std::min(rest.find_first_of("\r\n"), rest.size());
  const size_t end = rest.starts_with("/*") ? rest.find("*/", 2) : 0;
  if (end == std::string_view::npos) throw_unreadable("a comment that starts with /* has no end");
  return end == 0 ? 0 : end + 2;
}

/// A string, or any other single character.
std::string_view token_at(std::string_view rest) {
  return rest.substr(0, rest.front() == '"' ? string_length(rest) : 1);
}

/// Follows the brackets, to refuse what the JSON library lets pass: nesting that would overflow the stack,
/// and a key that stands twice, of which it would keep the last.
class Nesting {
 public:
  void see(std::string_view token, std::string_view previous) {
    if (token == "[" || token == "{") keys_.emplace_back();
    if (keys_.size() > kMaxJsonDepth) {
      throw Failure(Cause::LimitExceeded, concat("its JSON is nested more than ", kMaxJsonDepth, " deep"));
    }
    if (keys_.empty()) return;
    if (token == ":" && previous.starts_with('"') && !keys_.back().insert(previous).second) {
      throw_unreadable(concat("the key ", quote(previous.substr(1, previous.size() - 2)), " stands twice"));
    }
    if (token == "]" || token == "}") keys_.pop_back();
  }

 private:
  std::vector<std::set<std::string_view>> keys_;  ///< For each open bracket.
};

void blank(std::string& text, std::string_view part) {
  const auto start = text.begin() + (part.data() - text.data());
  std::replace_if(start, start + std::ssize(part), [](char letter) { return letter != '\n'; }, ' ');
}

}  // namespace

/// Specs and programs start with an ASCII character, so even without a mark a zero byte gives UTF-16 away.
std::string decode_to_utf8(std::string_view saved) {
  const bool big_endian = saved.starts_with("\xFE\xFF") || saved.starts_with('\0');
  const bool little_endian = saved.starts_with("\xFF\xFE") || (saved.size() > 1 && saved[1] == '\0');
  std::string text = big_endian || little_endian ? utf16_to_utf8(saved, big_endian) : std::string(saved);
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  if (text.find('\0') != std::string::npos) throw_unreadable("it is not text in UTF-8 or UTF-16");
  return text;
}

std::string to_strict_json(std::string_view saved) {
  std::string text = decode_to_utf8(saved);
  Nesting nesting;
  std::string_view previous;
  for (std::string_view rest = text; !rest.empty();) {
    blank(text, rest.substr(0, comment_length(rest)));
    const std::string_view token = token_at(rest);
    rest.remove_prefix(token.size());
    if (trim(token).empty()) continue;
    if (previous == "," && (token == "]" || token == "}")) blank(text, previous);
    nesting.see(token, previous);
    previous = token;
  }
  return text;
}

}  // namespace mlc::cli
