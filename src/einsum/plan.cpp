#include "einsum/plan.h"

#include <chrono>

#include "exec/team.h"
#include "support/text.h"

namespace mlc {

class Plan::Execution {
 public:
  Execution(const Plan& plan, std::span<const void* const> inputs, void* output, std::byte* workspace,
            std::span<double> step_seconds)
      : plan_(plan), inputs_(inputs), output_(output), workspace_(workspace), step_seconds_(step_seconds) {}

  void run(const Stage& stage) const {
    for_each_share(stage.threads, [&](int thread) {
      const int64_t end = stage.slice_count * (thread + 1) / stage.threads;
      for (int64_t slice = stage.slice_count * thread / stage.threads; slice < end; ++slice) {
        run_slice(stage, slice, thread);
      }
    });
  }

  /// Most stages are one step on whole tensors, and small jobs feel every instruction.
  void run_whole(const Step& step) const {
    plan_.operations_[step.variants.front()].run(plan_.kernels_, find(step.tensors[kA]),
                                                 find(step.tensors[kB]), find(step.tensors[kC]),
                                                 workspace_ + plan_.scratch_offset_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void run_slice(const Stage& stage, int64_t slice, int thread) const {
    const int64_t term = slice % stage.slices_per_sum;
    const int64_t own_slice = stage.slice_offset + thread * stage.slice_bytes;
    std::byte* scratch = workspace_ + plan_.scratch_offset_ + thread * stage.scratch_bytes_per_thread;
    const bool is_timed = !step_seconds_.empty() && thread == 0;
    for (size_t number = stage.first_step; number < stage.end_step; ++number) {
      const Step& step = plan_.steps_[number];
      const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
      const BlockPlace place = locate(step.slices, slice);
      const auto at = [&](Operand operand) {
        return find(step.tensors[operand], own_slice) + place.offsets[operand];
      };
      const int variant =
          step.variants[variant_number(place.edges, term == 0, term + 1 == stage.slices_per_sum)];
      plan_.operations_[variant].run(plan_.kernels_, at(kA), at(kB), at(kC), scratch);
      if (is_timed) step_seconds_[number] += std::chrono::duration<double>(Clock::now() - start).count();
    }
  }

  std::byte* find(Location location, int64_t own_slice = 0) const {
    switch (location.kind) {
      case Location::Kind::Input:
        // Inputs are only ever read.
        return static_cast<std::byte*>(const_cast<void*>(inputs_[static_cast<size_t>(location.offset)]));
      case Location::Kind::Output:
        return static_cast<std::byte*>(output_);
      case Location::Kind::Workspace:
        return workspace_ + location.offset;
      case Location::Kind::Slice:
        return workspace_ + own_slice + location.offset;
      case Location::Kind::None:
        break;
    }
    return nullptr;
  }

  const Plan& plan_;
  std::span<const void* const> inputs_;
  void* output_;
  std::byte* workspace_;
  std::span<double> step_seconds_;
};

void Plan::run_stages(std::span<const void* const> inputs, void* output, std::byte* workspace,
                      std::span<double> step_seconds) const {
  const Execution execution(*this, inputs, output, workspace, step_seconds);
  for (const Stage& stage : stages_) {
    stage.slices.empty() && step_seconds.empty() ? execution.run_whole(steps_[stage.first_step])
                                                 : execution.run(stage);
  }
}

double Plan::flops() const {
  double total = 0;
  for (const Step& step : steps_) total += step.flops;
  return total;
}

int64_t Plan::most_slices_per_sum() const {
  int64_t most = 1;
  for (const Stage& stage : stages_) most = std::max(most, stage.slices_per_sum);
  return most;
}

std::vector<StepDescription> Plan::describe_steps() const {
  const std::vector<KernelListing> listings = kernels();
  std::vector<StepDescription> descriptions;
  for (const Stage& stage : stages_) {
    const std::string slicing =
        concat("sliced: ", stage.slice_count, " slices of ",
               join(stage.slices, ", ",
                    [&](Slice slice) { return concat(tree_.labels[slice.label].name, " by ", slice.size); }),
               stage.threads > 1 ? concat(", dealt to ", stage.threads, " threads") : "");
    for (size_t number = stage.first_step; number < stage.end_step; ++number) {
      const Step& step = steps_[number];
      std::vector<std::string> details = operations_[step.variants.front()].describe(listings);
      if (!stage.slices.empty()) details.insert(details.begin(), slicing);
      descriptions.push_back({describe_operation(tree_, step.node), step.flops, std::move(details)});
    }
  }
  return descriptions;
}

}  // namespace mlc
