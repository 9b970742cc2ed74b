// What the public handles of mlc::loops hold.

#pragma once

#include <MachineLearningCompiler/Loops.h>

#include <optional>

#include "api/errors.h"
#include "isa/target.h"
#include "loops/tensors.h"
#include "op/machine.h"

namespace mlc::loops::detail {

struct ExprState {
  Error error;
  ir::Expr expr;
  ir::Uses uses;
  /// Whether its type comes from C++ numbers alone, and yields to that of another operand.
  bool is_literal = false;
};

struct AxisState {
  Error error;
  ir::Axis axis;
  ir::Uses uses;
};

struct TensorState {
  Error error{ErrorType::InvalidArgument, "the tensor is empty"};
  ir::SharedTensor tensor;
};

struct StmtState {
  Error error;
  ir::Body body;
  ir::Uses uses;
  int64_t count = 0;
  int nesting = 0;
};

struct NestState {
  Error error{ErrorType::InvalidArgument, "the loop nest is empty"};
  ir::Program program;
  /// The program before any step, whose accesses are quicker to check.
  std::shared_ptr<const ir::Program> original;
  /// The blocks that steps have named.
  std::set<std::string> scheduled;
  /// Those that the automatic schedule has fixed, if it has been applied.
  std::optional<Sizes> fixed_sizes;
};

struct CompileSettings {
  int threads = 0;
  Target target = Target::Native;
};

/// An Argument, opened.
struct Memory {
  std::string_view tensor;
  const void* data;
  size_t count;
  ir::Type type;
  bool is_const;
  /// Of a view, which has no count.
  std::optional<Shape> shape;
  Strides strides;
};

constexpr Type to_public(ir::Type type) { return static_cast<Type>(type); }
/// Throws Failure for a number that is no type.
ir::Type to_internal(Type type);

/// The key to the handles. One that is empty, or was moved from, has the default state.
struct Internals {
  template <typename Handle>
  static const auto& state_of(const Handle& handle) {
    return or_default(handle.state_);
  }
  static const AxisState& range_of(const Axis& axis) { return or_default(axis.range_); }
  static const CompileSettings& settings_of(const CompileOptions& options) {
    return or_default(options.settings_);
  }
  static Memory memory_of(const Argument& argument);

  /// A handle on what `fill` makes of a new state, or on the error that it throws.
  template <typename Handle, typename Fill>
  static Handle make(const Fill& fill) {
    Handle handle;
    handle.state_ = make_state<std::remove_const_t<typename decltype(handle.state_)::element_type>>(fill);
    return handle;
  }

  template <typename State, typename Fill>
  static std::shared_ptr<const State> make_state(const Fill& fill) {
    auto state = std::make_shared<State>();
    state->error = guarded([&] { fill(*state); });
    return state;
  }

 private:
  template <typename State>
  static const State& or_default(const std::shared_ptr<const State>& state) {
    static const State kDefault;
    return state ? *state : kDefault;
  }
};

inline void pass_on(const Error& error) {
  if (!error.ok()) throw Refusal(error.type, error.message);
}

/// The state of a handle. Throws its error, if it has one.
template <typename Handle>
const auto& valid(const Handle& handle) {
  pass_on(Internals::state_of(handle).error);
  return Internals::state_of(handle);
}

inline const AxisState& valid_range(const Axis& axis) {
  pass_on(Internals::range_of(axis).error);
  return Internals::range_of(axis);
}

/// Does `work`, and has an error that names no tensor as its place yet name this one.
template <typename Work>
void in_tensor(const std::string& name, const Work& work) {
  const Error error = guarded(work);
  if (error.ok()) return;
  throw Refusal(error.type,
                error.message.starts_with("in '") ? error.message : "in '" + name + "': " + error.message);
}

/// What `print` returns, or else the error that it throws.
template <typename Print>
std::string text_or_error(const Print& print) {
  std::string text;
  const Error error = guarded([&] { text = print(); });
  return error.ok() ? text : "error: " + error.message;
}

StmtState sequence_of(const std::vector<Stmt>& statements);

/// An index, extent or bound as Int64. Adds what it uses to `uses`. Throws if it is no integer.
ir::Expr to_position(const Expr& expr, std::string_view role, ir::Uses& uses);
/// The value in this type, if it has it already or is a literal that can take it.
std::optional<ir::Expr> adapted_to(ir::Type type, const ExprState& value);

/// The program with numbers for its symbols. Throws for sizes that are missing, unknown or contradictory.
ir::Program with_sizes(const NestState& nest, const Sizes& sizes);
/// The same, with the automatic schedule for the blocks that have none, and checked for its bounds.
ir::Program scheduled_program(const NestState& nest, const Sizes& sizes, const CompileOptions& options);
/// Whether it has indices that cannot be proved to fit their axes.
bool needs_clamping(const NestState& nest, const Sizes& sizes);
Machine machine_of(const CompileOptions& options);

}  // namespace mlc::loops::detail
