#include "loops/jit/plan/plan.h"

#include <algorithm>
#include <utility>

#include "isa/host.h"
#include "loops/ir/simplify.h"
#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/plan/arrays.h"
#include "loops/jit/plan/contractions.h"
#include "loops/jit/plan/loop_kinds.h"

namespace mlc::jit {
namespace {

using ir::Expr;
using ir::For;
using ir::LoopKind;

/// Outputs that are only assigned, and are too large to be in the cache for whoever reads them next.
std::set<std::string> arrays_to_stream(const ir::Program& program) {
  const int64_t cached_bytes = std::max(host_caches().l3 / 2, 4 * host_caches().l2);
  std::set<std::string> names;
  for (const ir::Array& array : program.arrays) {
    if (element_count(constant_shape(array)) > cached_bytes / ir::bytes_of(array.type))
      names.insert(array.name);
  }
  for (const std::string& name : arrays_read(program.body)) names.erase(name);
  ir::visit(program.body, [&](const ir::Stmt& stmt) {
    const auto* store = stmt.as<ir::Store>();
    if (store != nullptr && store->update != ir::Update::Assign) names.erase(store->array);
  });
  return names;
}

void place_arrays(const ir::Program& program, const std::set<std::string>& per_thread, ProgramPlan& plan) {
  using Home = ProgramPlan::Home;
  const std::set<std::string> streamed = arrays_to_stream(program);
  for (const ir::Array& array : program.arrays) {
    const int64_t elements = element_count(constant_shape(array));
    plan.storages[array.name] = {plan.slot_count++, array.type, elements, streamed.contains(array.name)};
    const Home own = per_thread.contains(array.name) ? Home::EachThread : Home::Workspace;
    plan.arrays.push_back({array.role == ir::Array::Role::Temporary ? own : Home::Argument,
                           elements * ir::bytes_of(array.type)});
  }
}

bool needs_steps(const ir::Stmt& stmt) {
  const For* loop = stmt.as<For>();
  if (loop != nullptr && (loop->kind == LoopKind::Parallel || loop->kind == LoopKind::Contraction))
    return true;
  return body_of(stmt) != nullptr && std::ranges::any_of(*body_of(stmt), needs_steps);
}

/// The operation with these extents, or nothing if it has no work.
std::optional<Operation> with_extents(Operation operation, const Shape& shape) {
  bool has_terms = true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !operation.axes[axis].is_sum()) return std::nullopt;
    has_terms = has_terms && shape[axis] > 0;
    operation.axes[axis].extent = shape[axis];
  }
  if (has_terms) return operation;
  if (operation.touches.first == Touch::None) return std::nullopt;
  std::erase_if(operation.axes, [](const Axis& axis) { return axis.is_sum(); });
  for (Axis& axis : operation.axes) axis.strides[kA] = axis.strides[kB] = 0;
  operation.input_count = 0;
  return operation;
}

class StepPlanner {
 public:
  StepPlanner(ProgramPlan& plan, const std::vector<FoundContraction>& contractions, int threads)
      : plan_(plan), contractions_(contractions), threads_(threads) {}

  /// `context` is a kernel with nothing to do yet.
  Steps steps_of(const ir::Body& body, const LoopKernel& context) {
    Steps steps;
    LoopKernel pending = context;
    const auto call_pending = [&] {
      if (pending.body.empty() && pending.results.empty()) return;
      steps.emplace_back(CallStep{static_cast<int>(plan_.kernels.size())});
      plan_.kernels.push_back(std::exchange(pending, context));
    };
    for (const ir::Stmt& stmt : body) {
      if (!needs_steps(stmt)) {
        pending.body.push_back(stmt);
        continue;
      }
      Step step = step_of(stmt, context, pending);
      call_pending();
      steps.push_back(std::move(step));
    }
    call_pending();
    return steps;
  }

 private:
  /// The kernel before a step works out what the step needs.
  Quantity quantity_of(const Expr& expr, LoopKernel& before) {
    if (expr.as_integer()) return {expr.integer()};
    before.results[plan_.slot_count] = expr;
    return {0, plan_.slot_count++};
  }

  int add_variable(const std::string& name, ir::Interval range, LoopKernel& context) {
    context.ranges[name] = range;
    return context.variables[name] = plan_.slot_count++;
  }

  Step step_of(const ir::Stmt& stmt, LoopKernel context, LoopKernel& before) {
    if (const auto* branch = stmt.as<ir::If>())
      return BranchStep{quantity_of(branch->condition, before), steps_of(branch->body, context)};
    const For& loop = *stmt.as<For>();
    if (loop.kind == LoopKind::Contraction)
      return contraction_step(contractions_[loop.begin.integer()], before);

    const Quantity begin = quantity_of(loop.begin, before);
    const Quantity end = quantity_of(loop.end, before);
    const ir::Interval range = range_of(loop, context.ranges);
    if (loop.kind != LoopKind::Parallel) {
      const int slot = add_variable(loop.variable, range, context);
      return LoopStep{begin, end, slot, steps_of(loop.body, context)};
    }
    const Expr first = Expr::variable(loop.variable + "\nfirst");
    const Expr last = Expr::variable(loop.variable + "\nlast");
    const int slot = add_variable(first.name(), range, context);
    add_variable(last.name(), range, context);
    plan_.threads = std::exchange(threads_, 1);
    ForkStep fork{
        begin, end, slot,
        steps_of({For{loop.variable, first, last + 1, LoopKind::Serial, false, loop.body}}, context)};
    threads_ = plan_.threads;
    return fork;
  }

  ContractionStep contraction_step(const FoundContraction& contraction, LoopKernel& before) {
    ContractionStep step;
    for (const Operand operand : kOperands) {
      const DenseContraction::Origin& origin = contraction.origins[operand];
      if (origin.array.empty()) continue;
      step.arrays[operand] = plan_.storages.at(origin.array).slot;
      step.offsets[operand] =
          quantity_of(origin.offset * element_bytes(contraction.operation.types.sum), before);
    }
    for (const Expr& extent : contraction.extents)
      step.extents.push_back(quantity_of(max(extent, 0), before));
    for (const Shape& shape : contraction.shapes) {
      const std::optional<Operation> operation = with_extents(contraction.operation, shape);
      if (!operation) continue;
      const std::pair wanted(fuse_axes(*operation), threads_);
      auto known = std::ranges::find(plan_.operations, wanted);
      if (known == plan_.operations.end()) known = plan_.operations.insert(known, wanted);
      step.operations.emplace_back(shape, known - plan_.operations.begin());
    }
    return step;
  }

  ProgramPlan& plan_;
  const std::vector<FoundContraction>& contractions_;
  int threads_;
};

}  // namespace

ProgramPlan plan_program(ir::Program program, int threads) {
  ensure(program.symbols.empty(), "a program's symbols are bound before it is compiled");
  program.body = settle_loop_kinds(std::move(program.body), threads);
  const std::set<std::string> per_thread = lift_locals(program);
  // Contractions come before initial values are separated, since they can set their own.
  const std::vector<FoundContraction> contractions = find_contractions(program);
  program = separate_initial_values(std::move(program));
  program.body = simplify(flatten(std::move(program.body), program.arrays), ir::Facts());

  ProgramPlan plan;
  place_arrays(program, per_thread, plan);
  plan.steps = StepPlanner(plan, contractions, threads).steps_of(program.body, {});
  return plan;
}

}  // namespace mlc::jit
