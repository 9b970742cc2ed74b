#include "loops/jit/compiled_program.h"

#include "loops/jit/plan/plan.h"

namespace mlc::jit {

CompiledProgram::CompiledProgram(const ir::Program& program, const Machine& machine) {
  exec::Builder out(machine.target);
  workspace_bytes_ = write_program(program, machine, out);
  executable_ = std::make_shared<const exec::Executable>(out.finish());
}

}  // namespace mlc::jit
