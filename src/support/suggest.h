#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mlc {

/// The text in quotes, cut if it is too long for a message.
std::string quote(std::string_view text);

/// "; did you mean 'dims'?" with the known word that is nearest to the given one. Empty if none is close.
std::string suggest_if_misspelled(std::string_view word, const std::vector<std::string>& known);

/// At most `count` of the known words, the nearest first, however far that is. Those that contain the word,
/// or are part of it, come before all others.
std::vector<std::string> nearest_words(std::string_view word, const std::vector<std::string>& known,
                                       size_t count);

}  // namespace mlc
