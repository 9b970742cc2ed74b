#include "stur/parse/line.h"

#include <algorithm>
#include <array>

#include "support/text.h"
#include "support/unicode.h"

namespace mlc::stur {
namespace {

constexpr size_t kMaxNesting = 64;
constexpr size_t kMaxTokenLength = 256;

/// A sign comes before those that it starts with.
constexpr std::array<std::string_view, 21> kSigns = {":=", "->", "<=", ">=", "==", "!=", "<",
                                                     ">",  "=",  "(",  ")",  ",",  ";",  ":",
                                                     "+",  "-",  "*",  "/",  "%",  "^",  "@"};

bool is_in_name(char32_t character) {
  return is_letter(character) || is_digit(character) || character == '_' || character == '.';
}

bool is_blank(char32_t character) { return is_space(character) || character == U'\uFEFF'; }

/// In bytes, the run of characters at the start of the text that `belongs` is true of.
size_t run_length(std::string_view text, bool (*belongs)(char32_t)) {
  size_t length = 0;
  while (true) {
    const std::u32string next = decode_utf8(text.substr(length, 4)).characters.substr(0, 1);
    if (next.empty() || !belongs(next.front())) return length;
    length += encode_utf8(next).size();
  }
}

/// 0 if no number starts here.
size_t number_length(std::string_view text) {
  const auto digits_from = [&](size_t start) { return run_length(text.substr(start), is_digit); };
  const auto has_at = [&](size_t offset, std::string_view choices) {
    return offset < text.size() && choices.find(text[offset]) != std::string_view::npos;
  };
  size_t length = digits_from(0);
  if (has_at(length, ".") && length + digits_from(length + 1) > 0) length += 1 + digits_from(length + 1);
  if (length == 0 || !has_at(length, "eE")) return length;
  const size_t exponent = length + (has_at(length + 1, "+-") ? 2 : 1);
  return digits_from(exponent) > 0 ? exponent + digits_from(exponent) : length;
}

Token token_at(const Program& program, std::string_view rest) {
  const auto position = static_cast<Position>(rest.data() - program.text.data());
  if (rest.empty() || rest.starts_with('#') || rest.starts_with("//"))
    return {Token::Kind::End, "", position};
  if (const size_t length = number_length(rest)) {
    const bool is_integer = run_length(rest, is_digit) == length;
    return {is_integer ? Token::Kind::Integer : Token::Kind::Real, rest.substr(0, length), position};
  }
  if (const size_t length = run_length(rest, is_in_name); length > 0 && rest.front() != '.') {
    return {Token::Kind::Name, rest.substr(0, length), position};
  }
  for (const std::string_view sign : kSigns) {
    if (rest.starts_with(sign)) return {Token::Kind::Sign, sign, position};
  }
  const bool is_text = !decode_utf8(rest.substr(0, 4)).characters.empty();
  program.refuse(position, is_text ? "this character has no meaning in STUR" : "the text is not valid UTF-8");
}

}  // namespace

Line::Line(const Program& program, std::string_view text) : program_(program) {
  do {
    text.remove_prefix(run_length(text, is_blank));
    const Token& token = tokens_.emplace_back(token_at(program, text));
    if (token.text.size() > kMaxTokenLength)
      program.refuse(token.position, "a name or number has at most ", kMaxTokenLength, " bytes");
    text.remove_prefix(token.text.size());
  } while (tokens_.back().kind != Token::Kind::End);
  match_parentheses();
}

void Line::match_parentheses() {
  std::vector<size_t> open;
  for (size_t index = 0; index < tokens_.size(); ++index) {
    const Token& token = tokens_[index];
    if (token.text == "(") open.push_back(index);
    if (open.size() > kMaxNesting)
      program_.refuse(token.position, "parentheses are nested more than ", kMaxNesting, " deep");
    if (token.text != ")") continue;
    if (open.empty()) program_.refuse(token.position, "this ')' closes nothing");
    tokens_[open.back()].span = index - open.back();
    open.pop_back();
  }
  if (!open.empty()) program_.refuse(tokens_[open.back()].position, "this '(' is not closed on its line");
}

bool Line::accept(std::string_view token) {
  if (peek().text != token) return false;
  take();
  return true;
}

void Line::expect(std::string_view token) {
  if (!accept(token)) refuse_expecting(concat('\'', token, '\''));
}

Name Line::take_name(std::string_view what) {
  if (peek().kind != Token::Kind::Name) refuse_expecting(what);
  if (peek().text.find('.') != std::string_view::npos) refuse("only the name of a tensor may have a dot");
  return take_tensor_name();
}

Name Line::take_tensor_name() {
  if (peek().kind != Token::Kind::Name) refuse_expecting("the name of a tensor");
  const Token& token = take();
  return {std::string(token.text), token.position};
}

void Line::refuse_expecting(std::string_view expectation, std::string_view advice) const {
  const std::string found = at_end() ? "the end of the line" : concat('\'', peek().text, '\'');
  refuse("expected ", expectation, ", found ", found, advice);
}

}  // namespace mlc::stur
