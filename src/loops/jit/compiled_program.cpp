#include "loops/jit/compiled_program.h"

#include <algorithm>
#include <atomic>
#include <new>

#include "exec/team.h"
#include "isa/executable_memory.h"
#include "loops/jit/plan/plan.h"
#include "op/compiled_operation.h"
#include "support/arithmetic.h"
#include "support/buffer.h"
#include "support/text.h"

namespace mlc::jit {
namespace {

/// A thread's share of a parallel loop is cut into so many chunks, which idle threads may take from it.
constexpr int64_t kChunksPerThread = 32;

/// Appends a piece to a layout, on a cache line, and returns its offset.
int64_t reserve(int64_t& size, int64_t bytes) {
  const int64_t offset = size;
  size = checked_add(size, round_up(bytes, kCacheLineBytes));
  return offset;
}

std::string purpose_of(const LoopKernel& kernel) {
  if (kernel.body.empty()) return "bounds and offsets for the next step";
  return concat("loops that write ", join(arrays_written(kernel.body), ", "));
}

}  // namespace

/// The workspace starts with an area for each thread: its frame, the operations' scratch, and its own arrays.
/// The shared arrays follow.
struct CompiledProgram::Parts {
  struct alignas(kCacheLineBytes) NextChunk {
    std::atomic<int64_t> first;
  };

  struct Function {
    size_t offset;
    size_t bytes;
    std::string purpose;
  };

  Parts(ProgramPlan plan, Target target)
      : steps(std::move(plan.steps)),
        arrays(plan.arrays),
        slot_count(plan.slot_count),
        threads(plan.threads),
        engine_kernels(target) {
    reserve(thread_bytes, write_functions(plan, target));
    int64_t scratch_bytes = 0;
    for (const auto& [operation, its_threads] : plan.operations) {
      const CompiledOperation& compiled =
          operations.emplace_back(operation, Machine{target, host_caches(), its_threads}, engine_kernels);
      scratch_bytes = std::max(scratch_bytes, compiled.scratch_bytes());
    }
    engine_kernels.seal();
    scratch_offset = reserve(thread_bytes, scratch_bytes);

    array_offsets.resize(arrays.size());
    place(ProgramPlan::Home::EachThread, thread_bytes);
    workspace_bytes = checked_multiply(thread_bytes, threads);
    chunks_offset = reserve(workspace_bytes, threads * int64_t{sizeof(NextChunk)});
    place(ProgramPlan::Home::Workspace, workspace_bytes);
  }

  /// Returns the size of the largest frame.
  int64_t write_functions(const ProgramPlan& plan, Target target) {
    ConstantPool constants;
    MachineCode all;
    const int64_t spill_offset = slot_count * kSlotBytes;
    int64_t frame_bytes = spill_offset;
    for (const LoopKernel& kernel : plan.kernels) {
      const WrittenKernel written = write_kernel(kernel, plan.storages, target, constants, spill_offset);
      all.resize(static_cast<size_t>(round_up(std::ssize(all), kCacheLineBytes)));
      functions.push_back({all.size(), written.code.size(), purpose_of(kernel)});
      all.insert(all.end(), written.code.begin(), written.code.end());
      frame_bytes = std::max(frame_bytes, written.frame_bytes);
    }
    code = ExecutableMemory(all);
    pool = Buffer(std::ssize(constants.bytes()));
    std::ranges::copy(std::as_bytes(std::span(constants.bytes())), pool.data());
    return frame_bytes;
  }

  void place(ProgramPlan::Home home, int64_t& size) {
    for (size_t slot = 0; slot < arrays.size(); ++slot) {
      if (arrays[slot].home == home) array_offsets[slot] = reserve(size, arrays[slot].bytes);
    }
  }

  int64_t* frame_of(int thread, std::byte* workspace) const {
    return reinterpret_cast<int64_t*>(workspace + thread * thread_bytes);
  }

  void set_addresses(int thread, std::span<void* const> arguments, std::byte* workspace) const {
    int64_t* frame = frame_of(thread, workspace);
    for (size_t slot = 0, argument = 0; slot < arrays.size(); ++slot) {
      const ProgramPlan::Home home = arrays[slot].home;
      const int64_t offset =
          array_offsets[slot] + (home == ProgramPlan::Home::EachThread ? thread * thread_bytes : 0);
      frame[slot] = reinterpret_cast<int64_t>(home == ProgramPlan::Home::Argument ? arguments[argument++]
                                                                                  : workspace + offset);
    }
  }

  void run(const Steps& body, int64_t* frame) const {
    for (const Step& step : body)
      std::visit([&](const auto& kind) { run(kind, frame); }, static_cast<const Step::variant&>(step));
  }

  void run(const CallStep& call, int64_t* frame) const {
    code.function_at<LoopFunction>(functions[call.kernel].offset)(frame, pool.data());
  }

  void run(const BranchStep& branch, int64_t* frame) const {
    if (branch.condition.value_in(frame) != 0) run(branch.body, frame);
  }

  void run(const LoopStep& loop, int64_t* frame) const {
    const int64_t end = loop.end.value_in(frame);
    for (frame[loop.slot] = loop.begin.value_in(frame); frame[loop.slot] < end; ++frame[loop.slot])
      run(loop.body, frame);
  }

  /// Each thread starts on a range of its own, which its cache may still hold from an earlier run.
  void run(const ForkStep& fork, int64_t* frame) const {
    const int64_t begin = fork.begin.value_in(frame);
    const int64_t end = fork.end.value_in(frame);
    if (end <= begin) return;
    const int64_t count = end - begin;
    const auto team = static_cast<int>(std::min<int64_t>(threads, count));
    const auto start_of = [&](int thread) {
      return begin + count / team * thread + std::min<int64_t>(count % team, thread);
    };
    const int64_t chunk = ceil_div(count, team * kChunksPerThread);

    auto* workspace = reinterpret_cast<std::byte*>(frame);
    auto* next = reinterpret_cast<NextChunk*>(workspace + chunks_offset);
    for (int thread = 0; thread < team; ++thread) {
      new (&next[thread]) NextChunk{start_of(thread)};
      if (thread > 0)
        std::copy(frame + arrays.size(), frame + fork.slot, frame_of(thread, workspace) + arrays.size());
    }
    for_each_share(team, [&](int thread) {
      int64_t* own = frame_of(thread, workspace);
      for (int turn = 0; turn < team; ++turn) {
        const int owner = (thread + turn) % team;
        const int64_t limit = start_of(owner + 1);
        const auto take = [&] { return next[owner].first.fetch_add(chunk, std::memory_order_relaxed); };
        for (int64_t first = take(); first < limit; first = take()) {
          own[fork.slot] = first;
          own[fork.slot + 1] = std::min(first + chunk, limit) - 1;
          run(fork.body, own);
        }
      }
    });
  }

  void run(const ContractionStep& step, int64_t* frame) const {
    const auto address = [&](Operand operand) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): generated code keeps addresses among integers.
      return reinterpret_cast<void*>(frame[step.arrays[operand]] + step.offsets[operand].value_in(frame));
    };
    const auto value_of = [&](const Quantity& extent) { return extent.value_in(frame); };
    for (const auto& [shape, number] : step.operations) {
      if (!std::ranges::equal(shape, step.extents, {}, {}, value_of)) continue;
      return operations[number].run(engine_kernels, address(kA), address(kB), address(kC),
                                    reinterpret_cast<std::byte*>(frame) + scratch_offset);
    }
  }

  Steps steps;
  std::vector<ProgramPlan::ArrayPlace> arrays;
  int slot_count;
  int threads;

  std::vector<Function> functions;
  ExecutableMemory code;
  Buffer pool;
  KernelSet engine_kernels;
  std::vector<CompiledOperation> operations;

  std::vector<int64_t> array_offsets;
  int64_t thread_bytes = 0;
  int64_t scratch_offset = 0;
  int64_t chunks_offset = 0;
  int64_t workspace_bytes = 0;
};

CompiledProgram::CompiledProgram(const ir::Program& program, Target target, int threads)
    : parts_(std::make_shared<const Parts>(plan_program(program, threads), target)) {}

int64_t CompiledProgram::workspace_bytes() const { return parts_->workspace_bytes; }

void CompiledProgram::run(std::span<void* const> arguments, std::byte* workspace) const {
  for (int thread = 0; thread < parts_->threads; ++thread)
    parts_->set_addresses(thread, arguments, workspace);
  parts_->run(parts_->steps, parts_->frame_of(0, workspace));
}

std::vector<KernelListing> CompiledProgram::listings() const {
  std::vector<KernelListing> listings = parts_->engine_kernels.listings();
  for (const Parts::Function& function : parts_->functions) {
    listings.push_back({concat("k", listings.size(), "_loops"),
                        function.purpose,
                        {parts_->code.data() + function.offset, function.bytes}});
  }
  return listings;
}

}  // namespace mlc::jit
