#include "isa/a64/neon_instructions.h"

#include <algorithm>
#include <utility>

#include "isa/a64/neon_operands.h"
#include "support/arithmetic.h"

namespace mlc::isa {
namespace {

using namespace neon;

/// A conditional branch reaches 2^18 words, and none of our instructions takes more than 32.
constexpr size_t kMostInstructionsForNearJumps = size_t{1} << 13;

class NeonEncoder {
 public:
  MachineCode encode(std::span<const Instruction> instructions) {
    jumps_far_ = instructions.size() > kMostInstructionsForNearJumps;
    const int generals = std::max(0, last_register(Bank::General, instructions) + 1 - kFirstSavedGeneral);
    const int vectors = std::max(0, last_register(Bank::Vector, instructions) + 1 - kFirstSavedVector);
    const int64_t stack_bytes = round_up(8 * (generals + vectors), 16);
    const auto transfer_saved = [&](Direction direction) {
      for (int n = 0; n < generals; ++n) emit(transfer(direction, X{19 + n}, kSp, 8 * n));
      for (int n = 0; n < vectors; ++n) emit(transfer(direction, V{8 + n}, 8, kSp, 8 * (generals + n)));
    };

    if (stack_bytes > 0) emit(arithmetic_immediate(Arithmetic::Sub, kSp, kSp, stack_bytes, 0));
    transfer_saved(Direction::Store);
    while (!instructions.empty()) instructions = instructions.subspan(encode_next(instructions));
    transfer_saved(Direction::Load);
    if (stack_bytes > 0) emit(arithmetic_immediate(Arithmetic::Add, kSp, kSp, stack_bytes, 0));
    emit(ret());

    for (const Jump& jump : jumps_) {
      const int64_t offset = 4 * (labels_[jump.label] - jump.position);
      words_[jump.position] = jumps_far_ ? branch(offset) : branch_if(jump.condition, offset);
    }
    return to_bytes(words_);
  }

 private:
  struct Jump {
    int64_t position;
    int64_t label;
    Condition condition;
  };

  void emit(Word word) { words_.push_back(word); }
  int64_t here() const { return std::ssize(words_); }

  /// Returns how many instructions it took.
  size_t encode_next(std::span<const Instruction> instructions) {
    const Instruction& in = instructions[0];
    if (counts_down(instructions)) {
      emit(arithmetic_immediate(Arithmetic::Subs, x(in.result), x(in.result), -in.immediate, 0));
      jump(true, instructions[1].immediate);
      return 2;
    }
    if (in.opcode >= Opcode::Label) {
      control(in);
    } else if (in.opcode == Opcode::Load || in.opcode == Opcode::Store) {
      access(in);
    } else if (in.opcode == Opcode::Prefetch) {
      const auto [base, offset] = reach(in, 8);
      emit(prefetch(base, offset));
    } else if (in.result.bank == Bank::General && in.operands[0].bank != Bank::Vector) {
      general(in);
    } else {
      encode_vector(words_, in);
    }
    return 1;
  }

  void control(const Instruction& in) {
    if (in.opcode == Opcode::Label || in.opcode == Opcode::LoopLabel) {
      labels_.resize(std::max<size_t>(labels_.size(), in.immediate + 1));
      labels_[in.immediate] = here();
      return;
    }
    emit(arithmetic_immediate(Arithmetic::Subs, kZero, x(in.operands[0]), 0, 0));
    jump(in.opcode == Opcode::JumpIfPositive, in.immediate);
  }

  void jump(bool if_greater, int64_t label) {
    if (jumps_far_) emit(branch_if(if_greater ? Condition::Le : Condition::Gt, 8));
    jumps_.push_back({here(), label, if_greater ? Condition::Gt : Condition::Le});
    emit(0);
  }

  void add_immediate(X to, X from, int64_t value) {
    for (const int shift : {0, 12}) {
      const int64_t units = value >> shift;
      if (units > -4096 && units < 4096 && value % (1 << shift) == 0) {
        return emit(arithmetic_immediate(units < 0 ? Arithmetic::Sub : Arithmetic::Add, to, from,
                                         std::abs(units), shift));
      }
    }
    append_constant(words_, kScratch, value);
    emit(arithmetic_register(Arithmetic::Add, to, from, kScratch));
  }

  /// A base and an offset that an access of `bytes` can hold.
  std::pair<X, int64_t> reach(const Instruction& in, int bytes) {
    if (fits_scaled(in.immediate, bytes) || fits_unscaled(in.immediate))
      return {x(in.operands[0]), in.immediate};
    const int64_t rest = fits_scaled(in.immediate & 0xfff, bytes) ? in.immediate & 0xfff : 0;
    add_immediate(kScratch, x(in.operands[0]), in.immediate - rest);
    return {kScratch, rest};
  }

  void access(const Instruction& in) {
    const Direction direction = in.opcode == Opcode::Load ? Direction::Load : Direction::Store;
    const Register data = direction == Direction::Load ? in.result : in.operands[2];
    if (in.operands[1]) return masked_access(in, direction, v(data));
    const int bytes = in.format.bytes();
    const auto [base, offset] = reach(in, bytes);
    if (data.bank == Bank::Vector) return emit(transfer(direction, v(data), bytes, base, offset));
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
      add_immediate(kScratch, lane == 0 ? x(in.operands[0]) : kScratch, lane == 0 ? in.immediate : size);
      emit(branch_if_bit_clear(bits, lane, 8));
      emit(size == 8 ? transfer_double_lane(direction, data, lane, kScratch)
                     : transfer_single_lane(direction, data, lane, kScratch));
    }
    const int64_t to_end = here();
    emit(0);
    words_[to_whole] = branch_if(Condition::Eq, 4 * (here() - to_whole));
    const auto [base, offset] = reach(in, in.format.bytes());
    emit(transfer(direction, data, in.format.bytes(), base, offset));
    words_[to_end] = branch(4 * (here() - to_end));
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
        if (!in.operands[1]) return add_immediate(to, a, in.immediate);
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

  std::vector<Word> words_;
  std::vector<int64_t> labels_;
  std::vector<Jump> jumps_;
  bool jumps_far_ = false;
};

}  // namespace

MachineCode encode_neon(std::span<const Instruction> instructions) {
  return NeonEncoder().encode(instructions);
}

}  // namespace mlc::isa
