// Runs programs through the JIT on every target, and compares with the evaluator.

#pragma once

#include <algorithm>

#include "loops/hand_built.h"
#include "loops/ir/validate.h"
#include "loops/jit/compiled_program.h"
#include "targets.h"

namespace mlc::jit::testing {

using namespace ir;
using namespace ir::hand_built;

inline void run_compiled(const Program& program, std::span<void* const> arguments, Target target,
                         int threads = 1) {
  const CompiledProgram compiled(program, {target, host_profile(), threads});
  const GuardedBuffer workspace(compiled.workspace_bytes());
  std::fill_n(workspace.data(), compiled.workspace_bytes(), std::byte{0xff});
  compiled.run(arguments, workspace.data());
}

/// `prepare` may change the arguments before each run.
inline void check_agreement(const Program& program, int threads = 1,
                            const std::function<void(const Arguments&)>& prepare = {}) {
  validate(program);
  const Arguments expected(program);
  if (prepare) prepare(expected);
  evaluate(program, expected.pointers());
  for (const Target target : runnable_targets()) {
    INFO(name_of(target), "\n", to_string(program));
    const Arguments actual(program);
    if (prepare) prepare(actual);
    run_compiled(program, actual.pointers(), target, threads);
    actual.check_agrees_with(expected);
  }
}

inline Stmt loop_from(const Expr& variable, const Expr& begin, const Expr& end, Body body,
                      LoopKind kind = LoopKind::Serial) {
  return For{variable.name(), begin, end, kind, false, std::move(body)};
}
inline Stmt update(const Expr& element, const Expr& value, Update kind = Update::Add) {
  return Store{element.name(), element.operands(), value, kind};
}
inline Expr binary(Op op, const Expr& left, const Expr& right) { return Expr::apply(op, {left, right}); }

inline constexpr std::array kNumberTypes = {Type::Int32, Type::Int64, Type::Float32, Type::Float64};
inline constexpr std::array kRealTypes = {Type::Float32, Type::Float64};
inline constexpr std::array kScalarAndVector = {LoopKind::Serial, LoopKind::Vectorized};
inline constexpr LoopKind kVectorized = LoopKind::Vectorized;

inline const Expr i = var("i");
inline const Expr j = var("j");
inline const Expr k = var("k");

}  // namespace mlc::jit::testing
