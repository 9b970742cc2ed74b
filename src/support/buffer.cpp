#include "support/buffer.h"

#include <algorithm>
#include <cstdlib>

#include "support/arithmetic.h"
#include "support/huge_pages.h"
#include "support/text.h"

namespace mlc {
namespace {

/// The TLB covers a smaller buffer even with small pages.
bool wants_huge_pages(int64_t bytes) { return bytes >= int64_t{256} << 10; }

}  // namespace

Buffer::Buffer(int64_t bytes) : data_(nullptr, Free{bytes}) {
  data_.reset(wants_huge_pages(bytes)
                  ? allocate_on_huge_pages(bytes)
                  : static_cast<std::byte*>(std::aligned_alloc(kCacheLineBytes, footprint(bytes))));
  if (!data_) {
    throw Failure(Cause::OutOfMemory, concat("not enough memory: cannot allocate ", bytes, " bytes (",
                                             format_bytes(static_cast<double>(bytes)), ")"));
  }
}

int64_t Buffer::footprint(int64_t bytes) {
  if (wants_huge_pages(bytes)) return footprint_on_huge_pages(bytes);
  return round_up(std::max<int64_t>(bytes, 1), kCacheLineBytes);
}

void Buffer::Free::operator()(std::byte* data) const {
  if (wants_huge_pages(bytes)) return free_on_huge_pages(data, bytes);
  std::free(data);
}

}  // namespace mlc
