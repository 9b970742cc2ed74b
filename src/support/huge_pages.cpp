#include "support/huge_pages.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <mutex>
#include <new>

#include "support/arithmetic.h"

namespace mlc {
namespace {

constexpr int64_t kHugePageBytes = int64_t{2} << 20;
constexpr int64_t kSharedMappingBytes = 16 * kHugePageBytes;
/// Sizes are rounded to this, so that where a block lies does not change which sets of L1 its rows meet.
constexpr int64_t kBlockGranule = 4096;

struct Addresses {
  std::byte* start = nullptr;
  std::byte* end = nullptr;

  int64_t size() const { return end - start; }
};

int64_t offset_in_huge_page(const std::byte* address) {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) % kHugePageBytes);
}

std::byte* next_huge_page(std::byte* address) {
  return address + (kHugePageBytes - offset_in_huge_page(address)) % kHugePageBytes;
}

Addresses whole_huge_pages_in(Addresses range) {
  const Addresses pages = {next_huge_page(range.start), range.end - offset_in_huge_page(range.end)};
  return pages.size() > 0 ? pages : Addresses();
}

void unmap(Addresses range) {
  if (range.size() > 0) munmap(range.start, range.size());
}

/// Starts on a huge page. What follows the last whole one gets small pages. Null unless the address space has
/// room for it, and for `headroom` bytes more.
std::byte* map_huge_pages(int64_t bytes, int64_t headroom = 0) {
  const int64_t kept = round_up(bytes, sysconf(_SC_PAGESIZE));
  const int64_t asked = kept + kHugePageBytes + headroom;
  void* mapped = mmap(nullptr, asked, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  auto* const first = static_cast<std::byte*>(mapped);
  std::byte* const start = next_huge_page(first);
  unmap({first, start});
  unmap({start + kept, first + asked});
#ifdef MADV_HUGEPAGE
  madvise(start, kept, MADV_HUGEPAGE);  // Only a hint.
#endif
  return start;
}

/// The unused parts of the shared mappings.
class SharedPages {
 public:
  /// Never destroyed, since static objects and other threads may free blocks while the process exits.
  static SharedPages& instance() {
    static auto* const pages = new SharedPages;
    return *pages;
  }

  std::byte* take(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    auto range =
        std::ranges::find_if(unused_, [&](const auto& item) { return item.second - item.first >= bytes; });
    if (range == unused_.end()) range = add_mapping(round_up(bytes, kHugePageBytes));
    if (range == unused_.end()) return nullptr;
    auto rest = unused_.extract(range);
    std::byte* const block = rest.key();
    rest.key() += bytes;
    if (rest.key() != rest.mapped()) unused_.insert(std::move(rest));
    return block;
  }

  void give_back(Addresses block) {
    const std::scoped_lock lock(mutex_);
    add_unused(block);
    // Some pages are kept, so that a loop that makes and drops a tensor does not fault them in each time.
    int64_t idle_bytes = 0;
    for (const auto& [start, end] : unused_) idle_bytes += whole_huge_pages_in({start, end}).size();
    if (idle_bytes > kSharedMappingBytes) unmap_idle_pages();
  }

  void trim() {
    const std::scoped_lock lock(mutex_);
    unmap_idle_pages();
  }

 private:
  /// The child of a fork() must not inherit the lock from a thread that it lacks.
  SharedPages() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  /// From start to end. No two touch.
  using Ranges = std::map<std::byte*, std::byte*>;

  Ranges::iterator add_mapping(int64_t least_bytes) {
    unmap_idle_pages();
    // Under ulimit -v, room for later blocks must not take the addresses that the rest of the process needs.
    for (int64_t bytes = kSharedMappingBytes; bytes >= least_bytes; bytes /= 2) {
      if (std::byte* start = map_huge_pages(bytes, kSharedMappingBytes))
        return add_unused({start, start + bytes});
    }
    std::byte* const start = map_huge_pages(least_bytes);
    return start != nullptr ? add_unused({start, start + least_bytes}) : unused_.end();
  }

  Ranges::iterator add_unused(Addresses added) {
    auto range = unused_.emplace(added.start, added.end).first;
    if (range != unused_.begin() && std::prev(range)->second == added.start) join_with_next(--range);
    if (unused_.contains(added.end)) join_with_next(range);
    return range;
  }

  void join_with_next(Ranges::iterator range) {
    range->second = std::next(range)->second;
    unused_.erase(std::next(range));
  }

  void unmap_idle_pages() {
    Ranges kept;
    for (const auto& [start, end] : unused_) {
      const Addresses pages = whole_huge_pages_in({start, end});
      if (pages.size() == 0) kept.emplace(start, end);
      if (pages.size() > 0 && start < pages.start) kept.emplace(start, pages.start);
      if (pages.size() > 0 && pages.end < end) kept.emplace(pages.end, end);
    }
    // Only now that nothing can throw.
    for (const auto& [start, end] : unused_) unmap(whole_huge_pages_in({start, end}));
    unused_ = std::move(kept);
  }

  std::mutex mutex_;
  Ranges unused_;
};

}  // namespace

std::byte* allocate_on_huge_pages(int64_t bytes) {
  if (bytes < kSharedMappingBytes) return SharedPages::instance().take(round_up(bytes, kBlockGranule));
  SharedPages::instance().trim();
  return map_huge_pages(bytes);
}

void free_on_huge_pages(std::byte* block, int64_t bytes) noexcept {
  if (bytes >= kSharedMappingBytes) return unmap({block, block + bytes});
  try {
    SharedPages::instance().give_back({block, block + round_up(bytes, kBlockGranule)});
  } catch (const std::bad_alloc&) {
    return;  // With no memory left for the list, the block stays mapped.
  }
}

int64_t footprint_on_huge_pages(int64_t bytes) {
  const int64_t block = round_up(bytes, kBlockGranule);
  if (bytes >= kSharedMappingBytes) return block;
  const int64_t blocks_in_mapping = kSharedMappingBytes / block;
  return ceil_div(round_up(blocks_in_mapping * block, kHugePageBytes), blocks_in_mapping);
}

}  // namespace mlc
