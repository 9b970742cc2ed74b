// The encoder for NEON: a function's frame, its jumps, and its work in general registers. Accesses go to
// neon_memory.cpp, and arithmetic on vectors to neon_vector_instructions.cpp.

#include <algorithm>
#include <vector>

#include "isa/a64/neon.h"
#include "isa/a64/neon_memory.h"
#include "support/arithmetic.h"

namespace mlc::isa {
namespace {

using namespace neon;

/// A conditional branch reaches so many words, and none of our instructions takes more than 32.
constexpr int64_t kNearWords = 1 << 18;
constexpr int64_t kMostWordsOfInstruction = 32;

class NeonEncoder {
 public:
  explicit NeonEncoder(std::span<const Instruction> instructions)
      : last_(last_registers(instructions)),
        most_words_(kMostWordsOfInstruction * std::ssize(instructions)),
        memory_(words_, std::max(last_.general, kNeon.arguments.back()) + 1) {}

  MachineCode encode(std::span<const Instruction> instructions, int64_t stack_bytes) {
    const int generals = std::max(0, last_.general + 1 - kFirstSavedGeneral);
    const int64_t pairs = ceil_div(std::max(0, last_.vector + 1 - kFirstSavedVector), 2);
    const int64_t saved_bytes = 16 * pairs + round_up(8 * generals, 16);
    const auto transfer_saved = [&](Direction direction, Pair op) {
      for (int n = 0; n < pairs; ++n) emit(transfer_doubles(op, V{8 + 2 * n}, V{9 + 2 * n}, kSp, 16 * n));
      for (int n = 0; n < generals; ++n) emit(transfer(direction, X{19 + n}, kSp, 16 * pairs + 8 * n));
    };
    const auto move_stack = [&](int64_t bytes) {
      if (bytes != 0) append_addition(words_, kSp, kSp, bytes, kScratch);
    };

    words_.reserve(2 * instructions.size());
    move_stack(-saved_bytes);
    transfer_saved(Direction::Store, Pair::Stp);
    move_stack(-round_up(stack_bytes, 16));
    while (!instructions.empty()) instructions = instructions.subspan(encode_next(instructions));
    move_stack(round_up(stack_bytes, 16));
    transfer_saved(Direction::Load, Pair::Ldp);
    move_stack(saved_bytes);
    emit(ret());

    for (const Jump& jump : jumps_) {
      const int64_t offset = 4 * (labels_[jump.label] - jump.position);
      words_[jump.position] = jump.is_far ? branch(offset) : branch_if(jump.condition, offset);
    }
    return to_bytes(words_);
  }

 private:
  struct Jump {
    int64_t position;
    int64_t label;
    Condition condition;
    bool is_far;
  };

  void emit(Word word) { words_.push_back(word); }
  int64_t here() const { return std::ssize(words_); }

  /// Returns how many instructions it took.
  size_t encode_next(std::span<const Instruction> instructions) {
    const Instruction& in = instructions[0];
    const bool is_countdown = in.result.bank == Bank::General && counts_down(instructions);
    if (is_countdown) {
      emit(arithmetic_immediate(Arithmetic::Subs, x(in.result), x(in.result), -in.immediate, 0));
      jump(true, instructions[1].immediate);
    } else if (in.opcode >= Opcode::Label) {
      control(in);
    } else if (accesses_memory(in.opcode)) {
      memory_.encode(in);
    } else if (in.result.bank == Bank::General && in.operands[0].bank != Bank::Vector) {
      general(in);
    } else {
      encode_vector(words_, in);
    }
    if (in.result.bank == Bank::General) memory_.forget_anchors_of(in.result);
    return is_countdown ? 2 : 1;
  }

  void control(const Instruction& in) {
    if (in.opcode == Opcode::Label || in.opcode == Opcode::LoopLabel) {
      labels_.resize(std::max<size_t>(labels_.size(), in.immediate + 1), -1);
      labels_[in.immediate] = here();
      return memory_.forget_anchors();
    }
    emit(arithmetic_immediate(Arithmetic::Subs, kZero, x(in.operands[0]), 0, 0));
    jump(in.opcode == Opcode::JumpIfPositive, in.immediate);
  }

  void jump(bool if_greater, int64_t label) {
    const bool goes_back = label < std::ssize(labels_) && labels_[label] >= 0;
    const bool is_far = (goes_back ? here() - labels_[label] : most_words_) > kNearWords;
    if (is_far) emit(branch_if(if_greater ? Condition::Le : Condition::Gt, 8));
    jumps_.push_back({here(), label, if_greater ? Condition::Gt : Condition::Le, is_far});
    emit(0);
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

  LastRegisters last_;
  int64_t most_words_;
  std::vector<Word> words_;
  MemoryEncoder memory_;
  std::vector<int64_t> labels_;
  std::vector<Jump> jumps_;
};

}  // namespace

MachineCode encode_neon(std::span<const Instruction> instructions, int64_t stack_bytes) {
  return NeonEncoder(instructions).encode(instructions, stack_bytes);
}

}  // namespace mlc::isa
