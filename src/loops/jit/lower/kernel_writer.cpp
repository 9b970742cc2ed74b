#include "loops/jit/lower/kernel_writer.h"

#include <algorithm>

#include "codegen/register_allocator.h"
#include "loops/jit/lower/statement_writer.h"
#include "loops/jit/lower/tiles.h"

namespace mlc::jit {

WrittenKernel write_kernel(const LoopKernel& kernel, const Storages& arrays, Target target,
                           ConstantPool& pool, int64_t spill_offset) {
  CodeBuilder code(facts_of(target), pool);
  const Memory memory(code);
  Surroundings surroundings{code, arrays, {}, kernel.ranges};
  for (const auto& [name, slot] : kernel.variables) surroundings.variables[name] = memory.read_slot(slot);

  StatementWriter(surroundings, target).write(shape_tiles(kernel.body, kernel.ranges, target));
  for (const auto& [slot, result] : kernel.results)
    memory.write_slot(slot, ExpressionWriter(surroundings, {}).integer(result));

  AllocatedCode allocated = allocate_registers(code.finish(), code.facts(), spill_offset);
  if (std::ranges::count(allocated.instructions, Opcode::Stream, &Instruction::opcode) > 0)
    allocated.instructions.push_back({Opcode::Fence});
  const auto encoder = code.facts().make_encoder();
  encoder->add(allocated.instructions);
  return {encoder->finish(), allocated.frame_bytes};
}

}  // namespace mlc::jit
