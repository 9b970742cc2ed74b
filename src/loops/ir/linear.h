#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loops/ir/expr.h"

namespace mlc::ir {

/// An Int64 expression as a constant plus multiples of terms. Its arithmetic wraps around, as the IR's does.
struct Linear {
  struct Term {
    /// A variable, or anything that is not linear, such as `i / 4`, `i * N` or a load.
    Expr factor;
    int64_t coefficient = 1;

    bool operator==(const Term&) const = default;
  };

  int64_t constant = 0;
  /// Sorted by their factors, which are distinct. No coefficient is 0.
  std::vector<Term> terms;

  /// Of the term that is just this variable.
  int64_t coefficient_of(const std::string& variable) const;
  /// Whether the variable occurs in no term but its own.
  bool is_linear_in(const std::string& variable) const;

  bool operator==(const Linear&) const = default;
};

Linear operator+(const Linear& left, const Linear& right);
Linear operator-(const Linear& left, const Linear& right);
Linear operator*(Linear form, int64_t factor);

Linear to_linear(const Expr& expr);
/// Equal forms give equal expressions: large coefficients first, then subtractions, then the constant.
Expr to_expr(const Linear& form);

/// How much an Int64 expression grows with each step of the variable, if that is constant.
std::optional<int64_t> stride_of(const Expr& index, const std::string& variable);

}  // namespace mlc::ir
