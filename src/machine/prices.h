#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace mlc {

/// What the cost model charges, in cycles of one core unless the name says otherwise. The figures are in
/// profiles/, and docs/machines.md tells where they come from.
struct Prices {
  double cycles_per_second = 0;
  /// The bytes of vectors that a core multiplies, and loads, in a cycle. One that splits wide vectors in two
  /// has less than its target's pipes would give.
  double fma_bytes = 0;
  double load_bytes = 0;

  // Register tiles. A leak is the part of the lesser of two overlapping costs that still shows; contention
  // adds to it as the two come close.
  double load_leak = 0;
  double load_contention = 0;
  double vector_load_factor = 0;
  double lanewise_load_factor = 0;
  /// Of a second access, for a vector that lies in two lines.
  double straddle_factor = 0;
  double colliding_load = 0;
  double tile = 0;
  double sum_loop_entry = 0;
  double result = 0;
  double added_result = 0;
  double lane_sum_level = 0;
  double prefetch = 0;
  /// A wide product runs slower by this part if its blocks of k have only half the ample terms, since every
  /// tile starts on cold lines.
  double short_sum = 0;
  double ample_terms = 0;

  // Parts of the time that are expected before there are blocks to price.
  /// For each input of a wide product that is read in place with its terms pages apart.
  double scattered_sum = 0;
  /// For each buffer that the lanes do not demand, which takes room from the blocks.
  double further_buffer = 0;
  /// For holding the input of vectors, of which each tile reads more from L2 than of the scalars.
  double held_vectors = 0;

  // Copies.
  double copied_vector = 0;
  double copied_row = 0;
  double transposed_chunk = 0;
  double transposed_vector = 0;
  double copied_line = 0;
  double copy_leak = 0;

  // A line between L2 and L1.
  double usable_part_of_l1 = 0;
  double line_in_sequence = 0;
  double strided_line = 0;
  double written_line = 0;
  /// On top of that, where writing starts on a new run of memory.
  double written_run = 0;
  /// How many runs side by side the core fetches ahead.
  double followed_runs = 0;
  double l2_contention = 0;
  double l2_leak = 0;

  // A line from further away.
  double usable_part_of_l3 = 0;
  /// Beyond this part of L3, stores past the caches are faster than plain ones.
  double streaming_part_of_l3 = 0;
  double l3_line = 0;
  double memory_line = 0;
  double streamed_line = 0;
  /// How many of the cores that share an L3 take all that memory can deliver to it.
  double cores_to_fill_memory = 0;
  double write_back_factor = 0;
  /// On top of the traffic, for each further time that a far line of C is read and written.
  double revisited_line = 0;
  /// For a prefetched line that has been pushed out to L3 again.
  double evicted_line = 0;
  double unprefetched_factor = 0;
  /// What starting a new run of memory costs, in lines.
  double run_in_lines = 0;
  double sequential_run_in_lines = 0;
  double unprefetched_run_in_lines = 0;
  double streamed_run_in_lines = 0;
  /// More for streamed runs that start an even number of lines apart, which seem to use half of the channels.
  double aliased_run_in_lines = 0;
  double memory_contention = 0;
  double memory_leak = 0;

  // The hardware prefetcher. It runs only a few lines ahead, which is too little where many FMAs use each
  // vector that comes from memory.
  double least_streams = 0;
  double most_streams = 0;
  double most_uses_in_far_stream = 0;
  double one_stream_factor = 0;
  double gain_per_doubled_streams = 0;
  /// Of several streams, each is followed best if a tile takes one line of it at a time.
  double doubled_burst = 0;

  // A page. Scalars suffer more from a miss than vectors, since many loads wait for each.
  double near_tlb_pages = 0;
  double far_tlb_pages = 0;
  double near_tlb_miss = 0;
  double scalar_tlb_miss = 0;
  double page = 0;
  double partly_used_page = 0;
  double page_walk = 0;

  // Blocks and threads.
  /// For setting out on a walk over blocks, which one block without buffers does not need.
  double walk = 0;
  double copy_call = 0;
  double block = 0;
  /// The slowdown with L2 full of blocks; it grows with the square of the part in use.
  double full_l2_slowdown = 0;
  /// Parts of the time, for each axis with a smaller last block.
  double ragged_axis = 0;
  double one_of_many_ragged_axes = 0;
  double fork = 0;
  /// For a line of C where the shares of two threads meet.
  double shared_line = 0;
  /// A part of the time, with shared panels: their lines come from other cores, and all wait at barriers.
  double sharing_slowdown = 0;
  /// Less work than this does not pay for one more thread.
  double work_of_thread = 0;
  /// For each operation on each slice.
  double slice = 0;
};

/// The model divides by some prices, and multiplies many together.
constexpr double kLeastPrice = 1e-6;
constexpr double kMostPrice = 1e12;

/// Where `mlc calibrate` gets a price from.
enum class PriceSource : uint8_t {
  /// A microbenchmark reads it off.
  Measured,
  /// The model is fitted to the times of random schedules.
  Fitted,
  /// The times of schedules do not settle it, so it stays as the nearest built-in profile has it.
  Kept,
};

struct PriceEntry {
  std::string_view name;
  double Prices::* value;
  PriceSource source;
};

std::span<const PriceEntry> all_prices();

}  // namespace mlc
