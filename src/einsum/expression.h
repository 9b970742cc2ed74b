#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mlc {

/// An einsum as the user wrote it, in either form, before any size is known.
struct Expression {
  /// An input, or an operation on earlier terms.
  struct Term {
    std::vector<int> operands;  ///< Indices into `terms`; empty for an input.
    std::vector<std::string> labels;
  };

  /// Stands among a term's labels for NumPy's "...".
  static constexpr std::string_view kEllipsis = "...";

  std::string text;
  /// Operands come before their operation, inputs in the order written, and the result last.
  std::vector<Term> terms;
};

/// Reads a tree if the text has a bracket, and the NumPy form otherwise. Throws Failure, with a caret.
Expression parse_expression(std::string_view text);

}  // namespace mlc
