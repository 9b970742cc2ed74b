#pragma once

#include <functional>
#include <vector>

#include "loops/jit/lower/accumulators.h"
#include "loops/jit/lower/expression_writer.h"
#include "loops/jit/lower/prefetches.h"

namespace mlc::jit {

/// Turns the statements of a kernel into instructions. Inside a vectorized loop, each statement is written
/// for several groups of lanes in turn, so that the groups share inner loops and hide each other's latencies.
class StatementWriter {
 public:
  StatementWriter(Surroundings& surroundings, Target target) : surroundings_(surroundings), target_(target) {}

  void write(const Body& body);

 private:
  /// A loop that makes at least one pass.
  struct Passes {
    const For& loop;
    const Usage& usage;
    Integer begin;
    Integer count;
    int64_t most;
  };

  /// How a vectorized loop is covered.
  struct Vectors {
    int lanes;
    /// The groups in a pass of the main loop.
    int groups;
    /// The most groups in straight code.
    int64_t most_at_once;
  };

  void write_stores(const ir::Store& store);
  /// `known_value` may be missing.
  void write_store(const ir::Store& store, const LaneGroup& group, int copy, Register known_value);
  void write_if(const Expr& condition, const Body& body);
  void write_loop(const For& loop);
  /// As straight code. With `takes_turns`, each pass has its own copy of the sums.
  void write_passes(const For& loop, const Integer& first, int64_t count, bool takes_turns);
  void write_unrolled(const Passes& passes);
  void write_serial(const Passes& passes);
  void write_ragged(const For& loop, const Usage& usage);
  /// Writes a loop over as many whole steps as there are from `done` up to the count of passes, but no more
  /// than `most`, and returns where it stops. `body` is given the variable's value.
  Integer write_steps(const Passes& passes, const Integer& done, int64_t step, int64_t most,
                      const std::function<void(const Integer&)>& body);
  Usage usage_of(const For& loop) const;

  Vectors choose_vectors(const Passes& passes) const;
  const ir::Store* streamed_store(const Passes& passes, int lanes) const;
  void write_vectorized(const Passes& passes);
  void write_streaming_vectors(const Passes& passes, const Vectors& vectors, const ir::Store& store);
  void write_constant_vectors(const Passes& passes, const Vectors& vectors);
  void write_counted_vectors(const Passes& passes, const Vectors& vectors);
  void write_groups(const For& loop, int lanes, const Integer& first, int64_t count);
  void write_partial_group(const For& loop, int lanes, const Integer& first, const Integer& count);
  void write_with_spare_lanes(const For& loop, int64_t spare);

  Surroundings& surroundings_;
  Target target_;
  IntegerMath integers_{surroundings_.code};
  Memory memory_{surroundings_.code};
  Accumulators accumulators_{surroundings_.code};
  std::vector<LaneGroup> groups_ = {LaneGroup()};
  /// Sums are spread over registers by the number of their group, up to this many, and by `copy_`.
  int group_copies_ = 1;
  int copy_ = 0;
  /// How often unrolled loops repeat the statement.
  int64_t unrolled_ = 1;
  /// For loops whose passes are written out and all do the same: the distances to the first and the last.
  Ranges other_passes_;
  /// The store whose vectors are aligned, and go past the caches.
  const ir::Store* streaming_ = nullptr;
  Prefetches prefetches_;
};

}  // namespace mlc::jit
