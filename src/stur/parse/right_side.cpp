#include "stur/parse/right_side.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <span>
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

struct Spelling {
  std::string_view text;
  Op op;
};

/// They are spelled as in the loops.
constexpr std::array kFunctions = {Op::Exp,  Op::Log, Op::Sqrt, Op::Tanh, Op::Sigmoid, Op::Abs,
                                   Op::Relu, Op::Erf, Op::Gelu, Op::Min,  Op::Max};
/// Those that start with '>' swap their sides.
constexpr std::array<Spelling, 7> kRelations = {{{"<", Op::Less},
                                                 {">", Op::Less},
                                                 {"<=", Op::LessOrEqual},
                                                 {">=", Op::LessOrEqual},
                                                 {"=", Op::Equal},
                                                 {"==", Op::Equal},
                                                 {"!=", Op::NotEqual}}};
constexpr std::array<Spelling, 2> kAdditions = {{{"+", Op::Add}, {"-", Op::Subtract}}};
constexpr std::array<Spelling, 3> kMultiplications = {
    {{"*", Op::Multiply}, {"/", Op::Divide}, {"%", Op::Modulo}}};

std::optional<Op> look_up(std::span<const Spelling> spellings, const Token& token) {
  const auto found = std::ranges::find(spellings, token.text, &Spelling::text);
  return found == spellings.end() ? std::nullopt : std::optional(found->op);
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
    return look_up(kRelations, tokens_[integers_end_[index]]).has_value();
  }

 private:
  static bool is_arithmetic(const Token& token, const Token& next) {
    if (token.kind == Token::Kind::Sign)
      return look_up(kAdditions, token) || look_up(kMultiplications, token);
    return next.text != "(" && next.text != "^";
  }

  /// For each token, the first from there on that cannot be a part of integer arithmetic.
  std::vector<size_t> integers_end_;
  const std::vector<Token>& tokens_;
};

/// Each function reads the part of the grammar that it is named after.
class RightSideParser {
 public:
  explicit RightSideParser(Line& line) : line_(line), lookahead_(line.tokens()) {}

  Sum sum() {
    Sum products;
    do {
      std::ranges::move(product(), std::back_inserter(products));
    } while (line_.accept("+"));
    const std::string_view next = line_.peek().text;
    if (next == "-") line_.refuse("there is no subtraction of tensors; write + (-1) * B(i)");
    if (next == "/") line_.refuse("there is no division of tensors; write * B^-1(i)");
    if (look_up(kRelations, line_.peek()))
      line_.refuse("only integers, variables and symbols can be compared");
    if (next != ")" && next != "," && !line_.at_end()) line_.refuse_expecting("'*' or '+'");
    return products;
  }

  std::vector<Expr> integers() {
    std::vector<Expr> list;
    line_.expect("(");
    do {
      if (list.size() == kMaxRank) line_.refuse(concat("there can be at most ", kMaxRank, " indices"));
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
        refuse_at(start, "a sum cannot be a factor; multiply it out, or give it a rule of its own");
      }
      std::ranges::move(part.front().factors, std::back_inserter(whole.factors));
      std::ranges::move(part.front().comparisons, std::back_inserter(whole.comparisons));
      if (whole.factors.size() + whole.comparisons.size() > kMaxFactors) {
        refuse_at(start, concat("a product has at most ", kMaxFactors, " factors and comparisons"));
      }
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
    if (part.size() > 1 || part.front().factors.size() != 1 || !part.front().comparisons.empty()) {
      line_.refuse("only one access, number or function can be inverted");
    }
    Factor& single = part.front().factors.front();
    single.is_inverted = inversion() != single.is_inverted;
    const double* value = std::get_if<double>(&single.value);
    if (value != nullptr && *value == 0) refuse_at(start, "zero has no inverse");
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
    if (!line_.accept("-") || !line_.accept("1")) refuse_at(start, "the only power is ^-1");
    return true;
  }

  Factor number() {
    const Position start = line_.peek().position;
    const bool is_negative = line_.accept("-");
    if (line_.peek().kind != Token::Kind::Integer && line_.peek().kind != Token::Kind::Real) {
      if (is_negative) refuse_at(start, "only a number takes a minus sign; write (-1) * B(i)");
      line_.refuse_expecting("a tensor, a number or a comparison");
    }
    const double value = std::strtod(std::string(line_.take().text).c_str(), nullptr);
    if (!std::isfinite(value)) refuse_at(start, "this number is too large");
    return {.value = is_negative ? -value : value, .position = start};
  }

  Factor access_or_call() {
    const Name name = line_.take_tensor_name();
    const auto spelling = [](Op op) { return ir::name_of(op); };
    const auto* function = std::ranges::find(kFunctions, name.text, spelling);
    const bool is_inverted = inversion();
    if (line_.peek().text != "(") {
      refuse_at(name.position, concat("'", name.text, "' needs its indices; a scalar or a symbol is read as ",
                                      name.text, "()"));
    }
    if (function != kFunctions.end() && !has_only_indices())
      return {call(*function), is_inverted, name.position};
    if (line_.peek(1).kind == Token::Kind::Name && line_.peek(2).text == "(") {
      refuse_at(name.position, concat("there is no function '", name.text, "'; there are ",
                                      join(kFunctions, ", ", spelling)));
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
      line_.refuse(
          concat(ir::name_of(function), takes_two ? " takes one or two arguments" : " takes one argument"));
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
    while (const std::optional<Op> relation = look_up(kRelations, line_.peek())) {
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

  Expr operations(std::span<const Spelling> operators, Expr (RightSideParser::*next_operand)()) {
    Expr left = (this->*next_operand)();
    while (const std::optional<Op> op = look_up(operators, line_.peek())) {
      const bool may_end_comparison = op == Op::Add || op == Op::Multiply;
      if (may_end_comparison && !lookahead_.starts_integer(line_.cursor() + 1)) break;
      const Position position = line_.take().position;
      left = combine(*op, left, (this->*next_operand)(), position);
    }
    return left;
  }

  Expr combine(Op op, const Expr& left, const Expr& right, Position position) const {
    if ((op == Op::Divide || op == Op::Modulo) && right.as_integer() == 0) {
      refuse_at(position, "this divides by zero");
    }
    if (!left.as_integer() || !right.as_integer()) return Expr::apply(op, {left, right});
    try {
      return apply_to_integers(op, left.integer(), right.integer());
    } catch (const Failure&) {
      refuse_at(position, "the result of this exceeds 2^60");
    }
  }

  Expr operand() {
    const Token& token = line_.peek();
    if (++operands_ > kMaxOperands)
      line_.refuse(concat("a comparison has at most ", kMaxOperands, " operands"));
    if (line_.accept("-")) return combine(Op::Subtract, 0, operand(), token.position);
    if (line_.accept("(")) {
      Expr inside = terms();
      line_.expect(")");
      return inside;
    }
    if (token.kind == Token::Kind::Integer) return integer();
    if (token.kind == Token::Kind::Real || (token.kind == Token::Kind::Name && line_.peek(1).text == "(")) {
      line_.refuse("only integers, variables and symbols can be compared");
    }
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

  [[noreturn]] void refuse_at(Position position, const std::string& message) const {
    line_.program().refuse(position, message);
  }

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
    if (indices.size() == kMaxRank) line.refuse(concat("there can be at most ", kMaxRank, " indices"));
    indices.push_back(line.take_name("a variable"));
  }
  return indices;
}

std::vector<Expr> parse_integers(Line& line) { return RightSideParser(line).integers(); }

std::vector<Product> parse_right_side(Line& line) { return RightSideParser(line).sum(); }

}  // namespace mlc::stur
