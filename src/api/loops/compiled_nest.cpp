#include <mutex>

#include "api/loops/internals.h"
#include "api/loops/signature.h"
#include "api/plan_settings.h"
#include "isa/host.h"
#include "loops/clamp_indices.h"
#include "loops/jit/compiled_program.h"
#include "runtime/workspace_pool.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::loops {

using detail::CompiledState;
using detail::CompileSettings;
using detail::Internals;
using detail::valid;

namespace detail {

/// A nest forgets its code for views when it has met so many layouts.
constexpr size_t kMostLayouts = 64;

/// For one layout of the arguments.
class NestCode {
 public:
  NestCode(const ir::Program& program, const Machine& machine)
      : code_(program, machine), workspaces_(code_.workspace_bytes()) {}

  void run(std::span<void* const> arguments) const {
    workspaces_.lend([&](std::byte* workspace) { code_.run(arguments, workspace); });
  }

 private:
  jit::CompiledProgram code_;
  WorkspacePool workspaces_;
};

class RunnableNest {
 public:
  /// `program` is the nest, ready for row-major arguments.
  RunnableNest(LoopNest nest, Sizes sizes, const ir::Program& program, const Machine& machine)
      : nest_(std::move(nest)),
        sizes_(std::move(sizes)),
        machine_(machine),
        signature_(program),
        row_major_(program, machine) {}

  void run(const std::vector<Argument>& arguments) const {
    if (!host_can_run(machine_.target)) {
      throw Failure(Cause::InvalidOption, concat("this CPU cannot run code for ", name_of(machine_.target)));
    }
    detail::Signature::Call call = signature_.match(arguments);
    if (call.layout.empty()) return row_major_.run(call.pointers);
    signature_.point_at_lowest_elements(call);
    code_for(call.layout)->run(call.pointers);
  }

 private:
  std::shared_ptr<const NestCode> code_for(const detail::Layout& layout) const {
    const std::lock_guard lock(mutex_);
    if (const auto known = for_views_.find(layout); known != for_views_.end()) return known->second;
    auto code =
        std::make_shared<const NestCode>(program_for(layout, valid(nest_), sizes_, machine_), machine_);
    if (for_views_.size() == kMostLayouts) for_views_.clear();
    return for_views_[layout] = std::move(code);
  }

  LoopNest nest_;
  Sizes sizes_;
  Machine machine_;
  detail::Signature signature_;
  NestCode row_major_;
  mutable std::mutex mutex_;
  mutable std::map<detail::Layout, std::shared_ptr<const NestCode>> for_views_;
};

}  // namespace detail

namespace {

mlc::Target instructions_of(Target target) {
  switch (target) {
    case Target::Native:
      return native_target();
    case Target::Neon:
      return mlc::Target::Neon;
    case Target::Avx2:
      return mlc::Target::Avx2;
    case Target::Avx512:
      return mlc::Target::Avx512;
    case Target::Sme:
      return mlc::Target::Sme;
  }
  throw Failure(Cause::InvalidOption, concat(static_cast<int>(target), " is no Target"));
}

}  // namespace

struct detail::CompiledState {
  Error error{ErrorType::InvalidArgument, "the compiled nest is empty"};
  /// Missing if there is an error.
  std::optional<RunnableNest> nest;
};

Machine detail::machine_of(const CompileOptions& options) {
  const auto settings = Internals::settings_of(options);
  const mlc::Target target = instructions_of(settings.target);
  return {target, default_profile(target), settled_thread_count(settings.threads)};
}

CompileOptions& CompileOptions::threads(int count) {
  settings_ =
      std::make_shared<const CompileSettings>(CompileSettings{count, Internals::settings_of(*this).target});
  return *this;
}

CompileOptions& CompileOptions::target(Target instructions) {
  settings_ = std::make_shared<const CompileSettings>(
      CompileSettings{Internals::settings_of(*this).threads, instructions});
  return *this;
}

Error CompiledNest::error() const { return Internals::state_of(*this).error; }

Error CompiledNest::run(const std::vector<Argument>& arguments) const {
  return guarded([&] { valid(*this).nest->run(arguments); });
}

CompiledNest LoopNest::compile(const Sizes& sizes, const CompileOptions& options) const {
  return Internals::make<CompiledNest>([&](CompiledState& compiled) {
    const detail::NestState& nest = valid(*this);
    ir::Program program = detail::scheduled_program(nest, sizes, options);
    if (needs_clamping(nest, sizes)) program = ir::clamp_unproved_indices(std::move(program));
    compiled.nest.emplace(*this, sizes, program, detail::machine_of(options));
  });
}

Error LoopNest::evaluate(const std::vector<Argument>& arguments, const Sizes& sizes) const {
  return guarded([&] {
    const ir::Program program = detail::with_sizes(valid(*this), sizes);
    detail::Signature(program).evaluate(program, arguments);
  });
}

}  // namespace mlc::loops
