#pragma once

namespace mlc {

/// What the cost model charges, in cycles of one core unless the name says otherwise. The figures are fitted
/// to timings of random schedules; docs/architecture.md tells how. The defaults are those of Ice Lake.
struct Prices {
  // Register tiles. A leak is the part of the lesser of two overlapping costs that still shows; contention
  // adds to it as the two come close.
  double load_leak = 0.035;
  double load_contention = 0.91;
  double vector_load_factor = 1.1;
  double lanewise_load_factor = 1.3;
  /// Of a second access, for a vector that lies in two lines.
  double straddle_factor = 1;
  double colliding_load = 0.56;
  double tile = 1.5;
  double sum_loop_entry = 4.9;
  double result = 0.43;
  double added_result = 1;
  double lane_sum_level = 0.68;
  double prefetch = 0.22;
  /// A wide product runs slower by this part if its blocks of k have only half the ample terms, since every
  /// tile starts on cold lines.
  double short_sum = 0.1;
  double ample_terms = 250;

  // Parts of the time that are expected before there are blocks to price.
  /// For each input of a wide product that is read in place with its terms pages apart.
  double scattered_sum = 0.1;
  /// For each buffer that the lanes do not demand, which takes room from the blocks.
  double further_buffer = 0.01;
  /// For holding the input of vectors, of which each tile reads more from L2 than of the scalars.
  double held_vectors = 0.015;

  // Copies.
  double copied_vector = 1.5;
  double copied_row = 0.43;
  double transposed_chunk = 0.56;
  double transposed_vector = 0.75;
  double copied_line = 2;
  double copy_leak = 0.75;

  // A line between L2 and L1.
  double usable_part_of_l1 = 0.8;
  double line_in_sequence = 1.5;
  double strided_line = 2.2;
  double written_line = 6.7;
  double l2_contention = 0.25;
  double l2_leak = 0.077;

  // A line from further away.
  double usable_part_of_l3 = 0.2;
  double l3_line = 5;
  double memory_line = 13;
  double streamed_line = 3.7;
  double write_back_factor = 1.3;
  /// On top of the traffic, for each further time that a far line of C is read and written.
  double revisited_line = 3;
  /// For a prefetched line that has been pushed out to L3 again.
  double evicted_line = 4;
  double unprefetched_factor = 0.73;
  /// What starting a new run of memory costs, in lines.
  double run_in_lines = 0.094;
  double sequential_run_in_lines = 1.5;
  double unprefetched_run_in_lines = 1.5;
  double memory_contention = 0.21;
  double memory_leak = 0.24;

  // The hardware prefetcher. It runs only a few lines ahead, which is too little where many FMAs use each
  // vector that comes from memory.
  double most_streams = 24;
  double most_uses_in_far_stream = 24;
  double one_stream_factor = 1.1;
  double gain_per_doubled_streams = 0.061;

  // A page. Scalars suffer more from a miss than vectors, since many loads wait for each.
  double near_tlb_pages = 40;
  double far_tlb_pages = 800;
  double near_tlb_miss = 1.1;
  double scalar_tlb_miss = 3.5;
  double page = 2;
  double partly_used_page = 12;
  double page_walk = 6.5;

  // Blocks and threads.
  /// For setting out on a walk over blocks, which one block without buffers does not need.
  double walk = 120;
  double copy_call = 25;
  double block = 90;
  /// The slowdown with L2 full of blocks; it grows with the square of the part in use.
  double full_l2_slowdown = 0.11;
  /// Parts of the time, for each axis with a smaller last block.
  double ragged_axis = 0.003;
  double one_of_many_ragged_axes = 0.02;
  double fork = 5000;
  /// Less work than this does not pay for one more thread.
  double work_of_thread = 8000;
  /// For each operation on each slice.
  double slice = 300;

  double cycles_per_second = 2.4e9;
};

/// Fitted on Zen 5.
inline constexpr Prices kZenPrices = {
    .load_contention = 0.29,
    .vector_load_factor = 1.4,
    .lanewise_load_factor = 1.9,
    .straddle_factor = 0.62,
    .tile = 1.3,
    .result = 0.33,
    .added_result = 1.6,
    .copied_vector = 1.7,
    .copied_row = 0.38,
    .transposed_chunk = 0.73,
    .copy_leak = 0.58,
    .usable_part_of_l1 = 0.65,
    .strided_line = 1.8,
    .written_line = 4.2,
    .l2_contention = 0.28,
    .usable_part_of_l3 = 0.7,
    .l3_line = 3.1,
    .memory_line = 8.1,
    .streamed_line = 2.7,
    .write_back_factor = 1.5,
    .revisited_line = 2.6,
    .unprefetched_factor = 0.9,
    .run_in_lines = 0.12,
    .sequential_run_in_lines = 1.9,
    .unprefetched_run_in_lines = 1.2,
    .memory_contention = 0.13,
    .memory_leak = 0.28,
    .most_streams = 10,
    .most_uses_in_far_stream = 1.4,
    .near_tlb_pages = 74,
    .far_tlb_pages = 1280,
    .near_tlb_miss = 0.89,
    .page = 1.6,
    .partly_used_page = 10,
    .page_walk = 7.3,
    .block = 100,
    .full_l2_slowdown = 0.12,
};

}  // namespace mlc
