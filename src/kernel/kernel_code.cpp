// Unlike a loop nest's, a kernel's instructions need no allocator, which keeps them quick to generate.
// General registers are given out once, as pointers are first used. One of them counts for all loops: an
// inner loop parks the outer one's count on the stack.

#include "kernel/kernel_code.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/arithmetic.h"

namespace mlc {

using isa::Bank;
using isa::Element;
using isa::Instruction;
using isa::Opcode;
using isa::Register;

KernelCode::KernelCode(const TargetFacts& facts, isa::Format format)
    : facts_(facts), format_(format), encoder_(facts.make_encoder()) {
  for (size_t n = 0; n < facts.arguments.size(); ++n) registers_[n] = {Bank::General, facts.arguments[n]};
  registers_[kStackPointer] = isa::kStack;
}

Register KernelCode::register_of(Pointer pointer) {
  for (Register next{Bank::General}; !registers_[pointer]; ++next.number) {
    if (std::ranges::count(registers_, next) == 0) registers_[pointer] = next;
  }
  return registers_[pointer];
}

void KernelCode::emit(Instruction&& instruction, Address at) {
  instruction.operands[0] = register_of(at.base);
  instruction.immediate = at.offset + pending_[at.base];
  emit(instruction);
}

void KernelCode::access(Opcode opcode, Register vec, Address at, int bytes) {
  const int words = bytes / 4;
  const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(words)));
  const bool is_masked = words < lanes && facts_.masks_first_lanes(opcode);
  const Register mask = is_masked ? mask_of(bytes, vec) : Register();
  emit({opcode, {Element::Float32, lanes}, vec, {Register(), mask, vec}, 0, is_masked ? 0 : words}, at);
}

void KernelCode::access_narrow(Opcode opcode, Register vec, Address at, int count, Element stored) {
  const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)));
  const bool is_masked = count < lanes && facts_.access_masks == Bank::Mask;
  const Register mask = is_masked ? mask_of(4 * count, vec) : Register();
  emit({opcode, {Element::Float32, lanes}, vec, {Register(), mask, vec}, 0, count, stored}, at);
}

void KernelCode::stream(Address to, Register vec, int bytes, Register scratch) {
  const bool is_whole = bytes == format_.bytes();
  ensure(is_whole || bytes == sizeof(float), "a streamed store is a whole vector or one float");
  emit({Opcode::Stream,
        is_whole ? format_ : isa::Format{Element::Float32},
        is_whole ? scratch : register_of(kSpare),
        {Register(), {}, vec}},
       to);
}

Register KernelCode::mask_of(int bytes, Register scratch) {
  if (facts_.access_masks == Bank::Vector) {
    std::vector<int32_t> lanes(bytes / 4, -1);
    lanes.resize(std::bit_ceil(lanes.size()));
    load(scratch, constant(std::as_bytes(std::span(lanes))), 4 * static_cast<int>(lanes.size()));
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
  settle_pointers();
  if (is_inner) emit({Opcode::Store, {}, {}, {Register(), {}, counter}}, parked);
  emit({Opcode::Constant, {}, counter, {}, count});
  emit({Opcode::Loop});
  executions_ *= count;
  body();
  executions_ /= count;
  settle_pointers();
  encoder_->add(std::array{Instruction{Opcode::Add, {}, counter, {counter}, -1},
                           Instruction{Opcode::RepeatIfPositive, {}, {}, {counter}}});
  if (is_inner) emit({Opcode::Load, {}, counter}, parked);
}

void KernelCode::aligned(Pointer leader, Pointer follower, int bytes, const std::function<void()>& body) {
  const Register shift = register_of(kSpare);
  const auto move_both = [&](Opcode opcode) {
    for (const Pointer pointer : {leader, follower}) {
      emit({opcode, {}, register_of(pointer), {register_of(pointer), shift}});
    }
  };
  emit({Opcode::Constant, {}, shift, {}, -pending_[leader]});
  emit({Opcode::Subtract, {}, shift, {shift, register_of(leader)}});
  emit({Opcode::And, {}, shift, {shift}, bytes - 1});
  move_both(Opcode::Add);
  body();
  move_both(Opcode::Subtract);
}

void KernelCode::settle_pointers() {
  for (Pointer pointer = 0; pointer < kPointerCount; ++pointer) {
    const int64_t bytes = std::exchange(pending_[pointer], 0);
    if (bytes != 0) emit({Opcode::Add, {}, register_of(pointer), {register_of(pointer)}, bytes});
  }
}

Address KernelCode::reserve(int64_t bytes) {
  return {kStackPointer, std::exchange(stack_bytes_, stack_bytes_ + round_up(bytes, kChunkBytes))};
}

Address KernelCode::constant(std::span<const std::byte> bytes) {
  std::vector<int64_t> words(bytes.size() / sizeof(int64_t));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin());
  if (const auto known = constants_.find(words); known != constants_.end()) return known->second;
  const Address place = constants_[words] = reserve(std::ssize(bytes));
  for (int64_t n = 0; n < std::ssize(words); ++n) {
    const Register word = register_of(kCounter);
    if (n == 0 || words[n] != words[n - 1]) setup_.push_back({Opcode::Constant, {}, word, {}, words[n]});
    setup_.push_back({Opcode::Store, {}, {}, {isa::kStack, {}, word}, place.offset + 8 * n});
  }
  return place;
}

}  // namespace mlc
