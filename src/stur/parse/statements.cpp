#include "stur/parse/statements.h"

#include <algorithm>
#include <array>

#include "stur/parse/right_side.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// In the order of Statement::Kind.
constexpr std::array<std::string_view, 5> kSuffixes = {"", ":D", ":U", ":R", ":P"};

class StatementParser {
 public:
  explicit StatementParser(const Program& program) : program_(program) {}

  Statements all() {
    for (std::string_view rest = program_.text; !rest.empty();) {
      const std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(text.size() + 1, rest.size()));
      Line line(program_, text);
      if (!line.at_end()) statement(line);
      if (!line.at_end()) line.refuse_expecting("the end of the line");
    }
    if (section_start_) program_.refuse(*section_start_, "this section has no @preprocess_end");
    return std::move(statements_);
  }

 private:
  void statement(Line& line) {
    if (line.peek().text == "@") return section_mark(line);
    const bool is_list = line.peek(1).text == ":" && line.peek(3).text != "(" && line.peek(3).text != ":=";
    return is_list ? list(line) : rule(line);
  }

  void section_mark(Line& line) {
    const Position position = line.take().position;
    if (line.accept("preprocess_start")) {
      if (section_start_) program_.refuse(position, "the section before this one has no @preprocess_end");
      section_start_ = position;
    } else if (line.accept("preprocess_end")) {
      if (!section_start_) program_.refuse(position, "there is no @preprocess_start before this");
      section_start_.reset();
    } else {
      program_.refuse(position, "expected @preprocess_start or @preprocess_end");
    }
  }

  void list(Line& line) {
    const std::string_view keyword = line.peek().text;
    if (keyword != "symbols" && keyword != "outputs" && keyword != "iters") {
      line.refuse_expecting("'symbols:', 'outputs:', 'iters:' or a rule");
    }
    line.take();
    line.expect(":");
    while (!line.at_end()) {
      if (keyword == "symbols") statements_.symbols.push_back(line.take_name("a symbol"));
      if (keyword == "outputs") statements_.outputs.push_back(line.take_tensor_name());
      if (keyword == "iters") statements_.loop_orders.push_back(loop_order(line));
      if (!line.at_end()) line.expect(keyword == "iters" ? ";" : ",");
    }
  }

  static LoopOrder loop_order(Line& line) {
    LoopOrder order{.tensor = line.take_tensor_name()};
    line.expect("->");
    while (line.peek().kind == Token::Kind::Name) {
      order.variables.push_back(line.take_name("a variable"));
      if (!line.accept(",")) break;
    }
    return order;
  }

  /// Parentheses may wrap the left side, or the whole rule.
  void rule(Line& line) {
    int open = 0;
    while (line.accept("(")) ++open;
    Statement rule{.tensor = line.take_tensor_name(), .is_preprocessed = section_start_.has_value()};
    if (line.peek().text == "^") line.refuse("the left side cannot be inverted");
    if (line.accept(":")) rule.kind = kind_of_declaration(line);
    rule.indices = parse_indices(line);
    while (line.accept(")")) --open;
    line.expect(":=");
    if (rule.kind == Statement::Kind::Packing) {
      rule.layout = layout(line);
    } else {
      rule.products = parse_right_side(line);
    }
    for (; open > 0; --open) line.expect(")");
    statements_.rules.push_back(std::move(rule));
  }

  static Layout layout(Line& line) {
    Layout layout{.name = {.position = line.peek().position}, .is_symmetric = line.accept("symmetric")};
    if (layout.is_symmetric || line.peek().text != "(")
      layout.name = line.take_name("a layout such as upper or band(1, 1)");
    if (line.peek().text == "(") layout.arguments = parse_integers(line);
    if (!layout.name.text.empty()) return layout;
    if (!line.accept("in")) line.refuse_expecting("'in' and the shape of the array");
    layout.shape = parse_integers(line);
    return layout;
  }

  static Statement::Kind kind_of_declaration(Line& line) {
    const auto* found = std::ranges::find(kSuffixes, concat(':', line.peek().text));
    if (found == kSuffixes.end()) line.refuse_expecting("D, U, R or P");
    line.take();
    return static_cast<Statement::Kind>(found - kSuffixes.begin());
  }

  const Program& program_;
  Statements statements_;
  std::optional<Position> section_start_;
};

}  // namespace

std::string Statement::head() const { return concat(tensor.text, kSuffixes[static_cast<size_t>(kind)]); }

Statements parse_statements(const Program& program) { return StatementParser(program).all(); }

}  // namespace mlc::stur
