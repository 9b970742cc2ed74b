#include "isa/executable_memory.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "support/failure.h"

#if defined(__APPLE__) && defined(__aarch64__)
#include <pthread.h>
#endif

namespace mlc {
namespace {

// On Apple silicon, each thread switches its view of MAP_JIT pages between writing and executing.
#if defined(__APPLE__) && defined(__aarch64__)
void* map_writable(size_t bytes) {
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_JIT, -1, 0);
  if (pages != MAP_FAILED) pthread_jit_write_protect_np(0);
  return pages;
}

bool make_executable(void* /*pages*/, size_t /*bytes*/) {
  pthread_jit_write_protect_np(1);
  return true;
}
#else
void* map_writable(size_t bytes) {
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

bool make_executable(void* pages, size_t bytes) { return mprotect(pages, bytes, PROT_READ | PROT_EXEC) == 0; }
#endif

[[noreturn]] void throw_no_memory() {
  throw Failure(Cause::OutOfMemory,
                "cannot get executable memory for the kernels: " + std::generic_category().message(errno));
}

}  // namespace

ExecutableMemory::ExecutableMemory(std::span<const uint8_t> code) {
  if (code.empty()) return;
  void* pages = map_writable(code.size());
  if (pages == MAP_FAILED) throw_no_memory();
  pages_ = {static_cast<uint8_t*>(pages), Unmap{code.size()}};
  std::memcpy(pages, code.data(), code.size());
  if (!make_executable(pages, code.size())) throw_no_memory();
  __builtin___clear_cache(static_cast<char*>(pages), static_cast<char*>(pages) + code.size());
}

void ExecutableMemory::Unmap::operator()(uint8_t* pages) const { munmap(pages, bytes); }

}  // namespace mlc
