// Unlike a loop nest's, a kernel's instructions need no allocator, which keeps them quick to generate.
// General registers are given out once, as pointers are first used. One of them counts for all loops: an
// inner loop parks the outer one's count on the stack.

#include "kernel/kernel_code.h"

#include <algorithm>
#include <bit>

#include "support/arithmetic.h"

namespace mlc {

using isa::Bank;
using isa::Element;
using isa::Instruction;
using isa::Opcode;
using isa::Register;

KernelCode::KernelCode(const TargetFacts& facts, isa::Format format) : facts_(facts), format_(format) {
  constexpr size_t kUsualInstructions = 512;
  body_.reserve(kUsualInstructions);
  for (size_t n = 0; n < facts.arguments.size(); ++n) registers_[n] = {Bank::General, facts.arguments[n]};
  registers_[kStackPointer] = isa::kStack;
}

isa::Format KernelCode::format_of(int element_bytes) const {
  return {element_bytes == 8 ? Element::Float64 : Element::Float32, format_.bytes() / element_bytes};
}

Register KernelCode::register_of(Pointer pointer) {
  for (Register next{Bank::General}; !registers_[pointer]; ++next.number) {
    if (std::ranges::count(registers_, next) == 0) registers_[pointer] = next;
  }
  return registers_[pointer];
}

void KernelCode::emit(Instruction instruction, Address at) {
  instruction.operands[0] = register_of(at.base);
  instruction.immediate = at.offset + pending_[at.base];
  emit(instruction);
}

void KernelCode::load(Register vec, Address from, int bytes) {
  emit(first_bytes(Opcode::Load, vec, bytes), from);
}

void KernelCode::store(Address to, Register vec, int bytes) {
  Instruction store = first_bytes(Opcode::Store, vec, bytes);
  store.operands[2] = vec;
  emit(store, to);
}

Instruction KernelCode::first_bytes(Opcode opcode, Register vec, int bytes) {
  const int words = bytes / 4;
  const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(words)));
  const bool is_masked = words < lanes && facts_.masks_first_lanes(opcode);
  const Register mask = is_masked ? mask_of(bytes, vec) : Register();
  return {opcode, {Element::Float32, lanes}, vec, {Register(), mask}, 0, is_masked ? 0 : words};
}

Register KernelCode::mask_of(int bytes, Register scratch) {
  if (facts_.access_masks == Bank::Vector) {
    if (!mask_table_) {
      mask_table_ = build_constant(-1, -1);
      build_constant(0, 0);
    }
    const int width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(bytes)));
    load(scratch, *mask_table_ + (format_.bytes() - bytes), width);
    return scratch;
  }
  const auto place = static_cast<int>(std::ranges::find(masks_, bytes) - masks_.begin());
  const Register mask{Bank::Mask, kFreeMasks + place};
  if (place == std::ssize(masks_)) {
    ensure(mask.number < facts_.mask_registers, "a kernel's masks fit their registers");
    masks_.push_back(bytes);
    setup_.push_back({Opcode::Constant, {}, register_of(kCounter), {}, (1 << bytes / 4) - 1});
    setup_.push_back({Opcode::Move, {}, mask, {register_of(kCounter)}});
  }
  return mask;
}

void KernelCode::repeat(int64_t count, const std::function<void()>& body) {
  if (count == 0) return;
  if (count == 1) return body();

  const Register counter = register_of(kCounter);
  const bool is_inner = executions_ > 1;
  const Address parked = reserve(is_inner ? sizeof(int64_t) : 0);
  const int label = label_count_++;
  settle_pointers();
  if (is_inner) emit({Opcode::Store, {}, {}, {Register(), {}, counter}}, parked);
  emit({Opcode::Constant, {}, counter, {}, count});
  emit({Opcode::Label, {}, {}, {}, label});
  executions_ *= count;
  body();
  executions_ /= count;
  settle_pointers();
  emit({Opcode::Add, {}, counter, {counter}, -1});
  emit({Opcode::JumpIfPositive, {}, {}, {counter}, label});
  if (is_inner) emit({Opcode::Load, {}, counter}, parked);
}

void KernelCode::settle_pointers() {
  for (Pointer pointer = 0; pointer < kPointerCount; ++pointer) {
    if (pending_[pointer] == 0) continue;
    emit(
        {Opcode::Add, {}, register_of(pointer), {register_of(pointer)}, std::exchange(pending_[pointer], 0)});
  }
}

Address KernelCode::reserve(int64_t bytes) {
  return {kStackPointer, std::exchange(stack_bytes_, stack_bytes_ + round_up(bytes, kChunkBytes))};
}

Address KernelCode::constant(int64_t low, int64_t high) {
  const auto [entry, is_new] = constants_.try_emplace({low, high});
  if (is_new) entry->second = build_constant(low, high);
  return entry->second;
}

Address KernelCode::build_constant(int64_t low, int64_t high) {
  const isa::Format words = format_of(sizeof(int64_t));
  const auto fill = [&](Register vec, int64_t word) {
    if (word == 0) return setup_.push_back({Opcode::Constant, words, vec});
    setup_.push_back({Opcode::Constant, {}, register_of(kCounter), {}, word});
    setup_.push_back({Opcode::Move, {}, vec, {register_of(kCounter)}});
    setup_.push_back({Opcode::Broadcast, words, vec, {vec}});
  };
  const Vecs vecs;
  fill(vecs[0], low);
  if (high != low) {
    fill(vecs[1], high);
    setup_.push_back({Opcode::Interleave, words, vecs[0], {vecs[0], vecs[1]}});
  }
  const Address place = reserve(words.bytes());
  setup_.push_back({Opcode::Store, words, {}, {isa::kStack, {}, vecs[0]}, place.offset});
  return place;
}

MachineCode KernelCode::finish() {
  body_.insert(body_.begin(), setup_.begin(), setup_.end());
  return facts_.encode(body_, stack_bytes_);
}

}  // namespace mlc
