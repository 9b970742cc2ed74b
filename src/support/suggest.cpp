#include "support/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <optional>
#include <tuple>

#include "support/text.h"

namespace mlc {
namespace {

constexpr size_t kLongestQuote = 60;

/// How many letters must be added, dropped, changed or swapped with a neighbour.
size_t count_slips(std::string_view typed, std::string_view known) {
  // Entry [i][j] is the count for the first i letters of `typed` and the first j of `known`.
  std::vector slips(typed.size() + 1, std::vector<size_t>(known.size() + 1));
  std::iota(slips[0].begin(), slips[0].end(), 0);
  for (size_t i = 1; i <= typed.size(); ++i) {
    slips[i][0] = i;
    for (size_t j = 1; j <= known.size(); ++j) {
      const size_t changing = slips[i - 1][j - 1] + (typed[i - 1] == known[j - 1] ? 0 : 1);
      slips[i][j] = std::min({changing, slips[i - 1][j] + 1, slips[i][j - 1] + 1});
      const bool are_swapped = i > 1 && j > 1 && typed[i - 1] == known[j - 2] && typed[i - 2] == known[j - 1];
      if (are_swapped) slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

/// In lower case, and without the dashes that all options have in common.
std::string bare_word(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
  std::string bare(word.substr(0, kLongestQuote));
  for (char& letter : bare) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return bare;
}

/// Empty unless the words are close: one starts the other, or they differ in at most every third letter, and
/// in two at most. "emit" is not close to "init".
std::optional<size_t> distance_if_close(const std::string& typed, const std::string& known) {
  constexpr size_t kShortestStart = 3;
  constexpr size_t kLettersPerSlip = 3;
  constexpr size_t kMostSlips = 2;
  if (typed == known) return 0;
  const bool one_starts_other =
      typed.starts_with(known) || known.starts_with(typed);  // "expr", "expression".
  if (one_starts_other && std::min(typed.size(), known.size()) >= kShortestStart) return 1;
  const size_t slips = count_slips(typed, known);
  const size_t allowed = std::min(kMostSlips, std::max(typed.size(), known.size()) / kLettersPerSlip);
  return slips <= allowed ? std::optional(slips) : std::nullopt;
}

}  // namespace

std::string quote(std::string_view text) { return concat('\'', shorten(text, kLongestQuote), '\''); }

std::string suggest_if_misspelled(std::string_view word, const std::vector<std::string>& known) {
  const std::string typed = bare_word(word);
  std::string suggestion;
  std::optional<size_t> least;
  for (const std::string& candidate : known) {
    const std::optional<size_t> distance = distance_if_close(typed, bare_word(candidate));
    if (!distance || (least && *least <= *distance)) continue;
    least = distance;
    suggestion = concat("; did you mean '", candidate, "'?");
  }
  return suggestion;
}

std::vector<std::string> nearest_words(std::string_view word, const std::vector<std::string>& known,
                                       size_t count) {
  constexpr size_t kLongestCompared = 200;
  std::vector<std::tuple<bool, size_t, size_t>> ranks;
  for (const std::string_view candidate : known) {
    const bool is_apart =
        candidate.find(word) == std::string_view::npos && word.find(candidate) == std::string_view::npos;
    const size_t slips = count_slips(word.substr(0, kLongestCompared), candidate.substr(0, kLongestCompared));
    ranks.emplace_back(is_apart, slips, ranks.size());
  }
  std::ranges::sort(ranks);
  ranks.resize(std::min(count, ranks.size()));
  std::vector<std::string> nearest;
  for (const auto& [is_apart, slips, index] : ranks) nearest.push_back(known[index]);
  return nearest;
}

}  // namespace mlc
