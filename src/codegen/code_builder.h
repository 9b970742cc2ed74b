#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "codegen/constant_pool.h"
#include "isa/target_facts.h"

namespace mlc::jit {

using isa::Bank;
using isa::Element;
using isa::Format;
using isa::Instruction;
using isa::Opcode;
using isa::Register;

/// Instructions on virtual registers, which are numbered across all banks.
struct VirtualCode {
  std::vector<Instruction> instructions;
  int register_count = 0;
};

/// Builds a function as nested regions: loops, and code under a condition. It computes no value twice, puts
/// each outside the loops that do not change it, and drops those that nothing needs.
///
/// The depth of a region is the number of regions around it. That of a value is its region's.
class CodeBuilder {
 public:
  /// Whether values leave a condition even where they leave no loop. Worth it only if it nearly always holds.
  enum class Condition : uint8_t { Opaque, Transparent };

  CodeBuilder(const TargetFacts& facts, ConstantPool& pool);

  const TargetFacts& facts() const { return facts_; }
  ConstantPool& pool() { return pool_; }

  /// The result of an instruction that is safe to run anywhere and depends on its operands alone.
  Register compute(Bank bank, Instruction instruction);
  /// A load stays under its conditions, and after the stores to its array. Arrays are numbered from 0.
  Register load(Bank bank, Instruction instruction, int array);
  void store(const Instruction& instruction, int array);
  void prefetch(Register base, int64_t displacement);

  /// A register that `assign` may change. It is set to `initial` in the open region at `depth`.
  Register variable(Register initial, int depth);
  void assign(Register variable, Register value);

  /// Calls `write` for each of `count` computations that neither store nor branch, and takes their
  /// instructions in turn. A core then has more to do while it waits, however short its window.
  void interleave(int count, const std::function<void(int)>& write);

  /// Runs `body` if `condition` is positive.
  void when(Register condition, Condition kind, const std::function<void()>& body);
  /// Runs `body` once, and again for as long as `count`, less `step` for each pass, is positive. It is given
  /// the number of the pass, and may store only to the arrays in `written`.
  void repeat(Register count, int64_t step, std::span<const int> written,
              const std::function<void(Register)>& body);
  /// The number of the innermost loop's pass, if there is a loop.
  Register innermost_pass() const;
  /// start + step * innermost_pass(), at the cost of an addition. `start` lies outside that loop.
  Register induction(Register start, int64_t step);

  int depth() const { return static_cast<int>(regions_.size()) - 1; }
  int depth_of(Register value) const { return values_[value.number].depth; }
  /// Differs for every region.
  int region_number() const { return regions_.back().number; }
  const Instruction& definition_of(Register value) const { return values_[value.number].definition; }
  bool is_variable(Register value) const { return values_[value.number].is_variable; }

  VirtualCode finish();

 private:
  enum class RegionKind : uint8_t { Opaque, Transparent, Loop };

  struct Region {
    RegionKind kind = RegionKind::Opaque;
    int number = 0;
    std::vector<Instruction> code;
    /// Of a loop: the number of its pass, and the steps of its inductions.
    Register pass;
    std::vector<Instruction> steps;
  };

  struct Value {
    Instruction definition;
    int depth = 0;
    int region = 0;
    bool is_variable = false;
  };

  /// The contents of an array between two stores.
  struct Version {
    int number = 0;
    int depth = 0;
  };

  /// An instruction whose result holds only a bank and, for a load, the number of a version.
  using Key = Instruction;
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };

  Register define(Bank bank, Instruction instruction, int depth);
  Register define_once(const Key& key, int depth);
  bool is_available(Register value) const;
  int deepest_operand(const Instruction& instruction) const;
  bool reads_variable(const Instruction& instruction) const;
  int innermost_loop() const;
  Version& version_of(int array);
  void open(RegionKind kind);
  void close(const Instruction& before, const Instruction& after);

  const TargetFacts& facts_;
  ConstantPool& pool_;
  std::vector<Region> regions_;
  std::vector<Value> values_;
  std::vector<Version> versions_;
  std::unordered_map<Key, Register, KeyHash> known_;
  int region_count_ = 0;
  int version_count_ = 0;
};

}  // namespace mlc::jit
