// The encoder for AVX2 and AVX-512: a function's frame, its jumps, and its work in general registers.
// Instructions on vectors go to avx_vector_instructions.cpp. Xbyak writes the bytes.

#include <algorithm>
#include <list>
#include <utility>

#include "isa/x86/avx.h"
#include "isa/x86/avx_operands.h"
#include "support/failure.h"

namespace mlc::isa {
namespace {

using x86::Emitter;
using x86::general;
using Xbyak::Reg64;

constexpr size_t kLoopAlignment = 32;

bool is_all_general(const Instruction& in) {
  return in.result.bank <= Bank::General &&
         std::ranges::all_of(in.operands, [](Register reg) { return reg.bank <= Bank::General; });
}

bool starts_innermost_loop(std::span<const Instruction> instructions) {
  if (instructions.front().opcode != Opcode::Loop) return false;
  for (const Instruction& in : instructions.subspan(1)) {
    if (in.opcode == Opcode::Loop || in.opcode == Opcode::RepeatIfPositive)
      return in.opcode == Opcode::RepeatIfPositive;
  }
  return false;
}

class AvxEncoder final : public Encoder {
 public:
  explicit AvxEncoder(bool is_evex) : is_evex_(is_evex) {}

  void add(std::span<const Instruction> instructions) override {
    for (; !instructions.empty(); instructions = instructions.subspan(1)) {
      const Instruction& in = instructions.front();
      if (in.result.bank == Bank::General) last_general_ = std::max(last_general_, in.result.number);
      if (counts_down(instructions)) {
        x_.sub(general(in.result), static_cast<uint32_t>(-in.immediate));
        instructions = instructions.subspan(1);
        close_loop();
      } else if (in.opcode >= Opcode::Loop) {
        if (starts_innermost_loop(instructions)) align_from(0);
        control(in);
      } else if (is_all_general(in)) {
        compute(in);
      } else {
        x86::encode_vector(x_, is_evex_, in);
      }
    }
  }

  /// The start of the function is written last, when its needs are known.
  MachineCode finish(std::span<const Instruction> setup, int64_t stack_bytes) override {
    const size_t body_end = x_.getSize();
    add(setup);
    const size_t setup_end = x_.getSize();
    for (int n = x86::kFirstSavedGeneral; n <= last_general_; ++n) x_.push(general({Bank::General, n}));
    if (stack_bytes > 0) x_.sub(x_.rsp, static_cast<uint32_t>(stack_bytes));
    if (has_aligned_loop_) align_from(body_end);
    const size_t prologue_end = x_.getSize();
    if (stack_bytes > 0) x_.add(x_.rsp, static_cast<uint32_t>(stack_bytes));
    for (int n = last_general_; n >= x86::kFirstSavedGeneral; --n) x_.pop(general({Bank::General, n}));
    x_.vzeroupper();
    x_.ret();
    x_.ready();

    MachineCode code;
    code.reserve(x_.getSize());
    const auto append = [&](size_t from, size_t to) {
      code.insert(code.end(), x_.getCode() + from, x_.getCode() + to);
    };
    append(setup_end, prologue_end);
    append(body_end, setup_end);
    append(0, body_end);
    append(prologue_end, x_.getSize());
    return code;
  }

 private:
  void align_from(size_t start) {
    x_.nop((start - x_.getSize()) % kLoopAlignment);
    has_aligned_loop_ = true;
  }

  void control(const Instruction& in) {
    if (in.opcode == Opcode::Loop) return x_.L(open_.emplace_back());
    if (in.opcode == Opcode::EndIf) {
      x_.L(open_.back());
      return open_.pop_back();
    }
    x_.test(general(in.operands[0]), general(in.operands[0]));
    in.opcode == Opcode::IfPositive ? x_.jle(open_.emplace_back(), Emitter::T_NEAR) : close_loop();
  }

  void close_loop() {
    x_.jg(open_.back());
    open_.pop_back();
  }

  Reg64 second_operand(const Instruction& in) {
    if (in.operands[1]) return general(in.operands[1]);
    x_.mov(x_.rax, static_cast<uint64_t>(in.immediate));
    return x_.rax;
  }

  void copy(const Reg64& to, const Reg64& from) {
    if (to != from) x_.mov(to, from);
  }

  /// Puts one operand of a commutative operation in the result, and returns the other.
  Reg64 other_operand(const Instruction& in) {
    if (in.result == in.operands[1]) return general(in.operands[0]);
    copy(general(in.result), general(in.operands[0]));
    return second_operand(in);
  }

  void compute(const Instruction& in) {
    const Reg64 to = general(in.result);
    const Reg64 a = general(in.operands[0]);
    const bool is_short = !in.operands[1] && std::in_range<int32_t>(in.immediate);
    const auto immediate = static_cast<int32_t>(in.immediate);
    switch (in.opcode) {
      case Opcode::Constant:
        return x_.mov(to, static_cast<uint64_t>(in.immediate));
      case Opcode::Move:
        return copy(to, a);
      case Opcode::Load:
      case Opcode::Store:
        return access(in);
      case Opcode::Add:
        if (is_short && to == a) return x_.add(to, static_cast<uint32_t>(immediate));
        return x_.lea(
            to, is_short ? x_.ptr[a + static_cast<size_t>(in.immediate)] : x_.ptr[a + second_operand(in)]);
      case Opcode::Subtract:
        return subtract(to, a, second_operand(in));
      case Opcode::Multiply:
        return is_short ? x_.imul(to, a, immediate) : x_.imul(to, other_operand(in));
      case Opcode::MultiplyHigh:
      case Opcode::Divide:
        return compute_in_rdx(in);
      case Opcode::And:
        if (!is_short) return x_.and_(to, other_operand(in));
        copy(to, a);
        return x_.and_(to, static_cast<uint32_t>(immediate));
      case Opcode::Or:
        return x_.or_(to, other_operand(in));
      case Opcode::Xor:
        return x_.xor_(to, other_operand(in));
      case Opcode::Min:
      case Opcode::Max:
        return choose(in.opcode, to, other_operand(in));
      case Opcode::Less:
      case Opcode::LessOrEqual:
      case Opcode::Equal:
        is_short ? x_.cmp(a, static_cast<uint32_t>(immediate)) : x_.cmp(a, second_operand(in));
        return set_from_flags(in.opcode, to);
      case Opcode::ShiftLeft:
      case Opcode::ShiftRight:
        copy(to, a);
        return in.opcode == Opcode::ShiftLeft ? x_.shl(to, immediate) : x_.sar(to, immediate);
      case Opcode::Prefetch:
        return x_.prefetcht1(x_.ptr[x86::location(x_, in)]);
      case Opcode::PrefetchListed:
        x_.movsxd(x_.rax, x_.dword[x86::location(x_, in)]);
        return x_.prefetcht2(x_.ptr[general(in.operands[1]) + x_.rax * kListedOffsetUnit]);
      case Opcode::Fence:
        return x_.sfence();
      case Opcode::WrapToInt32:
        return x_.movsxd(to, a.cvt32());
      case Opcode::PowerOfTwo:
        x_.xor_(x_.eax, x_.eax);
        x_.bts(x_.eax, a.cvt32());
        return x_.mov(to, x_.rax);
      default:
        ensure(false, "general registers have the instruction");
    }
  }

  void access(const Instruction& in) {
    const Xbyak::Address at = x_.ptr[x86::location(x_, in)];
    const bool is_wide = in.format.bytes() == 8;
    if (in.opcode == Opcode::Load)
      return is_wide ? x_.mov(general(in.result), at)
                     : x_.movsxd(general(in.result), x_.dword[at.getRegExp()]);
    is_wide ? x_.mov(at, general(in.operands[2])) : x_.mov(at, general(in.operands[2]).cvt32());
  }

  void subtract(const Reg64& to, const Reg64& a, const Reg64& b) {
    if (to == b && to != a) {
      x_.neg(to);
      return x_.add(to, a);
    }
    copy(to, a);
    x_.sub(to, b);
  }

  void choose(Opcode opcode, const Reg64& to, const Reg64& other) {
    x_.cmp(to, other);
    opcode == Opcode::Min ? x_.cmovg(to, other) : x_.cmovl(to, other);
  }

  void set_from_flags(Opcode opcode, const Reg64& to) {
    if (opcode == Opcode::Less) x_.setl(x_.al);
    if (opcode == Opcode::LessOrEqual) x_.setle(x_.al);
    if (opcode == Opcode::Equal) x_.sete(x_.al);
    x_.movzx(to.cvt32(), x_.al);
  }

  /// These need RDX, which waits on the stack along with the second operand.
  void compute_in_rdx(const Instruction& in) {
    x_.push(x_.rdx);
    x_.push(second_operand(in));
    x_.mov(x_.rax, general(in.operands[0]));
    if (in.opcode == Opcode::Divide) {
      x_.cqo();
      x_.idiv(x_.qword[x_.rsp]);
    } else {
      x_.mul(x_.qword[x_.rsp]);
      x_.mov(x_.rax, x_.rdx);
    }
    x_.pop(x_.rdx);
    x_.pop(x_.rdx);
    x_.mov(general(in.result), x_.rax);
  }

  Emitter x_;
  bool is_evex_;
  bool has_aligned_loop_ = false;
  int last_general_ = 0;
  /// The start of each open loop, and the end of each open condition.
  std::list<Xbyak::Label> open_;
};

}  // namespace

std::unique_ptr<Encoder> make_avx2_encoder() { return std::make_unique<AvxEncoder>(false); }
std::unique_ptr<Encoder> make_avx512_encoder() { return std::make_unique<AvxEncoder>(true); }

}  // namespace mlc::isa
