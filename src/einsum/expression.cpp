#include "einsum/expression.h"

#include "einsum/limits.h"
#include "einsum/parse/forms.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {

Expression parse_expression(std::string_view text) {
  if (text.size() > kMaxExpressionBytes) {
    throw Failure(Cause::LimitExceeded,
                  concat("the expression has ", text.size(), " bytes; the limit is ", kMaxExpressionBytes));
  }
  const bool has_bracket = text.find_first_of("[]") != std::string_view::npos;
  return {.text = std::string(text), .terms = has_bracket ? parse_tree_form(text) : parse_numpy_form(text)};
}

}  // namespace mlc
