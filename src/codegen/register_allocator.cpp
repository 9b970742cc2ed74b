// Two sweeps over straight code, in which a value lives from its first mention to its last, and through every
// loop that uses it from outside. The first spills values until the rest fit; the second gives out registers.

#include "codegen/register_allocator.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

constexpr double kPassesPerLoop = 8;
constexpr std::array kBanks = {Bank::General, Bank::Vector, Bank::Mask};

bool is_virtual(Register reg) { return reg && reg.number >= isa::kArgumentRegisters; }

/// From the instruction that first sets a register to the last that needs it, without holes.
struct Lifetime {
  int first = -1;
  int last = -1;
  int definitions = 0;
  /// Roughly, how often it is read or written.
  double uses = 0;
  int mentions = 0;
};

std::vector<Lifetime> lifetimes_of(const VirtualCode& code) {
  struct OpenLoop {
    int start;
    /// The registers from outside that it uses, which live through all of it.
    std::vector<int> carried;
  };
  std::vector<Lifetime> lifetimes(code.register_count);
  std::vector<OpenLoop> loops;
  double weight = 1;
  for (int position = 0; position < std::ssize(code.instructions); ++position) {
    const Instruction& in = code.instructions[position];
    for (const Register reg : {in.operands[0], in.operands[1], in.operands[2], in.result}) {
      if (!is_virtual(reg)) continue;
      Lifetime& life = lifetimes[reg.number];
      if (life.first < 0) life.first = position;
      life.last = position;
      life.uses += weight;
      ++life.mentions;
      const auto outermost = std::ranges::upper_bound(loops, life.first, {}, &OpenLoop::start);
      if (outermost != loops.end()) outermost->carried.push_back(reg.number);
    }
    if (in.result) ++lifetimes[in.result.number].definitions;
    if (in.opcode == Opcode::Loop) {
      loops.push_back({position});
      weight *= kPassesPerLoop;
    } else if (in.opcode == Opcode::RepeatIfPositive) {
      for (const int number : loops.back().carried) lifetimes[number].last = position;
      loops.pop_back();
      weight /= kPassesPerLoop;
    }
  }
  return lifetimes;
}

int usable_registers(const TargetFacts& facts, Bank bank) {
  return facts.registers(bank) - (bank == Bank::General ? isa::kArgumentRegisters : 0);
}

/// Rewrites code so that no instruction has more live values than there are registers.
class Spiller {
 public:
  Spiller(const VirtualCode& code, const TargetFacts& facts, int64_t spill_offset)
      : code_(code),
        lifetimes_(lifetimes_of(code)),
        reloads_(code.register_count),
        frame_bytes_(spill_offset) {
    for (const Bank bank : kBanks) choose(bank, usable_registers(facts, bank));
  }

  int64_t frame_bytes() const { return frame_bytes_; }

  /// Each use of a spilled value gets a register of its own.
  VirtualCode rewritten() const {
    VirtualCode result{{}, code_.register_count};
    for (const Instruction& original : code_.instructions) {
      if (is_spilled(original.result) && is_refetched(original.result)) continue;
      Instruction in = original;
      for (const Register operand : original.operands) {
        if (!is_spilled(operand) || std::ranges::count(in.operands, operand) == 0) continue;
        Instruction reload = reloads_[operand.number];
        reload.result.number = result.register_count++;
        result.instructions.push_back(reload);
        std::ranges::replace(in.operands, operand, reload.result);
      }
      if (is_spilled(original.result)) in.result.number = result.register_count++;
      result.instructions.push_back(in);
      if (!is_spilled(original.result)) continue;
      const Instruction& slot = reloads_[original.result.number];
      result.instructions.push_back(
          {Opcode::Store, slot.format, {}, {isa::kFrame, {}, in.result}, slot.immediate});
    }
    return result;
  }

 private:
  bool is_spilled(Register reg) const { return is_virtual(reg) && reloads_[reg.number].result; }

  const Instruction& definition_of(Register reg) const {
    return code_.instructions[lifetimes_[reg.number].first];
  }

  bool is_refetched(Register reg) const {
    const Instruction& in = definition_of(reg);
    return lifetimes_[reg.number].definitions == 1 &&
           (in.opcode == Opcode::Constant || (in.opcode == Opcode::Load && !is_virtual(in.operands[0])));
  }

  /// Of two values that are used alike, the longer-lived one frees its register for longer. A constant that
  /// many copies of a computation share makes room in each, and nothing waits for its loads.
  double cost_of_spilling(Register reg) const {
    const Lifetime& life = lifetimes_[reg.number];
    const auto length = static_cast<unsigned>(life.last - life.first + 1);
    const double sharing = reg.bank == Bank::Vector ? std::sqrt(life.mentions) : 1;
    return life.uses * (life.definitions > 1 ? 2 : 1) * (is_refetched(reg) ? 0.5 / sharing : 1) /
           std::bit_width(length);
  }

  void spill(Register reg) {
    if (is_refetched(reg)) {
      reloads_[reg.number] = definition_of(reg);
      return;
    }
    const Format format = reg.bank == Bank::Vector ? definition_of(reg).format : Format();
    const int64_t offset = round_up(frame_bytes_, format.bytes());
    frame_bytes_ = offset + format.bytes();
    reloads_[reg.number] = {Opcode::Load, format, reg, {isa::kFrame}, offset};
  }

  /// One sweep is enough, since spilling a value adds to the pressure nowhere in its lifetime.
  void choose(Bank bank, int registers) {
    std::vector<Register> live;
    const auto make_room = [&](int64_t needed, std::span<const Register> in_use) {
      while (std::ssize(live) + needed > registers) {
        const auto victim = std::ranges::min_element(live, {}, [&](Register reg) {
          return std::ranges::count(in_use, reg) > 0 ? HUGE_VAL : cost_of_spilling(reg);
        });
        spill(*victim);
        live.erase(victim);
      }
    };
    for (int position = 0; position < std::ssize(code_.instructions); ++position) {
      const Instruction& in = code_.instructions[position];
      make_room(std::ranges::count_if(in.operands,
                                      [&](Register reg) { return reg.bank == bank && is_spilled(reg); }),
                in.operands);
      std::erase_if(live, [&](Register reg) { return lifetimes_[reg.number].last <= position; });
      if (in.result.bank != bank || std::ranges::count(live, in.result) > 0) continue;
      make_room(1, {});
      if (!is_spilled(in.result)) live.push_back(in.result);
    }
  }

  const VirtualCode& code_;
  std::vector<Lifetime> lifetimes_;
  /// For each spilled register, the instruction that brings its value back.
  std::vector<Instruction> reloads_;
  int64_t frame_bytes_;
};

/// A linear scan, which always finds a free register once the spiller is done.
class Assigner {
 public:
  Assigner(const VirtualCode& code, const TargetFacts& facts)
      : lifetimes_(lifetimes_of(code)), numbers_(code.register_count, -1) {
    for (const Bank bank : kBanks) busy_until(bank).resize(facts.registers(bank), -1);
    for (int number = 0; number < isa::kArgumentRegisters; ++number) {
      numbers_[number] = number;
      busy_until(Bank::General)[number] = static_cast<int>(code.instructions.size());
    }
  }

  void assign(Instruction& in, int position) {
    for (Register& operand : in.operands) operand.number = numbers_[operand.number];
    if (!in.result) return;
    int& number = numbers_[in.result.number];
    if (number < 0) {
      number = choose(in, position);
      busy_until(in.result.bank)[number] = lifetimes_[in.result.number].last;
    }
    in.result.number = number;
  }

 private:
  std::vector<int>& busy_until(Bank bank) { return busy_until_[static_cast<size_t>(bank)]; }

  /// Takes over from an operand where that saves a move.
  int choose(const Instruction& in, int position) {
    const std::vector<int>& busy = busy_until(in.result.bank);

    for (const int place : {2, 0, 1}) {
      const Register operand = in.operands[place];
      if (operand.bank == in.result.bank && busy[operand.number] <= position) return operand.number;
    }
    auto free = std::ranges::find_if(busy, [&](int until) { return until < position; });
    if (free == busy.end()) free = std::ranges::find(busy, position);
    ensure(free != busy.end(), "spilling leaves a register free");
    return static_cast<int>(free - busy.begin());
  }

  std::vector<Lifetime> lifetimes_;
  std::vector<int> numbers_;
  std::array<std::vector<int>, 4> busy_until_;
};

}  // namespace

AllocatedCode allocate_registers(const VirtualCode& code, const TargetFacts& facts, int64_t spill_offset) {
  const Spiller spiller(code, facts, spill_offset);
  VirtualCode result = spiller.rewritten();
  Assigner assigner(result, facts);
  for (int position = 0; Instruction & in : result.instructions) assigner.assign(in, position++);
  std::erase_if(result.instructions, [](const Instruction& in) {
    return in.opcode == Opcode::Move && in.result == in.operands[0];
  });
  return {std::move(result.instructions), spiller.frame_bytes()};
}

}  // namespace mlc::jit
