#include "loops/source/identifiers.h"

#include "support/text.h"

namespace mlc::ir {
namespace {

/// Keywords, macros in lower case, and the names that emitted code uses itself.
constexpr std::string_view kReservedWords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield"
    " decltype default defined delete do double dynamic_cast else enum explicit export extern false float for"
    " friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq"
    " private protected public register reinterpret_cast requires restrict return short signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef typeid"
    " typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " alloca assert errno i386 linux math_errhandling offsetof sched_priority stderr stdin stdout unix"
    " argc argv blockDim blockIdx dim3 gridDim int32_t int64_t main op std threadIdx warpSize ";

bool is_upper_case(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower_case(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_ascii_letter(char letter) { return is_upper_case(letter) || is_lower_case(letter); }

/// The headers' macros cannot all be listed, but they look like EOF, M_PIf, PRId64, L_tmpnam or
/// cudaStreamLegacy.
bool looks_like_macro(std::string_view word) {
  if (word.starts_with("cuda")) return true;
  if (word.size() < 3 || !is_upper_case(word[0])) return false;
  if (word[1] != '_') return is_upper_case(word[1]) && !is_lower_case(word[2]);
  return word.size() > 3 && (!is_lower_case(word[2]) || word[0] == 'L' || word[0] == 'P');
}

}  // namespace

std::string to_identifier(std::string_view name) {
  std::string word = name.empty() || !is_ascii_letter(name[0]) ? "v" : "";
  for (const char letter : name) {
    if (is_ascii_letter(letter) || (letter >= '0' && letter <= '9')) {
      word += letter;
    } else if (!word.ends_with('_')) {
      word += '_';
    }
  }
  const bool is_unsafe =
      looks_like_macro(word) || kReservedWords.find(concat(' ', word, ' ')) != std::string_view::npos;
  return is_unsafe && !word.ends_with('_') ? word + '_' : word;
}

std::string Identifiers::fresh(std::string_view wish) {
  const std::string stem = to_identifier(wish);
  std::string identifier = stem;
  for (int number = 2; !taken_.insert(identifier).second; ++number) {
    identifier = concat(stem, stem.ends_with('_') ? "v" : "_v", number);
  }
  return identifier;
}

const std::string& Identifiers::look_up(Table& table, const std::string& name) {
  std::string& identifier = table[name];
  if (identifier.empty()) identifier = fresh(name);
  return identifier;
}

}  // namespace mlc::ir
