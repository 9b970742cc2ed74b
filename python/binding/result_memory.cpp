// An allocator as NEP 49 describes them. The line before an array's elements holds the Buffer that owns both.

#include "binding/result_memory.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "binding/numpy_api.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc::python {
namespace {

static_assert(sizeof(Buffer) <= kCacheLineBytes);

Buffer& owner_of(void* elements) {
  return *reinterpret_cast<Buffer*>(static_cast<std::byte*>(elements) - kCacheLineBytes);
}

void* allocate(void* /*context*/, size_t bytes) noexcept {
  if (bytes > kMaxSize) return nullptr;
  try {
    Buffer buffer(static_cast<int64_t>(bytes) + kCacheLineBytes);
    std::byte* const elements = buffer.data() + kCacheLineBytes;
    std::construct_at(&owner_of(elements), std::move(buffer));
    return elements;
  } catch (const std::exception&) {
    return nullptr;
  }
}

void* allocate_zeros(void* context, size_t count, size_t size) noexcept {
  void* const elements = allocate(context, count * size);
  return elements != nullptr ? std::memset(elements, 0, count * size) : nullptr;
}

void release(void* /*context*/, void* elements, size_t /*bytes*/) noexcept {
  if (elements != nullptr) Buffer{std::move(owner_of(elements))};
}

void* reallocate(void* context, void* old, size_t bytes) noexcept {
  void* const elements = allocate(context, bytes);
  if (elements == nullptr || old == nullptr) return elements;
  std::memcpy(elements, old, std::min<size_t>(bytes, owner_of(old).size() - kCacheLineBytes));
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
