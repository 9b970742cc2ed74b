// Plans are cached twice. Each thread has the few that it used last, which it finds without a lock. Behind
// them lies a larger cache for all threads, so that a new thread need not compile what another has.

#include "runtime/one_shot.h"

#include <array>
#include <bit>
#include <memory>
#include <mutex>

#include "einsum/expression.h"
#include "exec/team.h"
#include "runtime/cache_key.h"
#include "runtime/lru_cache.h"
#include "runtime/per_thread.h"

namespace mlc {
namespace {

using SharedEinsum = std::shared_ptr<const CompiledEinsum>;

struct ThreadCache {
  LruCache<SharedEinsum> plans{16};
  CacheKey key;
};

struct ProcessCache {
  LruCache<SharedEinsum> plans{256};
  std::mutex mutex;
};

/// Never destroyed, since other threads and static destructors may call us while the process exits.
ProcessCache& process_cache() {
  static auto* const cache = new ProcessCache;
  return *cache;
}

std::string_view write_key(const OneShot& call, int threads, CacheKey& key) {
  key.start(threads, call.touches.first, call.touches.last, call.dtype,
            reinterpret_cast<uintptr_t>(call.check_expression), call.inputs.size());
  for (const Factor& factor : {call.touches.alpha, call.touches.beta}) {
    for (const uint64_t bits : std::bit_cast<std::array<uint64_t, 2>>(factor)) key.add(bits);
  }
  const auto add_layout = [&](const OperandView& tensor) {
    key.add_all(tensor.sizes);
    key.add_all(tensor.strides);
  };
  for (const OperandView& input : call.inputs) add_layout(input);
  add_layout(call.output);
  return key.finish(call.expression);
}

SharedEinsum compile_call(const OneShot& call, int threads) {
  const Expression expression = parse_expression(call.expression);
  if (call.check_expression != nullptr) call.check_expression(expression);
  CompileOptions options{.dtype = call.dtype, .threads = threads, .touches = call.touches};
  std::vector<Shape> shapes;
  for (const OperandView& input : call.inputs) {
    shapes.push_back(to_shape(input.sizes));
    options.inputs.push_back({Strides(input.strides.begin(), input.strides.end())});
  }
  options.output_strides.assign(call.output.strides.begin(), call.output.strides.end());
  return std::make_shared<CompiledEinsum>(bind_operands(expression, shapes, to_shape(call.output.sizes)),
                                          std::move(options));
}

SharedEinsum find_or_compile(const OneShot& call, int threads, std::string_view key) {
  ProcessCache& cache = process_cache();
  if (const std::scoped_lock lock(cache.mutex); const SharedEinsum* known = cache.plans.find(key))
    return *known;
  // Unlocked: better that two threads compile the same than that all wait for one.
  SharedEinsum compiled = compile_call(call, threads);
  const std::scoped_lock lock(cache.mutex);
  return cache.plans.insert(key, std::move(compiled));
}

void run_cached(const OneShot& call, ThreadCache& cache) {
  const int threads = default_thread_count();
  const std::string_view key = write_key(call, threads, cache.key);
  const SharedEinsum* known = cache.plans.find(key);
  const CompiledEinsum& einsum =
      known != nullptr ? **known : *cache.plans.insert(key, find_or_compile(call, threads, key));
  execute_on(einsum, call.inputs, call.output);
  // The caller cannot drop a cached plan, so it may not sit on much memory.
  einsum.trim_workspaces();
}

}  // namespace

void run_one_shot(const OneShot& call) {
  if (auto* cache = per_thread<ThreadCache>()) return run_cached(call, *cache);
  ThreadCache for_this_call;
  run_cached(call, for_this_call);
}

}  // namespace mlc
