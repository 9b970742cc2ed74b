#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mlc {

/// An einsum as the user wrote it, in either form, before any size is known. It is all that the compiler and
/// the reference that judges it have in common.
struct Expression {
  /// An input, or an operation on earlier terms.
  struct Term {
    std::vector<int> operands;  ///< Indices into `terms`; empty for an input.
    std::vector<std::string> labels;

    bool is_input() const { return operands.empty(); }
  };

  /// Stands among a term's labels for NumPy's "...".
  static constexpr std::string_view kEllipsis = "...";

  std::string text;
  /// Operands come before their operation, inputs in the order written, and the result last.
  std::vector<Term> terms;

  int input_count() const {
    int count = 0;
    for (const Term& term : terms) count += term.is_input() ? 1 : 0;
    return count;
  }
};

}  // namespace mlc
