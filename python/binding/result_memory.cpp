// An allocator as NEP 49 describes them. The line before an array's elements holds the Block that owns both.

#include "binding/result_memory.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "binding/numpy_api.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc::python {
namespace {

/// One survivor keeps a whole huge page resident. So arrays of less than two such pages share them only up to
/// this total, which is enough for the temporaries of a loop.
constexpr int64_t kMostSharingBytes = 32 << 20;
constexpr int64_t kLeastBytesAlone = 4 << 20;
std::atomic<int64_t> sharing_bytes = 0;

struct Block {
  /// Empty if the memory is malloc's.
  Buffer buffer;
  size_t element_bytes = 0;

  int64_t shared_bytes() const { return buffer.size() < kLeastBytesAlone ? buffer.size() : 0; }
};
static_assert(sizeof(Block) <= kCacheLineBytes);

Block* block_of(void* elements) {
  return reinterpret_cast<Block*>(static_cast<std::byte*>(elements) - kCacheLineBytes);
}

void* allocate(void* /*context*/, size_t bytes) noexcept {
  if (bytes > kMaxSize) return nullptr;
  const int64_t total = round_up(static_cast<int64_t>(bytes), kCacheLineBytes) + kCacheLineBytes;
  Block block{.element_bytes = bytes};
  try {
    if (total >= kLeastBytesAlone || sharing_bytes + total <= kMostSharingBytes) block.buffer = Buffer(total);
  } catch (const std::exception&) {
    return nullptr;
  }
  auto* const start = block.buffer.data() != nullptr
                          ? block.buffer.data()
                          : static_cast<std::byte*>(std::aligned_alloc(kCacheLineBytes, total));
  if (start == nullptr) return nullptr;
  sharing_bytes += block.shared_bytes();
  new (start) Block(std::move(block));
  return start + kCacheLineBytes;
}

void* allocate_zeros(void* context, size_t count, size_t size) noexcept {
  void* const elements = allocate(context, count * size);
  return elements != nullptr ? std::memset(elements, 0, count * size) : nullptr;
}

void release(void* /*context*/, void* elements, size_t /*bytes*/) noexcept {
  if (elements == nullptr) return;
  const Block block = std::move(*block_of(elements));
  sharing_bytes -= block.shared_bytes();
  if (block.buffer.data() == nullptr) std::free(block_of(elements));
}

void* reallocate(void* context, void* old, size_t bytes) noexcept {
  void* const elements = allocate(context, bytes);
  if (elements == nullptr || old == nullptr) return elements;
  std::memcpy(elements, old, std::min(bytes, block_of(old)->element_bytes));
  release(context, old, 0);
  return elements;
}

/// Never freed, since arrays refer to it.
PyObject* handler() {
  static PyDataMem_Handler functions = {
      "mlc_einsum", 1, {nullptr, allocate, allocate_zeros, reallocate, release}};
  static PyObject* const capsule = PyCapsule_New(&functions, "mem_handler", nullptr);
  return capsule;
}

}  // namespace

ResultMemory::ResultMemory() : previous_(nanobind::steal(PyDataMem_SetHandler(handler()))) {
  if (!previous_) throw nanobind::python_error();
}

ResultMemory::~ResultMemory() { Py_XDECREF(PyDataMem_SetHandler(previous_.ptr())); }

}  // namespace mlc::python
