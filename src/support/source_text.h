// What all writers of C, C++ and CUDA source share.

#pragma once

#include <string>
#include <string_view>

namespace mlc {

/// Lines of code, indented by their braces.
class Code {
 public:
  explicit Code(size_t depth = 0) : depth_(depth) {}

  void line(std::string_view text);
  /// Writes `heading {`.
  void open(std::string_view heading);
  void close();
  /// Any text, in lines that start with //. Nothing in it can end the comment or prolong it.
  void comment(std::string_view text);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t depth_;
};

/// The name in ASCII letters, digits and single underscores, starting with a letter.
std::string in_identifier_letters(std::string_view name);

/// Whether C or C++ gives the word a meaning: a keyword, a macro in lower case, `main` or `std`.
bool is_reserved_word(std::string_view word);

/// `list` has a space before and after each word.
bool is_listed(std::string_view word, std::string_view list);

}  // namespace mlc
