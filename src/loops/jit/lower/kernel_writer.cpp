#include "loops/jit/lower/kernel_writer.h"

#include "loops/jit/code/register_allocator.h"
#include "loops/jit/lower/statement_writer.h"
#include "loops/jit/lower/tiles.h"

namespace mlc::jit {

WrittenKernel write_kernel(const LoopKernel& kernel, const Storages& arrays, Target target,
                           ConstantPool& pool, int64_t spill_offset) {
  CodeBuilder code(target, pool);
  const Memory memory(code);
  Surroundings surroundings{code, arrays, {}, kernel.ranges};
  for (const auto& [name, slot] : kernel.variables) surroundings.variables[name] = memory.read_slot(slot);

  StatementWriter(surroundings, target).write(shape_tiles(kernel.body, kernel.ranges, target));
  for (const auto& [slot, result] : kernel.results)
    memory.write_slot(slot, ExpressionWriter(surroundings, {}).integer(result));

  const AllocatedCode allocated = allocate_registers(code.finish(), code.instruction_set(), spill_offset);
  return {isa::encode(target, allocated.instructions), allocated.frame_bytes};
}

}  // namespace mlc::jit
