// expression = subscripts { "," subscripts } [ "->" subscripts ]
// subscripts = { letter } [ "..." { letter } ]

#include <algorithm>
#include <unordered_map>

#include "einsum/parse/forms.h"
#include "einsum/parse/term_list.h"
#include "support/scanner.h"
#include "support/unicode.h"

namespace mlc {
namespace {

void read_subscripts(Scanner& scanner, TermList& terms) {
  bool has_ellipsis = false;
  while (true) {
    const size_t position = scanner.position();
    if (is_letter(scanner.peek())) {
      terms.add_label(scanner.take_one(), position);
    } else if (scanner.accept(U"...") || scanner.accept(U"…")) {
      if (has_ellipsis)
        scanner.fail_at(position, Cause::InvalidExpression, "a tensor may have only one '...'");
      has_ellipsis = true;
      terms.add_label(std::string(Expression::kEllipsis), position);
    } else if (scanner.peek() == '.') {
      scanner.fail_at(position, Cause::InvalidExpression, "a '.' must be part of '...'");
    } else {
      return;
    }
  }
}

/// The ellipsis, then the labels that appear once, by code point. UTF-8 sorts that way, and '.' before
/// letters.
std::vector<std::string> implicit_output(const std::vector<Expression::Term>& inputs) {
  std::unordered_map<std::string_view, int> appearances;
  for (const Expression::Term& input : inputs) {
    for (const std::string& label : input.labels) ++appearances[label];
  }
  std::vector<std::string> output;
  for (const auto& [label, count] : appearances) {
    if (count == 1 || label == Expression::kEllipsis) output.emplace_back(label);
  }
  std::ranges::sort(output);
  return output;
}

}  // namespace

std::vector<Expression::Term> parse_numpy_form(std::string_view text) {
  Scanner scanner(text);
  TermList terms(scanner);
  std::vector<int> operands;
  do {
    read_subscripts(scanner, terms);
    operands.push_back(terms.finish_input());
  } while (scanner.accept(U","));

  if (scanner.accept_arrow()) {
    read_subscripts(scanner, terms);
    if (!scanner.at_end())
      scanner.fail_expecting(Cause::ExpectedLabel, "a letter or the end of the expression");
  } else if (scanner.at_end()) {
    for (std::string& label : implicit_output(terms.terms()))
      terms.add_label(std::move(label), scanner.position());
  } else if (scanner.peek() == '-' || scanner.peek() == '>') {
    scanner.fail_expecting(Cause::ExpectedArrow, "'->'");
  } else {
    scanner.fail_expecting(Cause::ExpectedLabel, "a letter, ',' or '->'");
  }
  terms.finish_operation(std::move(operands));
  return terms.release();
}

}  // namespace mlc
