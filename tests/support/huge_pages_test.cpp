#include "support/huge_pages.h"

#include <doctest/doctest.h>

#include <set>
#include <vector>

#include "exec/team.h"
#include "support/buffer.h"
#include "support/random.h"

namespace mlc {

TEST_CASE("buffers share huge pages, and take what their footprint says") {
  constexpr int64_t kHugePage = 2 << 20;
  constexpr int64_t kCount = 200;
  for (const int64_t bytes : {256 << 10, 1'200'000, (2 << 20) + 4, 5'000'000}) {
    CAPTURE(bytes);
    std::vector<Buffer> buffers;
    std::set<uintptr_t> pages;
    while (std::ssize(buffers) < kCount) {
      const auto start = reinterpret_cast<uintptr_t>(buffers.emplace_back(bytes).data());
      for (uintptr_t page = start / kHugePage; page <= (start + bytes - 1) / kHugePage; ++page)
        pages.insert(page);
    }
    CHECK(std::ssize(pages) * kHugePage <= kCount * Buffer::footprint(bytes) + 2 * kHugePage);
    CHECK(Buffer::footprint(bytes) >= bytes);
    CHECK(Buffer::footprint(bytes) <= bytes + bytes / 10);
  }
}

TEST_CASE("buffers that threads make and drop in any order keep their content") {
  constexpr int kThreads = 3;
  constexpr int64_t kStep = 4096;
  std::vector<int> spoiled(kThreads);
  for_each_share(kThreads, [&](int share) {
    Random random(share);
    std::vector<Buffer> buffers(12);
    for (int round = 0; round < 300; ++round) {
      const size_t slot = random.bits() % buffers.size();
      const auto mark = static_cast<std::byte>(share * buffers.size() + slot);
      Buffer& buffer = buffers[slot];
      for (int64_t at = 0; at < buffer.size(); at += kStep)
        spoiled[share] += buffer.data()[at] != mark ? 1 : 0;
      buffer = Buffer((256 << 10) + static_cast<int64_t>(random.bits() % (8 << 20)));
      for (int64_t at = 0; at < buffer.size(); at += kStep) buffer.data()[at] = mark;
    }
  });
  CHECK(spoiled == std::vector<int>(kThreads));
}

}  // namespace mlc
