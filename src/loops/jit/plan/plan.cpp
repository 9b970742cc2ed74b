// Generated functions do the work of a loop nest, but only the executor can fork, and only the contraction
// engine can run what it has planned. So parallel loops, contractions, and the loops and branches around them
// become statements of an exec::Program, and whatever lies between two of these becomes one function. That
// function also leaves in slots the bounds, conditions and offsets that the next statement needs.
//
// The workspace holds the shared temporaries, then those of each thread, then the engine's buffers. A
// temporary takes the place of those that are no longer needed.

#include <algorithm>
#include <utility>

#include "exec/builder.h"
#include "loops/ir/simplify.h"
#include "loops/jit/compiled_program.h"
#include "loops/jit/lower/kernel_writer.h"
#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/plan/contractions.h"
#include "loops/jit/plan/passes.h"
#include "loops/schedule/automatic/estimates.h"
#include "op/compile.h"
#include "support/arena.h"
#include "support/text.h"

namespace mlc::jit {
namespace {

using exec::Number;

/// Outputs that are only assigned, and are too large to be in the cache for whoever reads them next.
std::set<std::string> arrays_to_stream(const ir::Program& program, const Caches& caches) {
  const int64_t cached_bytes = std::max(caches.l3 / 2, 4 * caches.l2);
  std::set<std::string> names;
  for (const ir::Array& array : program.arrays) {
    if (element_count(constant_shape(array)) > cached_bytes / ir::bytes_of(array.type))
      names.insert(array.name);
  }
  for (const std::string& name : arrays_read(program.body)) names.erase(name);
  for (const ir::Store* store : statements_in<ir::Store>(program.body)) {
    if (store->update != ir::Update::Assign) names.erase(store->array);
  }
  return names;
}

bool needs_executor(const ir::Stmt& stmt) {
  const For* loop = stmt.as<For>();
  if (loop != nullptr && (loop->kind == LoopKind::Parallel || loop->kind == LoopKind::Contraction))
    return true;
  return body_of(stmt) != nullptr && std::ranges::any_of(*body_of(stmt), needs_executor);
}

/// The first and the last use of each array, as a step, whether it is the last, and its name. The statements
/// of one function are one step, since their code takes arrays to be apart.
std::set<std::tuple<int, bool, std::string>> first_and_last_uses(const ir::Body& body) {
  std::map<std::string, std::pair<int, int>> lives;
  int step = 0;
  for (const ir::Stmt& stmt : body) {
    const int gap = needs_executor(stmt) ? 1 : 0;
    step += gap;
    for (const std::string& name : ir::arrays_touched({stmt}))
      lives.try_emplace(name, step, step).first->second.second = step;
    step += gap;
  }
  std::set<std::tuple<int, bool, std::string>> uses;
  for (const auto& [name, life] : lives) uses.insert({{life.first, false, name}, {life.second, true, name}});
  return uses;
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

class ProgramWriter {
 public:
  ProgramWriter(const std::vector<FoundContraction>& contractions, const Machine& machine, exec::Builder& out)
      : contractions_(contractions), machine_(machine), out_(out) {}

  /// The program's inputs and outputs all become inputs of `out`. Gives the bytes of its workspace.
  int64_t write(const ir::Program& program, const std::set<std::string>& per_thread) {
    for (const For* loop : statements_in<For>(program.body)) {
      if (loop->kind == LoopKind::Parallel) shares_ = machine_.threads;
      if (loop->kind == LoopKind::Contraction) reserve_scratch(contractions_[loop->begin.integer()]);
    }
    place_arrays(program, per_thread);
    write_body(program.body, {});
    return checked_add(scratch_offset_,
                       std::max(scratch_bytes_, checked_multiply(scratch_of_share_, shares_)));
  }

 private:
  /// Before any statement is written, since the buffers of a fork's shares lie apart by the most that one
  /// needs.
  void reserve_scratch(const FoundContraction& contraction) {
    int64_t& most = contraction.is_in_fork ? scratch_of_share_ : scratch_bytes_;
    for (const Shape& shape : contraction.shapes) {
      if (const auto* operation = compiled(contraction, shape))
        most = std::max(most, operation->scratch_bytes());
    }
  }

  /// Null if the shape has no work.
  const LoweredOperation* compiled(const FoundContraction& contraction, const Shape& shape) {
    const std::optional<Operation> operation = with_extents(contraction.operation, shape);
    if (!operation) return nullptr;
    const std::pair key(fuse_axes(*operation), contraction.is_in_fork);
    if (const auto known = operations_.find(key); known != operations_.end()) return &known->second;
    Machine machine = machine_;
    if (contraction.is_in_fork) machine.threads = 1;
    return &operations_.emplace(key, lower(plan_operation(key.first, machine), machine, out_)).first->second;
  }

  void place_arrays(const ir::Program& program, const std::set<std::string>& per_thread) {
    const std::set<std::string> streamed = arrays_to_stream(program, machine_.caches());
    int arguments = 0;
    std::map<std::string, int64_t> offsets;
    for (const ir::Array& array : program.arrays) {
      const int64_t elements = element_count(constant_shape(array));
      const bool is_argument = array.role != ir::Array::Role::Temporary;
      const int slot = is_argument ? out_.input(arguments++).slot() : out_.take_slots(1);
      storages_[array.name] = {slot, array.type, elements, streamed.contains(array.name),
                               machine_.caches().l2 / ir::bytes_of(array.type)};
      if (!is_argument) offsets[array.name] = 0;
    }
    Arena shared;
    Arena own;
    for (const auto& [step, is_last, name] : first_and_last_uses(program.body)) {
      if (!offsets.contains(name)) continue;
      const Storage& storage = storages_.at(name);
      Arena& arena = per_thread.contains(name) ? own : shared;
      if (is_last) {
        arena.give_back(offsets[name]);
        continue;
      }
      offsets[name] = arena.take(storage.elements * ir::bytes_of(storage.type));
      if (&arena == &own) own_arrays_.emplace_back(storage.slot, offsets[name]);
      if (&arena == &shared) out_.assign(storage.slot, out_.read(exec::kWorkspaceSlot) + offsets[name]);
    }
    own_offset_ = shared.size();
    own_bytes_ = own.size();
    scratch_offset_ = checked_add(own_offset_, checked_multiply(own_bytes_, shares_));
    enter_share(0);
  }

  void enter_share(Number share) {
    const Number workspace = out_.read(exec::kWorkspaceSlot);
    for (const auto& [slot, offset] : own_arrays_)
      out_.assign(slot, workspace + own_offset_ + offset + share * own_bytes_);
    scratch_ = workspace + scratch_offset_ + share * scratch_of_share_;
  }

  /// `context` is a function with nothing to do yet.
  void write_body(const ir::Body& body, const LoopKernel& context) {
    LoopKernel pending = context;
    for (const ir::Stmt& stmt : body) {
      if (!needs_executor(stmt)) {
        pending.body.push_back(stmt);
      } else if (const auto* branch = stmt.as<ir::If>()) {
        const Number condition = call(std::exchange(pending, context), {branch->condition}).front();
        out_.choose(equal(condition, 0), {{0, 0}}, [&](int) { write_body(branch->body, context); });
      } else if (const For& loop = *stmt.as<For>(); loop.kind == LoopKind::Contraction) {
        write_contraction(contractions_[loop.begin.integer()], std::exchange(pending, context));
      } else {
        const std::vector<Number> bounds = call(std::exchange(pending, context), {loop.begin, loop.end});
        write_loop(loop, bounds[0], bounds[1], context);
      }
    }
    call(pending, {});
  }

  /// Generates and calls the function, if it has anything to do, and gives the values that `wanted` have
  /// after it.
  std::vector<Number> call(LoopKernel kernel, const std::vector<Expr>& wanted) {
    std::vector<Number> values;
    for (const Expr& expr : wanted) {
      values.push_back(expr.as_integer() ? expr.integer() : out_.read(out_.take_slots(1)));
      if (!expr.as_integer()) kernel.results[values.back().slot()] = expr;
    }
    if (kernel.body.empty() && kernel.results.empty()) return values;
    ConstantPool constants;
    const WrittenKernel written =
        write_kernel(kernel, storages_, machine_.target, constants, out_.free_frame_offset());
    out_.keep_frame(written.frame_bytes);
    const std::string purpose = kernel.body.empty()
                                    ? "bounds and offsets for the next step"
                                    : concat("loops that write ", join(arrays_written(kernel.body), ", "));
    const std::span<const std::byte> bytes = std::as_bytes(std::span(constants.bytes()));
    const Number pool = bytes.empty() ? 0 : out_.assign_table(out_.take_slots(1), out_.add_table(bytes));
    out_.call(out_.add_function(written.code, purpose), {out_.read(exec::kFrameSlot), pool});
    return values;
  }

  void write_loop(const For& loop, Number begin, Number end, LoopKernel context) {
    const ir::Interval range = range_of(loop, context.ranges);
    const auto add_variable = [&](const std::string& name, Number value) {
      context.ranges[name] = range;
      context.variables[name] = out_.variable(value).slot();
      return Expr::variable(name);
    };
    if (loop.kind != LoopKind::Parallel) {
      return out_.loop(begin, end, [&](Number index) {
        add_variable(loop.variable, index);
        write_body(loop.body, context);
      });
    }
    const double cycles = ir::cycles_for(work_of(loop, context.ranges), machine_) / shares_;
    const Number outer_scratch = scratch_;
    out_.fork(
        {.shares = shares_,
         .begin = begin,
         .end = end,
         .length = length_of(cycles / machine_.prices().cycles_per_second)},
        [&](Number share) { enter_share(share); },
        [&](Number first, Number past_last) {
          const Expr from = add_variable(loop.variable + "\nfirst", first);
          const Expr to = add_variable(loop.variable + "\nlast", past_last - 1);
          write_body({For{loop.variable, from, to + 1, LoopKind::Serial, false, loop.body}}, context);
        });
    scratch_ = outer_scratch;
  }

  void write_contraction(const FoundContraction& contraction, LoopKernel before) {
    std::vector<Expr> wanted;
    for (const Operand operand : kOperands) {
      const DenseContraction::Origin& origin = contraction.origins[operand];
      wanted.push_back(origin.array.empty() ? 0 : origin.offset * contraction.operation.types.bytes(operand));
    }
    for (const Expr& extent : contraction.extents) wanted.push_back(max(extent, 0));
    const std::vector<Number> values = call(std::move(before), wanted);
    PerOperand<Number> tensors;
    for (const Operand operand : kOperands) {
      const std::string& array = contraction.origins[operand].array;
      if (!array.empty()) tensors[operand] = out_.read(storages_.at(array).slot) + values[operand];
    }
    const std::vector<Shape> shapes(contraction.shapes.begin(), contraction.shapes.end());
    choose_shape(shapes, std::span(values).subspan(kOperands.size()), [&](const Shape& shape) {
      if (const auto* operation = compiled(contraction, shape)) operation->write(out_, tensors, scratch_);
    });
  }

  /// Branches on one extent after the other. The shapes are sorted, and agree on the axes before `extents`.
  void choose_shape(std::span<const Shape> shapes, std::span<const Number> extents,
                    const std::function<void(const Shape&)>& write) {
    if (shapes.empty()) return;
    if (extents.empty()) return write(shapes.front());
    const auto extent_of = [&](const Shape& shape) { return shape[shape.size() - extents.size()]; };
    std::vector<exec::Switch::Case> cases;
    for (const Shape& shape : shapes) {
      if (cases.empty() || cases.back().key != extent_of(shape))
        cases.push_back({extent_of(shape), static_cast<int>(cases.size())});
    }
    out_.choose(extents.front(), cases, [&](int number) {
      choose_shape(std::ranges::equal_range(shapes, cases[number].key, {}, extent_of), extents.subspan(1),
                   write);
    });
  }

  const std::vector<FoundContraction>& contractions_;
  const Machine& machine_;
  exec::Builder& out_;
  Storages storages_;
  /// By whether they run inside a fork.
  std::map<std::pair<Operation, bool>, LoweredOperation> operations_;
  /// 1 if nothing forks.
  int shares_ = 1;

  /// The slot and the offset of each array that a share has its own of.
  std::vector<std::pair<int, int64_t>> own_arrays_;
  int64_t own_offset_ = 0;
  int64_t own_bytes_ = 0;
  int64_t scratch_offset_ = 0;
  /// What a contraction may need outside any fork, and in one share.
  int64_t scratch_bytes_ = 0;
  int64_t scratch_of_share_ = 0;
  Number scratch_;
};

}  // namespace

CompiledProgram::CompiledProgram(ir::Program program, const Machine& machine) {
  ensure(program.symbols.empty(), "a program's symbols are bound before it is compiled");
  settle_loop_kinds(program.body, machine.threads);
  const std::set<std::string> per_thread = lift_locals(program);
  // Contractions come before initial values are separated, since they can set their own.
  const std::vector<FoundContraction> contractions = find_contractions(program);
  program = separate_initial_values(std::move(program));
  program.body = simplify(flatten(std::move(program.body), program.arrays), ir::Facts());

  exec::Builder out(machine.target);
  workspace_bytes_ = ProgramWriter(contractions, machine, out).write(program, per_thread);
  executable_ = std::make_shared<const exec::Executable>(out.finish());
}

}  // namespace mlc::jit
