// As much of CUDA as emitted source needs, on the CPU. Blocks run one after the other, and so do the threads
// of a block, from barrier to barrier. The last goes first, so that relying on their order gives wrong
// values.

#pragma once

#include <ucontext.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#define __global__
#define __launch_bounds__(threads)
#define __host__
#define __device__
#define __shared__ static

enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration };

struct dim3 {
  dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}

  size_t count() const { return size_t{x} * y * z; }
  dim3 position_of(size_t number) const { return dim3(number % x, number / x % y, number / x / y); }

  unsigned x, y, z;
};

static dim3 gridDim, blockDim, blockIdx, threadIdx;

namespace cuda_on_cpu {

constexpr size_t kStackBytes = 32 << 10;

static cudaError_t last_error = cudaSuccess;
static std::function<void()> kernel;
static ucontext_t scheduler;
static ucontext_t* running_thread;
static size_t finished_threads;

static void prepare_thread(ucontext_t& thread, char* stack) {
  getcontext(&thread);
  thread.uc_stack.ss_sp = stack;
  thread.uc_stack.ss_size = kStackBytes;
  thread.uc_link = &scheduler;
  makecontext(&thread, [] { kernel(), ++finished_threads; }, 0);
}

static void run_block() {
  const size_t count = blockDim.count();
  const std::unique_ptr<char[]> stacks(new char[count * kStackBytes]);
  std::vector<ucontext_t> threads(count);
  for (size_t thread = 0; thread < count; ++thread)
    prepare_thread(threads[thread], &stacks[thread * kStackBytes]);
  for (finished_threads = 0; finished_threads < count;) {
    if (finished_threads != 0) std::abort();  // Some threads wait at a barrier that the others never reach.
    for (size_t thread = count; thread-- > 0;) {
      threadIdx = blockDim.position_of(thread);
      swapcontext(&scheduler, running_thread = &threads[thread]);
    }
  }
}

}  // namespace cuda_on_cpu

template <typename Kernel>
struct Launch {
  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    if (grid.count() == 0 || grid.y > 65535 || grid.z > 65535 || block.count() == 0 || block.count() > 1024 ||
        block.z > 64) {
      cuda_on_cpu::last_error = cudaErrorInvalidConfiguration;
      return;
    }
    gridDim = grid;
    blockDim = block;
    cuda_on_cpu::kernel = [&] { kernel(arguments...); };
    for (size_t number = grid.count(); number-- > 0;) {
      blockIdx = grid.position_of(number);
      cuda_on_cpu::run_block();
    }
  }

  Kernel kernel;
  dim3 grid;
  dim3 block;
};

template <typename Kernel>
Launch(Kernel, dim3, dim3) -> Launch<Kernel>;

inline void __syncthreads() { swapcontext(cuda_on_cpu::running_thread, &cuda_on_cpu::scheduler); }

template <typename T>
cudaError_t cudaMalloc(T** data, size_t bytes) {
  *data = static_cast<T*>(std::memset(std::malloc(bytes + 1), 0xff, bytes));
  return cudaSuccess;
}

template <typename T>
cudaError_t cudaMallocManaged(T** data, size_t bytes) {
  return cudaMalloc(data, bytes);
}

inline void cudaFree(void* data) { std::free(data); }
inline cudaError_t cudaGetLastError() { return cuda_on_cpu::last_error; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return "invalid launch"; }
