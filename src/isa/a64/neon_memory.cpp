// NEON's loads, stores and prefetches. It has no masked access: a known part of a vector goes in pieces, and
// one that is known only at run time goes lane by lane.

#include "isa/a64/neon_memory.h"

#include <algorithm>

namespace mlc::isa::neon {

void MemoryEncoder::forget_anchors_of(Register base) {
  for (Anchor& anchor : anchors_) {
    if (anchor.base == base) anchor = {};
  }
}

template <typename Fits>
MemoryEncoder::Reach MemoryEncoder::reach(Register base, int64_t offset, const Fits& fits) {
  if (fits(offset)) return {x(base), offset};
  const int room = kFirstSavedGeneral - first_anchor_;
  for (int index = 0; index < std::min(room, anchor_count_); ++index) {
    const int64_t rest = offset - anchors_[index].offset;
    if (anchors_[index].base == base && fits(rest)) return {x({Bank::General, first_anchor_ + index}), rest};
  }
  // A multiple of 4096 takes one addition, any other offset two.
  const int64_t rest = fits(offset & 0xfff) ? offset & 0xfff : 0;
  X anchor = kScratch;
  if (room > 0) {
    const int index = anchor_count_++ % room;
    anchors_[index] = {base, offset - rest};
    anchor = x({Bank::General, first_anchor_ + index});
  }
  append_addition(words_, anchor, x(base), offset - rest, kScratch);
  return {anchor, rest};
}

MemoryEncoder::Reach MemoryEncoder::reach_single(const Instruction& in, int bytes) {
  return reach(in.operands[0], in.immediate,
               [bytes](int64_t offset) { return fits_unscaled(offset) || fits_scaled(offset, bytes); });
}

MemoryEncoder::Reach MemoryEncoder::reach_pair(const Instruction& in, int bytes) {
  return reach(in.operands[0], in.immediate, [bytes](int64_t offset) { return fits_pair(offset, bytes); });
}

X MemoryEncoder::reach_exactly(Register base, int64_t offset) {
  return reach(base, offset, [](int64_t rest) { return rest == 0; }).base;
}

void MemoryEncoder::encode(const Instruction& in) {
  if (in.opcode == Opcode::Load) return access(in, Direction::Load, in.result);
  if (in.opcode == Opcode::Store) return access(in, Direction::Store, in.operands[2]);
  if (in.opcode == Opcode::LoadPair) {
    const auto [base, offset] = reach_pair(in, kChunkBytes);
    emit(load_vector_pair(v(in.result), v({Bank::Vector, in.result.number + 1}), base, offset));
  } else if (in.opcode == Opcode::LoadBroadcast) {
    const X base = reach_exactly(in.operands[0], in.immediate);
    emit(load_replicated(lanes_of_size(bytes_of(in.format.element)), v(in.result), base));
  } else if (in.opcode == Opcode::Stream) {
    // Only a pair can be stored past the caches.
    emit(extract(v(in.result), v(in.operands[2]), v(in.operands[2]), 8));
    const auto [base, offset] = reach_pair(in, 8);
    emit(transfer_doubles(Pair::Stnp, v(in.operands[2]), v(in.result), base, offset));
  } else if (in.opcode == Opcode::Prefetch) {
    const auto [base, offset] = reach_single(in, 8);
    emit(prefetch(base, offset));
  } else {
    const auto [base, offset] = reach_single(in, 4);
    emit(load_signed_word(kScratch, base, offset));
    emit(prefetch_indexed(x(in.operands[1]), kScratch));
  }
}

void MemoryEncoder::access(const Instruction& in, Direction direction, Register data) {
  if (in.operands[1]) return masked_access(in, direction, v(data));
  const int bytes = in.part > 0 ? in.part * bytes_of(in.format.element) : in.format.bytes();
  const int head = bytes == 12 ? 8 : bytes;
  const auto [base, offset] = reach_single(in, head);
  if (data.bank == Bank::General) {
    if (bytes == 8) return emit(transfer(direction, x(data), base, offset));
    return emit(direction == Direction::Load ? load_signed_word(x(data), base, offset)
                                             : store_word(x(data), base, offset));
  }
  emit(transfer(direction, v(data), head, base, offset));
  if (head < bytes)
    emit(transfer_single_lane(direction, v(data), 2, reach_exactly(in.operands[0], in.immediate + head)));
}

/// Lane by lane, unless all are wanted.
void MemoryEncoder::masked_access(const Instruction& in, Direction direction, V data) {
  const X bits = x(in.operands[1]);
  const int size = bytes_of(in.format.element);
  emit(arithmetic_immediate(Arithmetic::Subs, kZero, bits, (1 << in.format.lanes) - 1, 0));
  const int64_t to_whole = std::ssize(words_);
  emit(0);
  if (direction == Direction::Load) emit(move_zero(data));
  for (int lane = 0; lane < in.format.lanes; ++lane) {
    append_addition(words_, kScratch, lane == 0 ? x(in.operands[0]) : kScratch,
                    lane == 0 ? in.immediate : size, kScratch);
    emit(branch_if_bit_clear(bits, lane, 8));
    emit(size == 8 ? transfer_double_lane(direction, data, lane, kScratch)
                   : transfer_single_lane(direction, data, lane, kScratch));
  }
  const int64_t to_end = std::ssize(words_);
  emit(0);
  words_[to_whole] = branch_if(Condition::Eq, 4 * (std::ssize(words_) - to_whole));
  const auto [base, offset] = reach_single(in, in.format.bytes());
  emit(transfer(direction, data, in.format.bytes(), base, offset));
  words_[to_end] = branch(4 * (std::ssize(words_) - to_end));
  forget_anchors();
}

}  // namespace mlc::isa::neon
