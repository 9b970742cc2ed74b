// Each open region collects its own instructions, and joins those of its parent when it closes. Hoisting a
// value is therefore only a matter of appending it to an outer region. Values are found again by their
// instruction, and a load also by the version of its array, which each store renews.

#include "codegen/code_builder.h"

#include <algorithm>
#include <utility>

#include "support/failure.h"

namespace mlc::jit {
namespace {

/// Beyond this, a kernel would take seconds to compile.
constexpr size_t kMostValues = size_t{1} << 22;

/// Gives each multiply-add a copy of its addend to overwrite; the allocator drops the copy where it can. A
/// constant is loaded again instead, since the copy would take a turn in the same pipes.
void copy_addends(VirtualCode& code, const std::function<Instruction(Register)>& copy_of) {
  for (Instruction in : std::exchange(code.instructions, {})) {
    const Register result = in.result;
    if (isa::multiplies_and_adds(in.opcode) && result != in.operands[2]) {
      if (result == in.operands[0] || result == in.operands[1]) in.result.number = code.register_count++;
      Instruction& copy = code.instructions.emplace_back(copy_of(in.operands[2]));
      copy.format = in.format;
      copy.result = in.result;
      std::ranges::replace(in.operands, Register(in.operands[2]), in.result);
    }
    code.instructions.push_back(in);
    if (in.result != result) code.instructions.push_back({Opcode::Move, in.format, result, {in.result}});
  }
}

/// Keeps the stores and the instructions without a result, and whatever they depend on.
void remove_dead_code(VirtualCode& code) {
  std::vector<bool> is_needed(code.register_count);
  const auto is_dead = [&](const Instruction& in) {
    return in.result && in.opcode != Opcode::Store && !is_needed[in.result.number];
  };
  // A second round finds the assignments that reach an earlier use through a loop.
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (auto in = code.instructions.rbegin(); in != code.instructions.rend(); ++in) {
      if (is_dead(*in)) continue;
      for (const Register operand : in->operands) {
        if (operand && !is_needed[operand.number]) has_grown = is_needed[operand.number] = true;
      }
    }
  }
  std::erase_if(code.instructions, is_dead);
}

}  // namespace

size_t CodeBuilder::KeyHash::operator()(const Key& key) const {
  auto hash = static_cast<uint64_t>(key.immediate);
  for (const int part : {static_cast<int>(key.opcode), key.result.number, key.operands[0].number,
                         key.operands[1].number, key.operands[2].number}) {
    hash = (hash ^ (hash >> 29)) * 0x9e3779b97f4a7c15 + static_cast<uint64_t>(part);
  }
  return hash;
}

CodeBuilder::CodeBuilder(const TargetFacts& facts, ConstantPool& pool)
    : facts_(facts), pool_(pool), regions_(1), values_(isa::kArgumentRegisters) {}

Register CodeBuilder::define(Bank bank, Instruction instruction, int depth) {
  if (values_.size() > kMostValues) {
    throw Failure(Cause::LimitExceeded, "the loops are too large to compile: unroll or inline less");
  }
  instruction.result = {bank, static_cast<int>(values_.size())};
  values_.push_back({instruction, depth, regions_[depth].number});
  regions_[depth].code.push_back(instruction);
  return instruction.result;
}

Register CodeBuilder::define_once(const Key& key, int depth) {
  Register& value = known_[key];
  if (!is_available(value)) value = define(key.result.bank, key, depth);
  return value;
}

bool CodeBuilder::is_available(Register value) const {
  return value && depth_of(value) <= depth() &&
         regions_[depth_of(value)].number == values_[value.number].region;
}

int CodeBuilder::deepest_operand(const Instruction& instruction) const {
  int deepest = 0;
  for (const Register operand : instruction.operands) {
    if (!operand) continue;
    ensure(is_available(operand), "a value is used inside its region");
    deepest = std::max(deepest, depth_of(operand));
  }
  return deepest;
}

bool CodeBuilder::reads_variable(const Instruction& instruction) const {
  return std::ranges::any_of(instruction.operands, [&](Register operand) { return is_variable(operand); });
}

Register CodeBuilder::compute(Bank bank, Instruction instruction) {
  if (reads_variable(instruction)) return define(bank, instruction, depth());
  const int earliest = deepest_operand(instruction);
  int place = earliest;
  while (place < depth() && regions_[place + 1].kind != RegionKind::Loop) ++place;
  while (place > earliest && regions_[place].kind == RegionKind::Transparent) --place;
  instruction.result = {bank, 0};
  return define_once(instruction, place);
}

CodeBuilder::Version& CodeBuilder::version_of(int array) {
  while (std::ssize(versions_) <= array) versions_.push_back({++version_count_, 0});
  return versions_[array];
}

Register CodeBuilder::load(Bank bank, Instruction instruction, int array) {
  const Version version = version_of(array);
  const int earliest = std::max(deepest_operand(instruction), version.depth);
  int place = depth();
  while (place > earliest && regions_[place].kind == RegionKind::Loop) --place;
  instruction.result = {bank, version.number};
  return define_once(instruction, place);
}

void CodeBuilder::store(const Instruction& instruction, int array) {
  if (instruction.part > 0 && instruction.accessed_bytes() > kChunkBytes) {
    define(Bank::Vector, instruction, depth());
  } else {
    regions_.back().code.push_back(instruction);
  }
  const Version version = version_of(array) = {++version_count_, depth()};
  const auto [base, mask, value] = instruction.operands;
  if (mask || instruction.part > 0 || is_variable(value)) return;
  known_[{Opcode::Load, instruction.format, {value.bank, version.number}, {base}, instruction.immediate}] =
      value;
}

void CodeBuilder::prefetch(Register base, int64_t displacement) {
  regions_.back().code.push_back({Opcode::Prefetch, {}, {}, {base}, displacement});
}

Register CodeBuilder::variable(Register initial, int depth) {
  Instruction definition = definition_of(initial);
  const bool is_constant = definition.opcode == Opcode::Constant || definition.operands[0] == isa::kPool;
  if (!is_constant) definition = {Opcode::Move, definition.format, {}, {initial}};
  const Register result = define(initial.bank, definition, depth);
  values_.back().is_variable = true;
  return result;
}

void CodeBuilder::assign(Register variable, Register value) {
  std::vector<Instruction>& code = regions_.back().code;
  // What was computed from a variable is not shared, so it can go straight to its place.
  if (!code.empty() && code.back().result == value && reads_variable(code.back())) {
    code.back().result = variable;
  } else {
    code.push_back({Opcode::Move, definition_of(variable).format, variable, {value}});
  }
}

void CodeBuilder::interleave(int count, const std::function<void(int)>& write) {
  std::vector<Instruction>& code = regions_.back().code;
  const auto start = std::ssize(code);
  std::unordered_map<int, int> turns;
  for (int part = 0; part < count; ++part) {
    const size_t part_start = code.size();
    write(part);
    for (size_t place = part_start; place < code.size(); ++place) {
      auto turn = static_cast<int>(place - part_start);
      for (const Register operand : code[place].operands) turn = std::max(turn, turns[operand.number]);
      turns[code[place].result.number] = turn;
    }
  }
  std::stable_sort(code.begin() + start, code.end(), [&](const Instruction& left, const Instruction& right) {
    return turns[left.result.number] < turns[right.result.number];
  });
}

void CodeBuilder::open(RegionKind kind) { regions_.push_back({kind, ++region_count_}); }

void CodeBuilder::close(const Instruction& before, const Instruction& after) {
  const Region region = std::move(regions_.back());
  regions_.pop_back();
  std::vector<Instruction>& code = regions_.back().code;
  code.push_back(before);
  code.insert(code.end(), region.code.begin(), region.code.end());
  code.insert(code.end(), region.steps.begin(), region.steps.end());
  code.push_back(after);
  for (Version& version : versions_) {
    if (version.depth > depth()) version = {++version_count_, depth()};
  }
}

void CodeBuilder::when(Register condition, Condition kind, const std::function<void()>& body) {
  open(kind == Condition::Opaque ? RegionKind::Opaque : RegionKind::Transparent);
  body();
  close({Opcode::IfPositive, {}, {}, {condition}}, {Opcode::EndIf});
}

void CodeBuilder::repeat(Register count, int64_t step, std::span<const int> written,
                         const std::function<void(Register)>& body) {
  open(RegionKind::Loop);
  for (const int array : written) version_of(array) = {++version_count_, depth()};
  const Register pass = induction(compute(Bank::General, {Opcode::Constant}), 1);
  regions_.back().pass = pass;
  body(pass);
  const Register left = variable(count, depth() - 1);
  regions_.back().steps.push_back({Opcode::Add, {}, left, {left}, -step});
  close({Opcode::Loop}, {Opcode::RepeatIfPositive, {}, {}, {left}});
}

int CodeBuilder::innermost_loop() const {
  int loop = depth();
  while (loop > 0 && regions_[loop].kind != RegionKind::Loop) --loop;
  return loop;
}

Register CodeBuilder::innermost_pass() const { return regions_[innermost_loop()].pass; }

Register CodeBuilder::induction(Register start, int64_t step) {
  const int loop = innermost_loop();
  ensure(depth_of(start) < loop, "an induction starts outside its loop");
  Register& known = known_[{Opcode::Loop, {}, {Bank::General, regions_[loop].number}, {start}, step}];
  if (known) return known;
  known = variable(start, loop - 1);
  // Within a pass, it is a value like any other.
  values_.back() = {{Opcode::Loop}, loop, regions_[loop].number};
  regions_[loop].steps.push_back({Opcode::Add, {}, known, {known}, step});
  return known;
}

VirtualCode CodeBuilder::finish() {
  VirtualCode code{std::move(regions_.front().code), static_cast<int>(values_.size())};
  if (facts_.overwrites_addend) {
    copy_addends(code, [&](Register value) {
      const bool is_constant = !is_variable(value) && definition_of(value).operands[0] == isa::kPool;
      return is_constant ? definition_of(value) : Instruction{Opcode::Move, {}, {}, {value}};
    });
  }
  remove_dead_code(code);
  return code;
}

}  // namespace mlc::jit
