// The sanitizers have their own operator new.
#ifndef MLC_TESTS_RUN_SLOWLY

#include <doctest/doctest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "einsum/bind.h"
#include "einsum/compile.h"
#include "guarded_buffer.h"

namespace {
std::atomic<int64_t> allocations = 0;
}  // namespace

// Not inlined, or g++ takes the free for a mismatch with new.
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace mlc {

TEST_CASE("executing a plan allocates nothing, with threads, buffers and slices") {
  const Tree tree = bind_shapes(parse_expression("[[a,k],[b,k]->[a,b]],[c,b]->[c,a]"),
                                {{300, 300}, {300, 300}, {300, 300}}, false);
  const GuardedBuffer input(int64_t{4} * 300 * 300);
  const GuardedBuffer output(int64_t{4} * 300 * 300);
  const std::array<const void*, 3> inputs = {input.data(), input.data(), input.data()};
  for (const int64_t limit : {200'000, 100'000'000}) {
    const int64_t before_compiling = allocations;
    const Plan plan = compile(tree, {.threads = 3, .memory_limit = limit});
    const GuardedBuffer workspace(plan.workspace_bytes);
    const int64_t before = allocations;
    plan.executable.run({inputs, output.data(), workspace.data()});
    CHECK(allocations == before);
    CHECK(before > before_compiling);
  }
}

}  // namespace mlc

#endif
