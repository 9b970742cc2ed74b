#pragma once

#include <isl/cpp.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "loops/ir/expr.h"

/// Between the loop IR and isl, the library of integer sets.
namespace mlc::ir::affine {

/// Owns an isl context, which never prints or aborts. It serves one thread, and must outlive every isl object
/// that was made in it. Once its budget is spent, each operation throws an `isl::exception`.
class Context {
 public:
  /// About how many of isl's elementary operations take a second.
  static constexpr int64_t kOperationsPerSecond = 10'000'000;

  explicit Context(int64_t operations = kOperationsPerSecond);

  isl::ctx get() const { return context_.get(); }

  /// Starts afresh, also after the budget has run out.
  void set_budget(int64_t operations);
  /// Takes other work than isl's out of the budget, and throws as an operation does if none is left.
  void spend(int64_t operations);
  /// From now on each of isl's operations counts as this many. It is 1 in a fresh budget.
  void set_price(int64_t price);

  /// The parameter that stands for a variable, under its name, or for a term such as `N * M`.
  isl::id parameter_for(const Expr& term);
  Expr meaning_of(const isl::id& parameter) const;
  /// Makes quotients and remainders of parameters such terms too, although they are affine.
  void hide_fixed_divisions() { hides_fixed_divisions_ = true; }
  bool hides_fixed_divisions() const { return hides_fixed_divisions_; }

 private:
  void limit_operations(int64_t count);
  bool may_allocate();
  int64_t count_operations();

  std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> context_;
  std::vector<Expr> terms_;
  bool hides_fixed_divisions_ = false;
  /// What was left when isl's count was last reset, less what `spend` has taken since.
  int64_t budget_ = 0;
  int64_t price_ = 1;
};

/// For the answers of isl's C interface: throws an `isl::exception` where it reports an error.
bool checked(isl_bool answer);
int checked(isl_size count);

/// Throws Failure if it is too large.
int64_t integer_of(const isl::val& value);

}  // namespace mlc::ir::affine
