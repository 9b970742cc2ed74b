#pragma once

#include <optional>

#include "loops/schedule/automatic.h"
#include "loops/schedule/place.h"
#include "support/failure.h"

// The parts of the automatic schedule, in the order in which they run.

namespace mlc::ir {

/// Brings reductions that were built by hand into the usual form: `x = x + y` becomes an update, and one that
/// is worth tiling is parted from the statements around it. A short one becomes a single expression.
void expose_reductions(Program& program, const AutomaticOptions& options);

/// Inlines each producer for which that costs less than storing it and reading it back.
void inline_cheap_producers(Program& program, const AutomaticOptions& options);

/// Runs a large product and the statements around it block by block, so that what they pass on stays in the
/// cache.
void run_in_blocks(Program& program, const AutomaticOptions& options);

/// All the passes below. `declarations` are arrays that only `body` can see.
void schedule_statements(Body& body, std::vector<Array>& declarations, const Place& place,
                         const AutomaticOptions& options, bool is_threaded);

/// Lets neighbours that work on the same data share their outer loops, and shrinks the temporaries between
/// them.
void share_outer_loops(Body& body, std::vector<Array>& declarations, const Place& place,
                       const AutomaticOptions& options);

/// Orders, tiles and vectorizes a perfect nest that has no further loops inside.
For tile_innermost_nest(For nest, const Place& place, const AutomaticOptions& options);

/// Vectorizes the loop at this depth, or else the innermost, where it is. The step may be refused.
void vectorize_in_place(For& nest, size_t level, const Place& place);

/// Makes one of the outer loops parallel, if that is legal and pays.
bool thread_outer_loop(For& nest, const Place& place, const AutomaticOptions& options);

/// Cuts a long reduction into parts that threads can share, each with its own results.
/// The parts do not depend on the number of threads, and so neither do the bits of a sum.
std::optional<Body> split_into_partial_results(const For& nest, const Place& place,
                                               const AutomaticOptions& options);

bool is_shared_evenly(int64_t passes, int threads);

/// Whether the user has chosen how the statement runs, or a part of it.
bool is_named_by(const Stmt& stmt, const AutomaticOptions& options);
/// Whether whoever built the statement has: some loop in it is not serial.
bool is_tiled(const Stmt& stmt);
inline bool is_left_alone(const Stmt& stmt, const AutomaticOptions& options) {
  return is_named_by(stmt, options) || is_tiled(stmt);
}

/// Whether the nest is a sum of products that the contraction engine takes.
bool is_dense_product(const For& nest, const Place& place);

/// A variable like `name` that no loop in or around the nest has.
std::string new_variable(const std::string& name, const For& nest, const Place& place);

/// Runs steps that may be refused, and tells whether they went through.
template <typename Steps>
bool attempt(const Steps& steps) {
  try {
    steps();
    return true;
  } catch (const Failure&) {
    return false;
  }
}

}  // namespace mlc::ir
