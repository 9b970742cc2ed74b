#pragma once

#include <optional>

#include <vector>

#include "loops/schedule/band.h"
#include "op/machine.h"

// Rough measures of a nest. A unit of cost is one cheap operation, or one load from the cache.

namespace mlc::ir {

/// What this much work takes one core, in vectors.
double cycles_for(double work, const Machine& machine);

inline bool pays_for_threads(double work, const Machine& machine) {
  return cycles_for(work, machine) >= machine.prices().fork;
}

double cost_of(const Expr& expr);
/// The most passes that a loop makes, or a guess if it reads its bounds.
int64_t passes_of(const For& loop, const Ranges& ranges);
/// The cost of running statements once, without vectors.
double work_of(const Body& body, const Ranges& ranges);
double work_of(const For& loop, const Ranges& ranges);

/// The loop that is all of this loop's body, if there is one.
const For* only_loop_in(const For& loop);
/// The store that is all of the innermost loop's body, if there is one.
const Store* only_store_in(const For& nest);
/// Whether the nest is perfect: no statement stands beside any of its loops.
bool is_innermost_nest(const For& nest);

/// How the loops of an innermost nest move through memory. Loops are numbered from the outermost.
class NestProfile {
 public:
  struct Loop {
    std::string variable;
    int64_t passes = 1;
    /// Also where a nest that was built by hand does not say so.
    bool is_reduction = false;
    /// Whether the bounds of a loop further in depend on it.
    bool is_limit = false;
    /// If that loop is a narrow window that moves with this one, as in a band: its passes.
    std::optional<int64_t> band_width;
    /// Whether that window moves with each pass, rather than from block to block.
    bool slides = false;
  };

  /// An access to an array that is not local to the nest.
  struct Stream {
    bool is_write = false;
    /// In elements, for each loop. Absent where the distance varies.
    std::vector<std::optional<int64_t>> strides;
    /// Of its whole array.
    double elements = 1;
  };

  NestProfile(const For& nest, const Place& place, Target target);

  const std::vector<Loop>& loops() const { return loops_; }
  const std::vector<Stream>& streams() const { return streams_; }
  int64_t lanes() const { return lanes_; }
  bool has_reduction() const;
  /// Whether each pass reads an element that no other does, so that memory sets the pace.
  bool reads_once() const;
  /// How many loops `shares_loads` is true of.
  int sharing_loops() const;

  /// The loops whose vectors would beat scalar code, best first.
  std::vector<size_t> vector_candidates() const;
  /// Whether all passes of this spatial loop read the same part of an array that a reduction walks through.
  bool shares_loads(size_t loop) const;
  /// Whether every stream steps from the end of `outer + 1` to the next pass of `outer` as if they were one
  /// loop.
  bool is_contiguous(size_t outer) const;

 private:
  double cost_with_vectors_along(size_t loop) const;

  std::vector<Loop> loops_;
  std::vector<Stream> streams_;
  double cost_of_pass_ = 0;
  /// For each element of a load whose lanes lie in rows that are read whole.
  double cost_across_rows_ = 1;
  int64_t lanes_ = 1;
};

}  // namespace mlc::ir
