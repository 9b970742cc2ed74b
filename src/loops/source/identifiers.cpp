#include "loops/source/identifiers.h"

#include "support/source_text.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// The names that emitted code uses itself.
constexpr std::string_view kOwnNames =
    " argc argv blockDim blockIdx dim3 gridDim int32_t int64_t op threadIdx warpSize ";

bool is_upper_case(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower_case(char letter) { return letter >= 'a' && letter <= 'z'; }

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
  const std::string word = in_identifier_letters(name);
  const bool is_unsafe = looks_like_macro(word) || is_reserved_word(word) || is_listed(word, kOwnNames);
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
