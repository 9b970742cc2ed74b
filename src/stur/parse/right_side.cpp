#include "stur/parse/right_side.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <sstream>
#include <utility>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

using ir::Expr;
using ir::Op;
using Sum = std::vector<Product>;

constexpr size_t kMaxRank = 16;
constexpr size_t kMaxFactors = 256;
/// In one comparison. It bounds the depth of an expression.
constexpr int kMaxOperands = 128;

// These are spelled as in the loops.
constexpr std::array kFunctions = {Op::Exp,  Op::Log, Op::Sqrt, Op::Tanh, Op::Sigmoid, Op::Abs,
                                   Op::Relu, Op::Erf, Op::Gelu, Op::Min,  Op::Max};
constexpr std::array kRelations = {Op::Less, Op::LessOrEqual, Op::Equal, Op::NotEqual};
constexpr std::array kAdditions = {Op::Add, Op::Subtract};
constexpr std::array kMultiplications = {Op::Multiply, Op::Divide, Op::Modulo};

std::string_view spelling_of(Op op) { return ir::name_of(op); }

std::optional<Op> look_up(std::span<const Op> choices, std::string_view text) {
  const auto found = std::ranges::find(choices, text, spelling_of);
  return found == choices.end() ? std::nullopt : std::optional(*found);
}

/// For `>` and `>=`, the one that holds once the sides are swapped.
std::optional<Op> relation_of(const Token& token) {
  if (token.text.starts_with('>')) return token.text == ">" ? Op::Less : Op::LessOrEqual;
  return token.text == "=" ? Op::Equal : look_up(kRelations, token.text);
}

/// `*`, `+` and parentheses join both factors and integers, so what they mean depends on the tokens ahead.
class Lookahead {
 public:
  explicit Lookahead(const std::vector<Token>& tokens)
      : integers_end_(tokens.size(), tokens.size() - 1), tokens_(tokens) {
    for (size_t index = tokens.size() - 1; index-- > 0;) {
      const Token& token = tokens[index];
      const bool continues = token.text == "(" ? integers_end_[index + 1] == index + token.span
                                               : is_arithmetic(token, tokens[index + 1]);
      integers_end_[index] = continues ? integers_end_[index + token.span + 1] : index;
    }
  }

  bool starts_integer(size_t index) const { return integers_end_[index] > index; }
  bool starts_comparison(size_t index) const {
    return relation_of(tokens_[integers_end_[index]]).has_value();
  }

 private:
  static bool is_arithmetic(const Token& token, const Token& next) {
    if (token.kind == Token::Kind::Sign)
      return look_up(kAdditions, token.text) || look_up(kMultiplications, token.text);
    return next.text != "(" && next.text != "^";
  }

  /// For each token, the first from there on that cannot be a part of integer arithmetic.
  std::vector<size_t> integers_end_;
  const std::vector<Token>& tokens_;
};

/// Each function reads the part of the grammar that it is named after.
class RightSideParser {
 public:
  explicit RightSideParser(Line& line) : program_(line.program()), line_(line), lookahead_(line.tokens()) {}

  Sum sum() {
    Sum products;
    do {
      std::ranges::move(product(), std::back_inserter(products));
    } while (line_.accept("+"));
    const std::string_view next = line_.peek().text;
    if (next == "-") line_.refuse("there is no subtraction of tensors; write + (-1) * B(i)");
    if (next == "/") line_.refuse("there is no division of tensors; write * B^-1(i)");
    if (relation_of(line_.peek())) line_.refuse("only integers, variables and symbols can be compared");
    if (next != ")" && next != "," && !line_.at_end()) line_.refuse_expecting("'*' or '+'");
    return products;
  }

  std::vector<Expr> integers() {
    std::vector<Expr> list;
    line_.expect("(");
    do {
      if (list.size() == kMaxRank) line_.refuse("there can be at most ", kMaxRank, " indices");
      operands_ = 0;
      list.push_back(terms());
    } while (line_.accept(","));
    line_.expect(")");
    return list;
  }

 private:
  /// One product, or a sum in parentheses that stands alone.
  Sum product() {
    Product whole{.position = line_.peek().position};
    do {
      const Position start = line_.peek().position;
      Sum part = factor();
      if (part.size() > 1) {
        if (start == whole.position && line_.peek().text != "*") return part;
        program_.refuse(start, "a sum cannot be a factor; multiply it out, or give it a rule of its own");
      }
      std::ranges::move(part.front().factors, std::back_inserter(whole.factors));
      std::ranges::move(part.front().comparisons, std::back_inserter(whole.comparisons));
      if (whole.factors.size() + whole.comparisons.size() > kMaxFactors)
        program_.refuse(start, "a product has at most ", kMaxFactors, " factors and comparisons");
    } while (line_.accept("*"));
    return {std::move(whole)};
  }

  Sum factor() {
    const Position start = line_.peek().position;
    if (lookahead_.starts_comparison(line_.cursor())) return {{.comparisons = chain(), .position = start}};
    Sum part;
    if (line_.peek().text == "(") {
      part = parenthesized_sum();
    } else {
      part = {{.factors = {line_.peek().kind == Token::Kind::Name ? access_or_call() : number()},
               .position = start}};
    }
    if (line_.peek().text != "^") return part;
    if (part.size() > 1 || part.front().factors.size() != 1 || !part.front().comparisons.empty())
      line_.refuse("only one access, number or function can be inverted");
    Factor& single = part.front().factors.front();
    single.is_inverted = inversion() != single.is_inverted;
    const double* value = std::get_if<double>(&single.value);
    if (value != nullptr && *value == 0) program_.refuse(start, "zero has no inverse");
    return part;
  }

  Sum parenthesized_sum() {
    line_.expect("(");
    Sum inside = sum();
    line_.expect(")");
    return inside;
  }

  bool inversion() {
    if (!line_.accept("^")) return false;
    const Position start = line_.peek().position;
    if (!line_.accept("-") || !line_.accept("1")) program_.refuse(start, "the only power is ^-1");
    return true;
  }

  Factor number() {
    const Position start = line_.peek().position;
    const bool is_negative = line_.accept("-");
    if (line_.peek().kind != Token::Kind::Integer && line_.peek().kind != Token::Kind::Real) {
      if (is_negative) program_.refuse(start, "only a number takes a minus sign; write (-1) * B(i)");
      line_.refuse_expecting("a tensor, a number or a comparison");
    }
    // Unlike strtod, a stream does not take its decimal point from setlocale.
    std::istringstream digits(std::string(line_.take().text));
    double value = 0;
    if (!(digits >> value) && value > 1) program_.refuse(start, "this number is too large");
    return {.value = is_negative ? -value : value, .position = start};
  }

  Factor access_or_call() {
    const Name name = line_.take_tensor_name();
    const std::optional<Op> function = look_up(kFunctions, name.text);
    const bool is_inverted = inversion();
    if (line_.peek().text != "(") {
      program_.refuse(name.position, "'", name.text, "' needs its indices; a scalar or a symbol is read as ",
                      name.text, "()");
    }
    if (function && !has_only_indices()) return {call(*function), is_inverted, name.position};
    if (line_.peek(1).kind == Token::Kind::Name && line_.peek(2).text == "(") {
      program_.refuse(name.position, "there is no function '", name.text, "'; there are ",
                      join(kFunctions, ", ", spelling_of));
    }
    Access access{.tensor = name.text};
    for (Name& index : parse_indices(line_)) access.indices.push_back(std::move(index.text));
    return {std::move(access), is_inverted, name.position};
  }

  Call call(Op function) {
    line_.expect("(");
    Call call{.function = function, .argument = sum()};
    const bool takes_two = call.is_search();
    if (takes_two && line_.accept(",")) call.second = sum();
    if (line_.peek().text == ",")
      line_.refuse(ir::name_of(function), takes_two ? " takes one or two arguments" : " takes one argument");
    line_.expect(")");
    return call;
  }

  /// A tensor may have the name of a function.
  bool has_only_indices() const {
    const std::string_view second = line_.peek(2).text;
    return line_.peek(1).text == ")" ||
           (line_.peek(1).kind == Token::Kind::Name && (second == "," || second == ")"));
  }

  std::vector<Comparison> chain() {
    operands_ = 0;
    std::vector<Comparison> links;
    Position start = line_.peek().position;
    Expr left = terms();
    while (const std::optional<Op> relation = relation_of(line_.peek())) {
      const bool swaps = line_.take().text.starts_with('>');
      const Position next = line_.peek().position;
      const Expr right = terms();
      links.push_back({Expr::apply(*relation, {swaps ? right : left, swaps ? left : right}), start});
      left = right;
      start = next;
    }
    if (links.empty()) line_.refuse_expecting("an operator");
    return links;
  }

  Expr terms() { return operations(kAdditions, &RightSideParser::term); }
  Expr term() { return operations(kMultiplications, &RightSideParser::operand); }

  Expr operations(std::span<const Op> operators, Expr (RightSideParser::*next_operand)()) {
    Expr left = (this->*next_operand)();
    while (const std::optional<Op> op = look_up(operators, line_.peek().text)) {
      const bool may_end_comparison = op == Op::Add || op == Op::Multiply;
      if (may_end_comparison && !lookahead_.starts_integer(line_.cursor() + 1)) break;
      const Position position = line_.take().position;
      left = combine(*op, left, (this->*next_operand)(), position);
    }
    return left;
  }

  Expr combine(Op op, const Expr& left, const Expr& right, Position position) const {
    if ((op == Op::Divide || op == Op::Modulo) && right.as_integer() == 0)
      program_.refuse(position, "this divides by zero");
    if (!left.as_integer() || !right.as_integer()) return Expr::apply(op, {left, right});
    try {
      return apply_to_integers(op, left.integer(), right.integer());
    } catch (const Failure&) {
      program_.refuse(position, "the result of this exceeds 2^60");
    }
  }

  Expr operand() {
    const Token& token = line_.peek();
    if (++operands_ > kMaxOperands) line_.refuse("a comparison has at most ", kMaxOperands, " operands");
    if (line_.accept("-")) return combine(Op::Subtract, 0, operand(), token.position);
    if (line_.accept("(")) {
      Expr inside = terms();
      line_.expect(")");
      return inside;
    }
    if (token.kind == Token::Kind::Integer) return integer();
    if (token.kind == Token::Kind::Real || (token.kind == Token::Kind::Name && line_.peek(1).text == "("))
      line_.refuse("only integers, variables and symbols can be compared");
    return Expr::variable(line_.take_name("an integer, a variable or a symbol").text);
  }

  Expr integer() {
    const std::string_view digits = line_.peek().text;
    int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || value > kMaxSize) line_.refuse("this integer exceeds 2^60");
    line_.take();
    return value;
  }

  const Program& program_;
  Line& line_;
  Lookahead lookahead_;
  int operands_ = 0;
};

}  // namespace

std::vector<Name> parse_indices(Line& line) {
  constexpr std::string_view kAdvice = "; to compute an index, write x(k) * (k = i + 1)";
  std::vector<Name> indices;
  line.expect("(");
  while (!line.accept(")")) {
    if (!indices.empty() && !line.accept(",")) {
      line.refuse_expecting("',' or ')'", line.peek().kind == Token::Kind::Sign ? kAdvice : "");
    }
    if (line.peek().kind == Token::Kind::Integer) line.refuse_expecting("a variable", kAdvice);
    if (indices.size() == kMaxRank) line.refuse("there can be at most ", kMaxRank, " indices");
    indices.push_back(line.take_name("a variable"));
  }
  return indices;
}

std::vector<Expr> parse_integers(Line& line) { return RightSideParser(line).integers(); }

std::vector<Product> parse_right_side(Line& line) { return RightSideParser(line).sum(); }

}  // namespace mlc::stur
