#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stur/program.h"

namespace mlc::stur {

struct Token {
  enum class Kind : uint8_t { Name, Integer, Real, Sign, End };

  Kind kind = Kind::End;
  std::string_view text;
  Position position = 0;
  /// Of an opening parenthesis: how many tokens further its partner is.
  size_t span = 0;
};

struct Name {
  std::string text;
  Position position = 0;
};

/// The tokens of one line, whose parentheses match, and a cursor on them.
class Line {
 public:
  /// `text` is a part of the program's text.
  Line(const Program& program, std::string_view text);

  const Program& program() const { return program_; }
  /// The last is the End.
  const std::vector<Token>& tokens() const { return tokens_; }
  size_t cursor() const { return cursor_; }

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(cursor_ + ahead, tokens_.size() - 1)]; }
  bool at_end() const { return peek().kind == Token::Kind::End; }
  const Token& take() { return at_end() ? peek() : tokens_[cursor_++]; }
  /// Steps over the token if it comes next.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// `what` is "a symbol", for example. Only the names of tensors may have dots.
  Name take_name(std::string_view what);
  Name take_tensor_name();

  /// Points at the next token.
  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... message) const {
    program_.refuse(peek().position, message...);
  }
  /// "expected <expectation>, found <the next token><advice>"
  [[noreturn]] void refuse_expecting(std::string_view expectation, std::string_view advice = "") const;

 private:
  void match_parentheses();

  const Program& program_;
  std::vector<Token> tokens_;
  size_t cursor_ = 0;
};

}  // namespace mlc::stur
