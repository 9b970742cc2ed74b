#include "loops/affine/context.h"

#include <isl/options.h>

#include <algorithm>
#include <new>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::ir::affine {

Context::Context(int64_t operations) : context_(isl_ctx_alloc(), isl_ctx_free) {
  if (!context_) throw std::bad_alloc();
  isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
  set_budget(operations);
}

void Context::set_budget(int64_t operations) {
  isl_ctx_reset_error(context_.get());
  isl_ctx_reset_operations(context_.get());
  // To isl, zero means no limit.
  isl_ctx_set_max_operations(context_.get(), static_cast<unsigned long>(std::max<int64_t>(operations, 1)));
}

isl::id Context::parameter_for(const Expr& term) {
  if (term.op() == Op::Variable) {
    return isl::manage(isl_id_alloc(context_.get(), term.name().c_str(), nullptr));
  }
  const auto number = static_cast<size_t>(std::ranges::find(terms_, term) - terms_.begin());
  if (number == terms_.size()) terms_.push_back(term);
  // The pointer tells it from a variable that happens to have this name.
  return isl::manage(isl_id_alloc(context_.get(), concat("term", number).c_str(), context_.get()));
}

Expr Context::meaning_of(const isl::id& parameter) const {
  const std::string name = parameter.name();
  if (isl_id_get_user(parameter.get()) != context_.get()) return Expr::variable(name);
  return terms_.at(std::stoul(name.substr(std::string_view("term").size())));
}

bool checked(isl_bool answer) { return checked(static_cast<isl_size>(answer)) != 0; }

int checked(isl_size count) {
  if (count < 0) isl::exception::throw_invalid("no answer", __FILE__, __LINE__);
  return count;
}

int64_t integer_of(const isl::val& value) {
  if (!value.is_int() || value.abs().gt(kMaxSize)) throw_size_overflow();
  return value.num_si();
}

}  // namespace mlc::ir::affine
