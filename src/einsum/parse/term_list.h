#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "support/expression.h"
#include "support/scanner.h"

namespace mlc {

/// Collects the terms that a parser reads, and enforces the rules and limits common to both forms.
class TermList {
 public:
  explicit TermList(const Scanner& scanner) : scanner_(scanner) {}

  /// Adds a label, written at `position`, to the term being read.
  void add_label(std::string label, size_t position);
  const std::vector<std::string>& pending_labels() const { return labels_; }

  /// These two end the term being read, and give its index.
  int finish_input();
  int finish_operation(std::vector<int> operands);

  const std::vector<Expression::Term>& terms() const { return terms_; }
  std::vector<Expression::Term> release() { return std::move(terms_); }

 private:
  void check_result_labels(const std::vector<int>& operands) const;
  int finish(std::vector<int> operands);

  const Scanner& scanner_;
  std::vector<Expression::Term> terms_;
  size_t inputs_ = 0;
  std::vector<std::string> labels_;
  std::vector<size_t> positions_;
};

}  // namespace mlc
