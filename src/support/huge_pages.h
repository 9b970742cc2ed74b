// Memory on huge pages, which make the first touch ten times cheaper and spare the TLB on strided walks.
//
// A huge page is resident as a whole, so blocks that each had their own would waste up to 2 MiB apiece.
// Blocks are therefore cut side by side from shared mappings, unless they would fill one.

#pragma once

#include <cstddef>
#include <cstdint>

namespace mlc {

/// Starts on a multiple of 4 KiB. Null if the memory cannot be had. Any thread may call it.
std::byte* allocate_on_huge_pages(int64_t bytes);

/// `bytes` is what was asked for.
void free_on_huge_pages(std::byte* block, int64_t bytes) noexcept;

/// The memory that a block takes among others of its size, with its share of what they leave unused.
int64_t footprint_on_huge_pages(int64_t bytes);

}  // namespace mlc
