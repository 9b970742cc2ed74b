#include "runtime/route.h"

#include <algorithm>
#include <array>

#include "runtime/small_array.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {
namespace {

Shape output_shape(const Tree& tree) { return tree.shape_of(tree.root().labels); }

int64_t temporary_bytes(const Tree& tree, const CompileOptions& options) {
  const int64_t bytes = round_up(
      checked_multiply(element_count(output_shape(tree)), element_bytes(options.dtype)), kCacheLineBytes);
  if (bytes <= options.memory_limit.value_or(bytes)) return bytes;
  throw Failure(Cause::OutOfMemory,
                concat("not enough memory: the output overlaps an input, which takes a temporary of ", bytes,
                       " bytes, and the limit is ", *options.memory_limit, " bytes"));
}

CompileOptions leaving_room(int64_t bytes, CompileOptions options) {
  if (options.memory_limit) *options.memory_limit -= bytes;
  return options;
}

/// The tree that copies a tensor of the output's shape.
Tree copy_of_output(const Tree& tree) {
  const Labels& labels = tree.root().labels;
  return {tree.labels, {{.labels = labels, .input = 0}, {.operands = {0}, .labels = labels}}};
}

Plan plan_einsum(Route::Kind kind, const Tree& tree, CompileOptions options, bool has_alpha,
                 std::vector<PassRecord>* passes, InputPairs& products) {
  if (kind == Route::Kind::ThroughTemporary) {
    options.touches = {};
    options.output_strides.clear();
    // A schedule speaks of the output's own strides.
    options.schedule.clear();
  }
  if (!has_alpha) return compile(tree, options, passes, &products);
  const auto alpha_input = static_cast<int>(options.input_strides.size());
  options.input_strides.emplace_back();
  options.path = path_by_operation(tree, std::move(options.path));
  Plan plan = compile(times_scalar(tree), options, passes, &products);
  std::erase_if(products, [&](const auto& pair) { return pair.second == alpha_input; });
  return plan;
}

Plan plan_scaling(const Tree& tree, CompileOptions options) {
  options.touches = {};
  options.path = {};
  options.schedule.clear();
  options.input_strides = {options.output_strides, {}};
  return compile(times_scalar(copy_of_output(tree)), options);
}

Plan plan_addition(const Tree& tree, CompileOptions options) {
  options.path = {};
  options.schedule.clear();
  options.input_strides.clear();
  return compile(copy_of_output(tree), options);
}

}  // namespace

Route::Route(Kind kind, const Tree& tree, const CompileOptions& options, const Scaling& scaling,
             std::vector<PassRecord>* passes)
    : temporary_bytes_(kind == Kind::Direct ? 0 : temporary_bytes(tree, options)),
      beta_(scaling.beta, options.dtype),
      einsum_(plan_einsum(kind, tree, leaving_room(temporary_bytes_, options), scaling.alpha != 1.0, passes,
                          products_)) {
  if (scaling.alpha != 1.0) alpha_.emplace(scaling.alpha, options.dtype);
  if (scaling.beta != 1.0 && options.touches.first != Touch::Zero)
    scale_output_ = plan_scaling(tree, leaving_room(temporary_bytes_, options));
  if (kind == Kind::ThroughTemporary)
    add_temporary_ = plan_addition(tree, leaving_room(temporary_bytes_, options));

  int64_t bytes = einsum_.workspace_bytes;
  threads_ = einsum_.executable.program().threads;
  for (const std::optional<Plan>* other : {&scale_output_, &add_temporary_}) {
    if (!other->has_value()) continue;
    bytes = std::max(bytes, (*other)->workspace_bytes);
    threads_ = std::max(threads_, (*other)->executable.program().threads);
  }
  workspaces_.emplace(checked_add(temporary_bytes_, bytes));
  is_einsum_alone_ = !alpha_ && !scale_output_ && !add_temporary_;
}

void Route::run_plans(std::span<const void* const> inputs, void* output,
                      std::span<double> step_seconds) const {
  const SmallArray<const void*> with_alpha(alpha_ ? inputs.size() + 1 : 0, [&](size_t input) {
    return input < inputs.size() ? inputs[input] : alpha_->data();
  });
  if (alpha_) inputs = with_alpha.items();
  workspaces_->lend([&](std::byte* temporary) {
    std::byte* const workspace = temporary + temporary_bytes_;
    const auto lead = [&](Team& team) {
      if (add_temporary_) einsum_.executable.run({inputs, temporary, workspace, step_seconds}, team);
      if (scale_output_) {
        scale_output_->executable.run({std::array<const void*, 2>{output, beta_.data()}, output, workspace},
                                      team);
      }
      if (!add_temporary_) return einsum_.executable.run({inputs, output, workspace, step_seconds}, team);
      add_temporary_->executable.run({std::array<const void*, 1>{temporary}, output, workspace}, team);
    };
    Team::run(threads_, lead, einsum_.executable.program().longest);
  });
}

}  // namespace mlc
