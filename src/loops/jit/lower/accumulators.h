#pragma once

#include <functional>
#include <map>
#include <vector>

#include "loops/jit/lower/memory.h"

namespace mlc::jit {

/// For each array that some statements write, by its slot: the one kind of update that they do to it, or
/// Assign if they also do anything else with it.
using Usage = std::map<int, ir::Update>;

/// Keeps updates in registers for as long as the elements that they go to stay the same. A register starts at
/// the update's identity and is combined with memory at the end, so it does not matter which elements
/// coincide.
class Accumulators {
 public:
  /// Float32 sums go to memory after at most so many terms, which keeps their rounding errors small.
  static constexpr int64_t kMostTermsInSequence = 4096;

  explicit Accumulators(CodeBuilder& code) : code_(code), integers_(code), memory_(code) {}

  /// Statements that `body` writes, after which registers may go to memory. They run each update in it up to
  /// `passes` times.
  void around(const Usage& usage, int64_t passes, const std::function<void()>& body);
  /// Runs `body` if `condition` is positive. Any condition that decides whether an element is updated at all
  /// must come through here, so that no other element is touched in the end.
  void when(const Integer& condition, CodeBuilder::Condition kind, const std::function<void()>& body);

  /// Gathers the update in a register, if that pays; `updated` makes its new value from its old one. Updates
  /// of different `copy` do not wait for one another.
  bool try_update(const Elements& elements, ir::Update update, int copy,
                  const std::function<Register(Register)>& updated);

 private:
  /// What goes to memory at the end of a scope.
  struct Total {
    Elements elements;
    ir::Update update;
    std::vector<Integer> conditions;
    std::map<int, Register> copies;
  };

  /// The lanes that were ever active at a place.
  struct Record {
    int region;
    Integer active;
    Register lanes;
  };

  struct Scope {
    const Usage* usage;
    int64_t passes;
    int depth;
    int64_t first_condition;
    std::vector<Total> totals;
    std::vector<Record> records;
  };

  Scope* widest_scope(const Elements& elements, ir::Update update);
  bool is_settled_in(const Scope& scope, const Elements& elements) const;
  Register record(Scope& scope, const Integer& active);
  void flush(const Total& total, size_t conditions_met = 0) const;

  CodeBuilder& code_;
  IntegerMath integers_;
  Memory memory_;
  std::vector<Scope> scopes_;
  std::vector<Integer> conditions_;
};

}  // namespace mlc::jit
