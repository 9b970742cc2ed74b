// The function is compiled as in a loop nest, but for the few registers that the tile leaves, and is then
// copied for each result with its registers renamed. What does not fit them is spilled, so no tile has to
// shrink. The kernel's stack stands in for the frame and the constant pool.

#include "kernel/inlined_function.h"

#include <algorithm>

#include "codegen/register_allocator.h"

namespace mlc {

void InlinedFunction::apply(isa::Register value, Vecs scratch) {
  constexpr int kLeastScratch = 2;
  const int allowed = 1 + std::max(scratch.count, kLeastScratch);
  if (instructions_.empty() || registers_ > allowed) compile(allowed);

  const int bytes = code_.format().bytes();
  std::vector<isa::Register> names = {value};
  for (int index = 0; index < scratch.count; ++index) names.push_back(scratch[index]);
  const auto first_borrowed = std::ssize(names);
  for (isa::Register other{isa::Bank::Vector}; std::ssize(names) < registers_; ++other.number) {
    if (std::ranges::count(names, other) > 0) continue;
    if (!parked_) parked_ = code_.reserve(kLeastScratch * bytes);
    code_.store(*parked_ + (std::ssize(names) - first_borrowed) * bytes, other, bytes);
    names.push_back(other);
  }
  const auto rename = [&](isa::Register& reg) {
    if (reg.bank == isa::Bank::Vector) reg = names[reg.number];
  };
  for (isa::Instruction in : instructions_) {
    rename(in.result);
    for (isa::Register& operand : in.operands) rename(operand);
    code_.emit(in);
  }
  for (auto place = first_borrowed; parked_ && place < std::ssize(names); ++place) {
    code_.load(names[place], *parked_ + (place - first_borrowed) * bytes, bytes);
  }
}

void InlinedFunction::compile(int registers) {
  using enum isa::Opcode;
  TargetFacts facts = code_.facts();
  facts.vector_registers = registers;
  facts.mask_registers = KernelCode::kFreeMasks;
  jit::ConstantPool pool;
  jit::CodeBuilder builder(facts, pool);
  const jit::VectorMath math(builder, code_.format());
  // The first instruction stands for the argument, and so gets register 0. The last stands for the result.
  const isa::Register argument = math.apply(Move, {});
  builder.store({Store, math.format(), {}, {isa::kFrame, {}, definition_(math, argument)}}, 0);
  const jit::AllocatedCode allocated = allocate_registers(builder.finish(), facts, 0);
  instructions_.assign(allocated.instructions.begin() + 1, allocated.instructions.end() - 1);
  // A multiply-add may have to leave its result where its addend is.
  const isa::Register result = instructions_.back().result;
  if (isa::multiplies_and_adds(instructions_.back().opcode) && facts.overwrites_addend)
    instructions_.push_back({Move, math.format(), result, {result}});
  instructions_.back().result.number = 0;
  registers_ = 0;

  const Address frame = code_.reserve(allocated.frame_bytes);
  const Address constants = code_.constant(std::as_bytes(std::span(pool.bytes())));
  for (isa::Instruction& in : instructions_) {
    registers_ = std::max(registers_, in.result.number + 1);
    if (in.operands[0].bank != isa::Bank::General) continue;
    in.immediate += (in.operands[0] == isa::kPool ? constants : frame).offset;
    in.operands[0] = isa::kStack;
  }
}

}  // namespace mlc
