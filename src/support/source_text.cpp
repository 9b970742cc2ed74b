#include "support/source_text.h"

#include <algorithm>

#include "support/text.h"

namespace mlc {
namespace {

constexpr std::string_view kReservedWords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield"
    " decltype default defined delete do double dynamic_cast else enum explicit export extern false float for"
    " friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq"
    " private protected public register reinterpret_cast requires restrict return short signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef typeid"
    " typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " alloca assert errno i386 linux math_errhandling offsetof sched_priority stderr stdin stdout unix"
    " main std ";

bool is_ascii_letter(char letter) {
  return (letter >= 'A' && letter <= 'Z') || (letter >= 'a' && letter <= 'z');
}

/// A backslash, or the trigraph ??/, would join the next line to a comment.
std::string fit_for_comment(std::string_view text) {
  std::string fit;
  for (const char letter : text) {
    const bool is_control = static_cast<unsigned char>(letter) < ' ' && letter != '\n';
    fit += is_control || letter == '\\' || (letter == '?' && fit.ends_with('?')) ? ' ' : letter;
  }
  return fit;
}

}  // namespace

void Code::line(std::string_view text) { text_ += concat(std::string(2 * depth_, ' '), text, '\n'); }

void Code::open(std::string_view heading) {
  line(concat(heading, heading.empty() ? "{" : " {"));
  ++depth_;
}

void Code::close() {
  --depth_;
  line("}");
}

void Code::comment(std::string_view text) {
  constexpr size_t kWidth = 100;
  const std::string fit = fit_for_comment(text);
  for (std::string_view rest = fit; !rest.empty();) {
    size_t end = std::min(rest.find('\n'), rest.size());
    if (end > kWidth) end = std::min(end, rest.rfind(' ', kWidth));
    line(concat(end == 0 ? "//" : "// ", rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

std::string in_identifier_letters(std::string_view name) {
  std::string word = name.empty() || !is_ascii_letter(name[0]) ? "v" : "";
  for (const char letter : name) {
    if (is_ascii_letter(letter) || (letter >= '0' && letter <= '9')) {
      word += letter;
    } else if (!word.ends_with('_')) {
      word += '_';
    }
  }
  return word;
}

bool is_reserved_word(std::string_view word) { return is_listed(word, kReservedWords); }

bool is_listed(std::string_view word, std::string_view list) {
  return list.find(concat(' ', word, ' ')) != std::string_view::npos;
}

}  // namespace mlc
