#include "einsum/parse/term_list.h"

#include <string_view>
#include <unordered_map>

#include "einsum/limits.h"
#include "support/text.h"

namespace mlc {

void TermList::add_label(std::string label, size_t position) {
  if (labels_.size() == kMaxRank) {
    scanner_.fail_at(position, Cause::LimitExceeded, concat("a tensor may have at most ", kMaxRank, " axes"));
  }
  labels_.push_back(std::move(label));
  positions_.push_back(position);
}

int TermList::finish_input() {
  if (++inputs_ > kMaxOperands) {
    scanner_.fail_at(scanner_.position(), Cause::LimitExceeded,
                     concat("an expression may have at most ", kMaxOperands, " operands"));
  }
  return finish({});
}

int TermList::finish_operation(std::vector<int> operands) {
  if (terms_.size() - inputs_ == kMaxOperations) {
    scanner_.fail_at(scanner_.position(), Cause::LimitExceeded,
                     concat("an expression may have at most ", kMaxOperations, " operations"));
  }
  check_result_labels(operands);
  return finish(std::move(operands));
}

void TermList::check_result_labels(const std::vector<int>& operands) const {
  std::unordered_map<std::string_view, bool> is_in_an_operand;
  for (size_t axis = 0; axis < labels_.size(); ++axis) {
    // An ellipsis that no operand has stands for no axes.
    if (!is_in_an_operand.emplace(labels_[axis], labels_[axis] == Expression::kEllipsis).second) {
      scanner_.fail_at(positions_[axis], Cause::InvalidExpression,
                       concat("label '", labels_[axis], "' appears twice in the output"));
    }
  }
  for (const int operand : operands) {
    for (const std::string& label : terms_[operand].labels) {
      if (const auto entry = is_in_an_operand.find(label); entry != is_in_an_operand.end())
        entry->second = true;
    }
  }
  for (size_t axis = 0; axis < labels_.size(); ++axis) {
    if (!is_in_an_operand[labels_[axis]]) {
      scanner_.fail_at(positions_[axis], Cause::InvalidExpression,
                       concat("output label '", labels_[axis], "' is in none of the operands"));
    }
  }
}

int TermList::finish(std::vector<int> operands) {
  terms_.push_back({.operands = std::move(operands), .labels = std::exchange(labels_, {})});
  positions_.clear();
  return static_cast<int>(terms_.size()) - 1;
}

}  // namespace mlc
