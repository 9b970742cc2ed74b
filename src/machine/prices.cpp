#include "machine/prices.h"

#include <array>

namespace mlc {
namespace {

#define MLC_PRICE(name, source) \
  PriceEntry { #name, &Prices::name, PriceSource::source }
constexpr std::array kPriceEntries = {
    MLC_PRICE(cycles_per_second, Measured),
    MLC_PRICE(fma_bytes, Measured),
    MLC_PRICE(load_bytes, Measured),
    MLC_PRICE(load_leak, Fitted),
    MLC_PRICE(load_contention, Fitted),
    MLC_PRICE(vector_load_factor, Fitted),
    MLC_PRICE(lanewise_load_factor, Fitted),
    MLC_PRICE(straddle_factor, Fitted),
    MLC_PRICE(colliding_load, Fitted),
    MLC_PRICE(tile, Fitted),
    MLC_PRICE(sum_loop_entry, Fitted),
    MLC_PRICE(result, Fitted),
    MLC_PRICE(added_result, Fitted),
    MLC_PRICE(lane_sum_level, Fitted),
    MLC_PRICE(prefetch, Fitted),
    MLC_PRICE(short_sum, Fitted),
    MLC_PRICE(ample_terms, Fitted),
    MLC_PRICE(scattered_sum, Kept),
    MLC_PRICE(further_buffer, Kept),
    MLC_PRICE(held_vectors, Kept),
    MLC_PRICE(copied_vector, Fitted),
    MLC_PRICE(copied_row, Fitted),
    MLC_PRICE(transposed_chunk, Fitted),
    MLC_PRICE(transposed_vector, Fitted),
    MLC_PRICE(copied_line, Fitted),
    MLC_PRICE(copy_leak, Fitted),
    MLC_PRICE(usable_part_of_l1, Fitted),
    MLC_PRICE(line_in_sequence, Fitted),
    MLC_PRICE(strided_line, Fitted),
    MLC_PRICE(written_line, Fitted),
    MLC_PRICE(written_run, Fitted),
    MLC_PRICE(followed_runs, Fitted),
    MLC_PRICE(l2_contention, Fitted),
    MLC_PRICE(l2_leak, Fitted),
    MLC_PRICE(usable_part_of_l3, Measured),
    MLC_PRICE(streaming_part_of_l3, Measured),
    MLC_PRICE(l3_line, Measured),
    MLC_PRICE(memory_line, Measured),
    MLC_PRICE(streamed_line, Fitted),
    MLC_PRICE(cores_to_fill_memory, Measured),
    MLC_PRICE(write_back_factor, Fitted),
    MLC_PRICE(revisited_line, Fitted),
    MLC_PRICE(evicted_line, Fitted),
    MLC_PRICE(unprefetched_factor, Fitted),
    MLC_PRICE(run_in_lines, Fitted),
    MLC_PRICE(sequential_run_in_lines, Fitted),
    MLC_PRICE(unprefetched_run_in_lines, Fitted),
    MLC_PRICE(streamed_run_in_lines, Fitted),
    MLC_PRICE(aliased_run_in_lines, Fitted),
    MLC_PRICE(memory_contention, Fitted),
    MLC_PRICE(memory_leak, Fitted),
    MLC_PRICE(least_streams, Kept),
    MLC_PRICE(most_streams, Kept),
    MLC_PRICE(most_uses_in_far_stream, Kept),
    MLC_PRICE(one_stream_factor, Fitted),
    MLC_PRICE(gain_per_doubled_streams, Fitted),
    MLC_PRICE(doubled_burst, Fitted),
    MLC_PRICE(near_tlb_pages, Kept),
    MLC_PRICE(far_tlb_pages, Kept),
    MLC_PRICE(near_tlb_miss, Fitted),
    MLC_PRICE(scalar_tlb_miss, Fitted),
    MLC_PRICE(page, Fitted),
    MLC_PRICE(partly_used_page, Fitted),
    MLC_PRICE(page_walk, Fitted),
    MLC_PRICE(walk, Fitted),
    MLC_PRICE(copy_call, Fitted),
    MLC_PRICE(block, Fitted),
    MLC_PRICE(full_l2_slowdown, Fitted),
    MLC_PRICE(ragged_axis, Kept),
    MLC_PRICE(one_of_many_ragged_axes, Kept),
    MLC_PRICE(fork, Fitted),
    MLC_PRICE(shared_line, Fitted),
    MLC_PRICE(sharing_slowdown, Fitted),
    MLC_PRICE(work_of_thread, Kept),
    MLC_PRICE(slice, Kept),
};
#undef MLC_PRICE

static_assert(kPriceEntries.size() * sizeof(double) == sizeof(Prices), "every price has an entry");

}  // namespace

std::span<const PriceEntry> all_prices() { return kPriceEntries; }

}  // namespace mlc
