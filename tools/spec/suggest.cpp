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

/// Levenshtein's distance, blind to case.
size_t edit_distance(std::string_view typed, std::string_view known) {
  std::vector<size_t> row(known.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : typed) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const bool is_same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(known[i - 1]));
      const size_t replacing = diagonal + (is_same ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replacing, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

size_t distance(std::string_view word, std::string_view known) {
  constexpr size_t kShortestAbbreviation = 4;
  const std::string_view typed = word.substr(0, kLongestQuote);
  const bool spelled_out = typed.starts_with(known);  // "expression" for "expr".
  const bool abbreviated = typed.size() >= kShortestAbbreviation && known.starts_with(typed);
  return spelled_out || abbreviated ? 1 : edit_distance(typed, known);
}

}  // namespace

std::string quote(std::string_view text) { return concat('\'', shorten(text, kLongestQuote), '\''); }

std::string suggest_nearest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "";
  const auto nearest =
      std::ranges::min_element(known, {}, [&](const std::string& each) { return distance(word, each); });
  return concat("; did you mean '", *nearest, "'?");
}

std::string suggest_if_misspelled(std::string_view word, std::vector<std::string> known) {
  constexpr size_t kMostSlips = 2;
  std::erase_if(known, [&](const std::string& each) { return distance(word, each) > kMostSlips; });
  return suggest_nearest(word, known);
}

}  // namespace mlc::cli
