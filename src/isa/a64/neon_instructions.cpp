// The encoder for NEON: a function's frame, its jumps, its accesses, and its work in general registers.
// Arithmetic on vectors goes to neon_vector_instructions.cpp. NEON has no masked access: a known part of a
// vector moves in pieces, and one that is known only at run time moves lane by lane.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "isa/a64/anchors.h"
#include "support/arithmetic.h"

namespace mlc::isa {
namespace {

using namespace neon;

/// A conditional branch reaches so many words, and none of our instructions takes more than 32.
constexpr int64_t kNearWords = 1 << 18;
constexpr int64_t kMostWordsOfInstruction = 32;
constexpr size_t kUsualWords = 256;

class NeonEncoder final : public Encoder {
 public:
  NeonEncoder() { words_.reserve(kUsualWords); }

  /// Flat, since the calls would cost as much as the encoding.
  [[gnu::flatten]] void add(std::span<const Instruction> instructions) override {
    while (!instructions.empty()) instructions = instructions.subspan(encode_next(instructions));
  }

  /// The start of the function is written last, when its needs are known.
  MachineCode finish(std::span<const Instruction> setup, int64_t stack_bytes) override {
    anchors_.forget_all();
    const std::vector<Word> body = std::exchange(words_, {});
    add(setup);
    const std::vector<Word> start = std::exchange(words_, {});
    words_.reserve(start.size() + body.size() + kMostWordsOfInstruction);

    const int generals = std::max(0, last_general_ + 1 - kFirstSavedGeneral);
    const int64_t pairs = ceil_div(std::max(0, last_vector_ + 1 - kFirstSavedVector), 2);
    const int64_t saved_bytes = 16 * pairs + round_up(8 * generals, 16);
    const auto transfer_saved = [&](Direction direction, Pair op) {
      for (int n = 0; n < pairs; ++n) emit(transfer_doubles(op, V{8 + 2 * n}, V{9 + 2 * n}, kSp, 16 * n));
      for (int n = 0; n < generals; ++n) emit(transfer(direction, X{19 + n}, kSp, 16 * pairs + 8 * n));
    };
    const auto move_stack = [&](int64_t bytes) {
      if (bytes != 0) append_addition(words_, kSp, kSp, bytes, kScratch);
    };
    move_stack(-saved_bytes);
    transfer_saved(Direction::Store, Pair::Stp);
    move_stack(-round_up(stack_bytes, 16));
    for (const auto* part : {&start, &body}) words_.insert(words_.end(), part->begin(), part->end());
    move_stack(round_up(stack_bytes, 16));
    transfer_saved(Direction::Load, Pair::Ldp);
    move_stack(saved_bytes);
    emit(ret());
    return to_bytes(words_);
  }

 private:
  void emit(Word word) { words_.push_back(word); }
  int64_t here() const { return std::ssize(words_); }

  /// Returns how many instructions it took.
  size_t encode_next(std::span<const Instruction> instructions) {
    const Instruction& in = instructions[0];
    if (counts_down(instructions)) {
      emit(arithmetic_immediate(Arithmetic::Subs, x(in.result), x(in.result), -in.immediate, 0));
      close_loop();
      anchors_.forget(in.result);
      return 2;
    }
    if (in.opcode >= Opcode::Loop) {
      control(instructions);
    } else if (in.opcode <= kLastAccess) {
      access(in);
    } else if (in.result.bank == Bank::General && in.operands[0].bank != Bank::Vector) {
      general(in);
    } else {
      encode_vector(words_, in);
    }
    if (in.result.bank == Bank::Vector) {
      last_vector_ = std::max(last_vector_, in.result.number + (in.opcode == Opcode::LoadPair ? 1 : 0));
    } else if (in.result) {
      last_general_ = std::max(last_general_, in.result.number);
      anchors_.forget(in.result);
    }
    return 1;
  }

  void control(std::span<const Instruction> rest) {
    const Instruction& in = rest.front();
    if (in.operands[0]) emit(arithmetic_immediate(Arithmetic::Subs, kZero, x(in.operands[0]), 0, 0));
    if (in.opcode == Opcode::RepeatIfPositive) return close_loop();
    if (in.opcode == Opcode::IfPositive) {
      const bool is_far = kMostWordsOfInstruction * std::ssize(rest) > kNearWords;
      if (is_far) emit(branch_if(Condition::Gt, 8));
      open_.push_back(here());
      return emit(is_far ? branch(0) : 0);
    }
    anchors_.forget_all();
    if (in.opcode == Opcode::Loop) return open_.push_back(here());
    const int64_t offset = 4 * (here() - open_.back());
    Word& jump = words_[open_.back()];
    jump = jump == branch(0) ? branch(offset) : branch_if(Condition::Le, offset);
    open_.pop_back();
  }

  void close_loop() {
    const bool is_far = here() - open_.back() > kNearWords;
    if (is_far) emit(branch_if(Condition::Le, 8));
    const int64_t offset = 4 * (open_.back() - here());
    emit(is_far ? branch(offset) : branch_if(Condition::Gt, offset));
    open_.pop_back();
  }

  /// A base and an offset that an access of `bytes` can hold, or one to a pair of so many.
  std::pair<X, int64_t> reach(const Instruction& in, int bytes, bool is_pair = false) {
    return anchors_.reach(words_, in.operands[0], in.immediate, [=](int64_t offset) {
      return is_pair ? fits_pair(offset, bytes) : fits_unscaled(offset) || fits_scaled(offset, bytes);
    });
  }

  X reach_exactly(Register base, int64_t offset) {
    return anchors_.reach(words_, base, offset, [](int64_t rest) { return rest == 0; }).first;
  }

  void access(const Instruction& in) {
    if (in.opcode == Opcode::Load) return load_or_store(in, Direction::Load, in.result);
    // Only a pair can be stored past the caches.
    if (in.opcode == Opcode::Store || (in.opcode == Opcode::Stream && in.format.lanes == 1)) {
      return load_or_store(in, Direction::Store, in.operands[2]);
    }
    const V to = v(in.result);
    if (in.opcode == Opcode::LoadWidened) {
      load_or_store(in, Direction::Load, in.result);
      widen(to, in.source);
    } else if (in.opcode == Opcode::StoreNarrowed) {
      narrow(to, v(in.operands[2]), in.source);
      load_or_store(in, Direction::Store, in.result);
    } else if (in.opcode == Opcode::LoadPair) {
      const auto [base, offset] = reach(in, kChunkBytes, true);
      emit(load_vector_pair(to, v({Bank::Vector, in.result.number + 1}), base, offset));
    } else if (in.opcode == Opcode::LoadBroadcast) {
      emit(load_replicated(lanes_of_size(bytes_of(in.format.element)), to,
                           reach_exactly(in.operands[0], in.immediate)));
    } else if (in.opcode == Opcode::Stream) {
      emit(extract(to, v(in.operands[2]), v(in.operands[2]), 8));
      const auto [base, offset] = reach(in, 8, true);
      emit(transfer_doubles(Pair::Stnp, v(in.operands[2]), to, base, offset));
    } else if (in.opcode == Opcode::Prefetch) {
      const auto [base, offset] = reach(in, 8);
      emit(prefetch(base, offset));
    } else {
      const auto [base, offset] = reach(in, 4);
      emit(load_signed_word(kScratch, base, offset));
      emit(prefetch_indexed(x(in.operands[1]), kScratch));
    }
  }

  void widen(V data, Element source) {
    if (is_real(source))
      return emit(resize(source == Element::Float16 ? Resize::Fcvtl32 : Resize::Shll32, data, data));
    emit(resize(source == Element::Int8 ? Resize::Sxtl16 : Resize::Uxtl16, data, data));
    emit(resize(Resize::Sxtl32, data, data));
  }

  void narrow(V to, V from, Element stored) {
    if (is_real(stored))
      return emit(resize(stored == Element::Float16 ? Resize::Fcvtn32 : Resize::Shrn32, to, from));
    emit(resize(Resize::Xtn32, to, from));
    emit(resize(Resize::Xtn16, to, to));
  }

  /// A vector in up to two pieces.
  void load_or_store(const Instruction& in, Direction direction, Register data) {
    if (in.operands[1]) return masked_access(in, direction, v(data));
    const auto bytes = static_cast<int>(std::bit_floor(static_cast<unsigned>(in.accessed_bytes())));
    const auto [base, offset] = reach(in, bytes);
    if (data.bank == Bank::Vector) {
      emit(transfer(direction, v(data), bytes, base, offset));
      const int rest = in.accessed_bytes() - bytes;
      if (rest == 0) return;
      return emit(transfer_lane(direction, rest, v(data), bytes / rest,
                                reach_exactly(in.operands[0], in.immediate + bytes)));
    }
    if (bytes == 8) return emit(transfer(direction, x(data), base, offset));
    emit(direction == Direction::Load ? load_signed_word(x(data), base, offset)
                                      : store_word(x(data), base, offset));
  }

  /// Lane by lane, unless all are wanted.
  void masked_access(const Instruction& in, Direction direction, V data) {
    const X bits = x(in.operands[1]);
    const int size = bytes_of(in.format.element);
    emit(arithmetic_immediate(Arithmetic::Subs, kZero, bits, (1 << in.format.lanes) - 1, 0));
    const int64_t to_whole = here();
    emit(0);
    if (direction == Direction::Load) emit(move_zero(data));
    for (int lane = 0; lane < in.format.lanes; ++lane) {
      append_addition(words_, kScratch, lane == 0 ? x(in.operands[0]) : kScratch,
                      lane == 0 ? in.immediate : size, kScratch);
      emit(branch_if_bit_clear(bits, lane, 8));
      emit(transfer_lane(direction, size, data, lane, kScratch));
    }
    const int64_t to_end = here();
    emit(0);
    words_[to_whole] = branch_if(Condition::Eq, 4 * (here() - to_whole));
    const auto [base, offset] = reach(in, in.format.bytes());
    emit(transfer(direction, data, in.format.bytes(), base, offset));
    words_[to_end] = branch(4 * (here() - to_end));
    anchors_.forget_all();
  }

  X second_operand(const Instruction& in) {
    if (in.operands[1]) return x(in.operands[1]);
    if (in.immediate == 0) return kZero;
    append_constant(words_, kScratch, in.immediate);
    return kScratch;
  }

  void general(const Instruction& in) {
    const X to = x(in.result);
    const X a = x(in.operands[0]);
    const auto compute = [&](ThreeGeneral op) { emit(three_general(op, to, a, second_operand(in))); };
    const auto compare = [&](Condition condition, bool selects) {
      const X b = second_operand(in);
      emit(arithmetic_register(Arithmetic::Subs, kZero, a, b));
      emit(selects ? conditional_select(to, a, b, condition) : conditional_set(to, condition));
    };
    switch (in.opcode) {
      case Opcode::Move:
        return emit(three_general(ThreeGeneral::Orr, to, kZero, a));
      case Opcode::Constant:
        return append_constant(words_, to, in.immediate);
      case Opcode::Add:
        if (!in.operands[1]) return append_addition(words_, to, a, in.immediate, kScratch);
        return emit(arithmetic_register(Arithmetic::Add, to, a, x(in.operands[1])));
      case Opcode::Subtract:
        return emit(arithmetic_register(Arithmetic::Sub, to, a, second_operand(in)));
      case Opcode::Multiply:
        return compute(ThreeGeneral::Mul);
      case Opcode::MultiplyHigh:
        return compute(ThreeGeneral::Umulh);
      case Opcode::Divide:
        return compute(ThreeGeneral::Sdiv);
      case Opcode::And:
        return compute(ThreeGeneral::And);
      case Opcode::Or:
        return compute(ThreeGeneral::Orr);
      case Opcode::Xor:
        return compute(ThreeGeneral::Eor);
      case Opcode::Min:
        return compare(Condition::Lt, true);
      case Opcode::Max:
        return compare(Condition::Gt, true);
      case Opcode::Less:
        return compare(Condition::Lt, false);
      case Opcode::LessOrEqual:
        return compare(Condition::Le, false);
      case Opcode::Equal:
        return compare(Condition::Eq, false);
      case Opcode::ShiftLeft:
        return emit(shift_left(to, a, static_cast<int>(in.immediate)));
      case Opcode::ShiftRight:
        return emit(shift_right_signed(to, a, static_cast<int>(in.immediate)));
      case Opcode::WrapToInt32:
        return emit(extend_signed_word(to, a));
      case Opcode::PowerOfTwo:
        append_constant(words_, kScratch, 1);
        return emit(three_general(ThreeGeneral::Lsl, to, kScratch, a));
      default:
        ensure(false, "general registers have the instruction");
    }
  }

  int last_general_ = 0;
  int last_vector_ = 0;
  std::vector<Word> words_;
  Anchors anchors_;
  /// The start of each open loop, and the jump of each open condition.
  std::vector<int64_t> open_;
};

}  // namespace

std::unique_ptr<Encoder> make_neon_encoder() { return std::make_unique<NeonEncoder>(); }

}  // namespace mlc::isa
