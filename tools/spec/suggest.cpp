#include "spec/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr size_t kLongestQuote = 60;

/// Levenshtein's distance, blind to the case of `typed`.
size_t edit_distance(std::string_view typed, std::string_view known) {
  std::vector<size_t> row(known.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : typed) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replacing = diagonal + (std::tolower(letter) == known[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replacing, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string quote(std::string_view text) { return concat('\'', shorten(text, kLongestQuote), '\''); }

std::string suggest_nearest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "";
  const auto distance = [typed = word.substr(0, kLongestQuote)](const std::string& candidate) {
    const bool spelled_out = typed.starts_with(candidate);  // "expression" for "expr".
    return spelled_out ? 1 : edit_distance(typed, candidate);
  };
  return concat("; did you mean '", *std::ranges::min_element(known, {}, distance), "'?");
}

}  // namespace mlc::cli
