#include "program/random_input.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "job/memory.h"
#include "stur/brute_force/search.h"
#include "support/buffer.h"
#include "support/random.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

/// Addresses whose pages come into being as they are written.
std::shared_ptr<void> reserve_addresses(int64_t bytes) {
  void* start =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    throw Failure(Cause::OutOfMemory, concat("not enough memory: cannot reserve ", bytes, " bytes (",
                                             format_bytes(static_cast<double>(bytes)), ") for an input"));
  }
#ifdef MADV_NOHUGEPAGE
  madvise(start, bytes, MADV_NOHUGEPAGE);
#endif
  return {start, [bytes](void* addresses) { munmap(addresses, bytes); }};
}

}  // namespace

template <typename Visit>
bool RandomInput::for_each_unique_run(const Visit& visit) const {
  namespace search = stur::brute_force;
  const Shape shape = request_->shape_of(*tensor_);
  const Strides strides = row_major_strides(shape);
  search::Work work{.limit = 1e9};
  std::vector<int64_t> point;
  bool goes_on = true;
  for (search::Search& boxes :
       search::searches_of_unique(request_->program, *tensor_, request_->options.sizes)) {
    for (boxes.start_in({}); goes_on && boxes.next(work);) {
      std::vector<search::Interval> starts(boxes.box().begin(), boxes.box().begin() + std::ssize(shape));
      const int64_t count = starts.back().size();
      starts.back().high = starts.back().low;
      work.charge(search::volume_of(starts));
      search::for_each_point(starts, point, [&] {
        goes_on = goes_on &&
                  visit(std::inner_product(point.begin(), point.end(), strides.begin(), int64_t{0}), count);
      });
    }
  }
  return goes_on;
}

RandomInput::RandomInput(const Request& request, const stur::Tensor& tensor)
    : request_(&request), tensor_(&tensor), sparse_bytes_(count_sparse_bytes()) {}

std::optional<int64_t> RandomInput::count_sparse_bytes() const {
  // Up to here, huge pages are worth the memory.
  constexpr int64_t kLargestFilledBytes = int64_t{2} << 30;
  const int64_t dense_bytes = request_->bytes_of(*tensor_);
  if (!tensor_->unique || tensor_->packing || dense_bytes <= kLargestFilledBytes) return std::nullopt;
  // A run may straddle a page, and need one for the page table.
  const int64_t overhead = 2 * sysconf(_SC_PAGESIZE);
  const int64_t most = std::min(dense_bytes / 2, memory_room(request_->options.machine.threads).bytes);
  int64_t bytes = 0;
  const auto count_run = [&](int64_t /*offset*/, int64_t count) {
    bytes += count * element_bytes(request_->dtype) + overhead;
    return bytes < most;
  };
  try {
    return for_each_unique_run(count_run) ? std::optional(bytes) : std::nullopt;
  } catch (const stur::brute_force::Work::LimitReached&) {
    return std::nullopt;
  } catch (const Failure&) {
    return std::nullopt;
  }
}

Array RandomInput::allocate() const {
  const int64_t dense_bytes = request_->bytes_of(*tensor_);
  if (sparse_bytes_) {
    const std::shared_ptr<void> pages = reserve_addresses(dense_bytes);
    return {pages.get(), pages};
  }
  const auto buffer = std::make_shared<Buffer>(dense_bytes);
  return {buffer->data(), buffer};
}

void RandomInput::fill(void* data, uint64_t seed, Spread spread) const {
  const DType dtype = request_->dtype;
  Random seeds(seed_of_input(seed, tensor_ - request_->program.tensors.data()));
  const auto fill_run = [&](int64_t offset, int64_t count) {
    fill_uniform(static_cast<std::byte*>(data) + offset * element_bytes(dtype), count, dtype, seeds.bits(),
                 spread);
    return true;
  };
  if (sparse_bytes_) {
    for_each_unique_run(fill_run);
  } else {
    fill_run(0, element_count(request_->shape_of(*tensor_)));
  }
}

}  // namespace mlc::cli
