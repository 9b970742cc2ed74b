#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "stur/sets/box.h"

namespace isl {
class set;  // NOLINT(readability-identifier-naming)
}
namespace mlc::ir::affine {
class Context;
}

namespace mlc::stur {

class Region;

/// What all regions of a program share. It must outlive them.
class Universe {
 public:
  /// `typical` has a value for each symbol, by which work is estimated. The budget is in operations: an
  /// allocation or a pivot of isl's on a small set, or other work that takes as long. No clock has a say, so
  /// a program gets as far on every machine.
  Universe(Names symbols, ir::Sizes typical, int64_t budget);
  ~Universe();
  Universe(const Universe&) = delete;
  Universe& operator=(const Universe&) = delete;

  /// Calls `work`, and tells whether that came to its end before the budget did.
  bool completes(const std::function<void()>& work);
  /// These count work that isl does not see, on expressions of so many nodes. Like any use of a region, they
  /// leave the `work` above once the budget is spent.
  void spend_on_reading(int64_t nodes);
  void spend_on_rewriting(int64_t nodes);

  const Names& symbols() const { return symbols_; }
  const ir::Sizes& typical() const { return typical_; }
  /// Of an integer that holds no variables.
  int64_t typical(const Expr& integer) const;

  /// No symbol is negative. Variables may be.
  Region all();
  Region none();
  /// Whether a Region can hold this condition, or this integer. A product of symbols counts as a symbol.
  bool is_affine(const Expr& expr);

 private:
  friend class Region;

  std::unique_ptr<ir::affine::Context> context_;
  Names symbols_;
  ir::Sizes typical_;
};

/// The values of variables and symbols that meet some affine conditions. Variables go by name, so regions
/// combine without regard to the order of axes, and a variable that a region does not mention is free.
///
/// A box is kept as its bounds, and reaches isl only when it meets something else. So dense programs, where
/// it never does, compile many times as fast.
class Region {
 public:
  struct Interval {
    int64_t first = 0;
    int64_t last = -1;

    int64_t size() const { return last - first + 1; }
  };

  Region() = default;

  Universe& universe() const { return *universe_; }

  Region where(const Expr& condition) const;
  /// Where `0 <= index < extent` on each axis.
  Region within(const Exprs& indices, const Exprs& shape) const;
  Region operator&(const Region& other) const;
  Region operator|(const Region& other) const;
  Region operator-(const Region& other) const;
  /// The shadow: where some values of these variables are in the region.
  Region without(const Names& variables) const;
  /// The shadow on these variables.
  Region only(const Names& variables) const;
  /// Where the region holds with affine values in place of some variables.
  Region substitute(const ir::Substitution& values) const;
  /// A convex region around this one.
  Region hull() const;
  /// Convex and disjoint, and none is empty.
  std::vector<Region> pieces() const;

  bool is_empty() const;
  /// Whether each of its variables is independent of the others.
  bool is_box() const;
  bool is_within(const Region& other) const;
  bool operator==(const Region& other) const;
  /// Whether these variables vary independently of all others.
  bool is_independent(const Names& variables) const;

  /// The one value that the other variables leave to this one, if a single formula gives it.
  std::optional<Expr> formula_for(const std::string& variable) const;
  /// In terms of symbols, and not negative: the extent of an axis that holds all values of the variable.
  /// Absent if there is no end of them.
  std::optional<Expr> extent_for(const std::string& variable) const;
  /// At the typical sizes. The variable is bounded.
  Interval interval_of(const std::string& variable) const;

  /// What a point of `known` must meet to be in this region.
  Expr condition(const Region& known) const;
  /// Runs `body` for each point, in lexicographic order. `known` holds of the variables that are not in
  /// `order`.
  ir::Body scan(const Names& order, const Region& known, const ir::Body& body) const;
  /// The same for a region of no other variables, for counting: the loops take far less time to make, but may
  /// have needless bounds and passes.
  ir::Body scan_roughly(const Names& order, const ir::Body& body) const;
  /// "{ [i, j] : 0 <= i <= j < N }"
  std::string describe(const Names& axes) const;

 private:
  friend class Universe;

  /// A search is for an extreme point, or for one in some pieces and in no other.
  enum class Work : uint8_t { Plain, Search };

  Region(Universe* universe, const isl::set& set);
  Region(Universe* universe, Box box);
  Names variables() const;
  const isl::set& set() const;
  isl::set set_where(const Expr& condition) const;
  /// Absent unless this is a box that bounds the variable on both sides.
  std::optional<Interval> bounds_of(const std::string& variable) const;
  /// The set, for work whose operations count by its size, and by that of the other region that takes part.
  const isl::set& priced(Work work = Work::Plain, const Region* other = nullptr) const;
  Region simplified() const;
  isl::set as_tuples(const Names& variables, Work work = Work::Plain) const;

  Universe* universe_ = nullptr;
  std::shared_ptr<const Box> box_;
  /// Variables and symbols alike are its parameters. For a box it is made when it is first needed.
  mutable std::shared_ptr<const isl::set> set_;
};

}  // namespace mlc::stur
