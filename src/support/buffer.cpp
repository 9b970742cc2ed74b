#include "support/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {

Buffer::Buffer(int64_t bytes) : size_(bytes) {
  constexpr int64_t kHugePageBytes = int64_t{2} << 20;
  const int64_t alignment = bytes >= kHugePageBytes / 8 ? kHugePageBytes : kCacheLineBytes;
  const auto padded = static_cast<size_t>(round_up(std::max<int64_t>(bytes, 1), alignment));
  data_.reset(static_cast<std::byte*>(std::aligned_alloc(static_cast<size_t>(alignment), padded)));
  if (!data_) {
    throw Failure(Cause::OutOfMemory, concat("not enough memory: cannot allocate ", bytes, " bytes (",
                                             format_bytes(static_cast<double>(bytes)), ")"));
  }
#ifdef MADV_HUGEPAGE
  // Only a hint: it makes the first touch ten times cheaper and spares the TLB on strided walks.
  if (alignment == kHugePageBytes) madvise(data_.get(), padded, MADV_HUGEPAGE);
#endif
}

void Buffer::Free::operator()(std::byte* data) const { std::free(data); }

}  // namespace mlc
