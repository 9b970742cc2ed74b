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
  budget_ = operations;
  price_ = 1;
  limit_operations(budget_);
}

void Context::spend(int64_t operations) {
  budget_ -= operations;
  limit_operations(budget_ / price_);
  if (!may_allocate() || budget_ <= 0)
    isl::exception::throw_error(isl_error_quota, "the budget is spent", __FILE__, __LINE__);
}

void Context::set_price(int64_t price) {
  if (price == price_) return;
  spend(0);
  set_budget(budget_ - count_operations() * price_);
  price_ = price;
  limit_operations(budget_ / price_);
}

void Context::limit_operations(int64_t count) {
  // To isl, zero means no limit.
  isl_ctx_set_max_operations(context_.get(), static_cast<unsigned long>(std::max<int64_t>(count, 1)));
}

/// An allocation is an operation, so isl refuses it once its count has reached the limit.
bool Context::may_allocate() {
  isl_val* probe = isl_val_zero(context_.get());
  const bool is_granted = probe != nullptr;
  isl_val_free(probe);
  return is_granted;
}

/// isl does not tell its count, so this tries rising limits. The answer is up to an eighth too high.
int64_t Context::count_operations() {
  int64_t count = 1;
  for (; count * price_ < budget_; count += 1 + count / 8) {
    limit_operations(count);
    if (may_allocate()) break;
  }
  return count;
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
