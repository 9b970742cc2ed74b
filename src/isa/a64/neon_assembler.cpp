#include "isa/a64/neon_assembler.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "isa/a64/encoder.h"
#include "support/arithmetic.h"

namespace mlc {
namespace {

using namespace a64;

// Pointers live in x0-x8 and anchors in x9-x15, so no general register needs saving.
constexpr int kFirstAnchor = 9;
constexpr int kAnchorCount = 7;
constexpr X kTemporary{16};
constexpr X kCounter{17};
/// Vectors from this number on are v8-v15, whose low halves are the caller's.
constexpr int kFirstCalleeSavedVec = 24;

class NeonAssembler final : public Assembler {
 public:
  using Assembler::Assembler;

  void zero(Vec vec) override { emit(move_zero(reg(vec))); }

  void load(Vec vec, Address from, int bytes) override { access(Direction::Load, vec, from, bytes); }

  void load_chunk(Vec vec, int /*chunk*/, Address from, int bytes, Vec /*scratch*/) override {
    load(vec, from, bytes);
  }

  void broadcast(Vec vec, Address from, int bytes) override {
    if (bytes == kChunkBytes) return load(vec, from, bytes);
    emit(load_replicated(lanes_of(bytes), reg(vec), exactly(from)));
  }

  void store(Address to, Vec vec, int bytes) override { access(Direction::Store, vec, to, bytes); }

  void stream(Address to, Vec vec, Vec scratch) override {
    emit(extract(reg(scratch), reg(vec), reg(vec), 8));
    const Reach at = reach(to, [](int64_t offset) { return fits_pair(offset, 8); });
    emit(transfer_doubles(Pair::Stnp, reg(vec), reg(scratch), at.base, at.offset));
  }

  void add(Vec sum, Vec addend) override { compute(ThreeSame::Fadd, sum, sum, addend); }

  void multiply_add(Vec sum, Vec left, Vec right) override { compute(ThreeSame::Fmla, sum, left, right); }

  /// Loads are as few as can be: on a core that dispatches four instructions a cycle, they crowd out FMAs.
  void add_outer_product(Vecs sums, std::span<const VectorSource> vectors, std::span<const Address> scalars,
                         Run run, Vecs scratch) override {
    const auto count = static_cast<int>(vectors.size());
    const Vecs spare = scratch.slice(count, scratch.count - count);
    load_in_pairs(scratch, vectors);
    int next_sum = 0;
    const auto multiply_by = [&](Vec factors, int lane) {
      for (int v = 0; v < count; ++v) {
        emit(fmla_by_lane(lanes(), reg(sums[next_sum++]), reg(scratch[v]), reg(factors), lane));
      }
    };

    const int steps = std::min(kChunkBytes / format().real_bytes,
                               static_cast<int>(std::bit_floor(static_cast<unsigned>(run.length))));
    if (steps > 1 && run.position < run.length / steps * steps && std::ssize(scalars) <= spare.count) {
      for (int s = 0; s < std::ssize(scalars); ++s) {
        if (run.position % steps == 0) load(spare[s], scalars[s], steps * format().real_bytes);
        multiply_by(spare[s], run.position % steps);
      }
      return;
    }
    while (!scalars.empty()) {
      const int neighbours = leading_neighbours(scalars);
      const Vec factors = spare[next_scratch_++ % std::min(spare.count, 2)];
      load(factors, scalars.front(), neighbours * format().real_bytes);
      for (int lane = 0; lane < neighbours; ++lane) multiply_by(factors, lane);
      scalars = scalars.subspan(neighbours);
    }
  }

  void relu(Vec vec, Vec scratch) override {
    zero(scratch);
    compute(ThreeSame::Fmax, vec, vec, scratch);
  }

  void sum_lanes(Vec vec, int element_bytes, Vec scratch) override {
    if (element_bytes <= 8) {
      emit(extract(reg(scratch), reg(vec), reg(vec), 8));
      add(vec, scratch);
    }
    if (element_bytes == 4) compute(ThreeSame::Faddp, vec, vec, vec);
  }

  void interleave(Vec result, Vec first, Vec second, int element_bytes, Half half) override {
    emit(permute(half == Half::Low ? Permute::Zip1 : Permute::Zip2, lanes_of(element_bytes), reg(result),
                 reg(first), reg(second)));
  }

  void spread_part(Vec result, Vec numbers, Part part) override {
    emit(permute(part == Part::Real ? Permute::Trn1 : Permute::Trn2, lanes(), reg(result), reg(numbers),
                 reg(numbers)));
  }

  void add_times_i(Vec sum, Vec numbers, Vec scratch) override {
    const V turned = reg(scratch);
    emit(fneg(lanes(), turned, reg(numbers)));
    emit(lanes() == Lanes::D2 ? extract(turned, turned, turned, 8) : swap_single_pairs(turned, turned));
    emit(permute(Permute::Trn1, lanes(), turned, turned, reg(numbers)));
    add(sum, scratch);
  }

  void prefetch_listed(Pointer base, Address entry) override {
    const Reach at = reach_with_access(entry, 4);
    emit(load_signed_word(kTemporary, at.base, at.offset));
    emit(prefetch_indexed(X{base}, kTemporary));
  }

  MachineCode finish() override {
    const int64_t saved_pairs = ceil_div(std::max(0, last_vec_ + 1 - kFirstCalleeSavedVec), 2);
    const int64_t counter_bytes = round_up(int64_t{8} * counter_slots(), 16);
    const auto move_stack = [&](Arithmetic op, int64_t bytes) {
      if (bytes > 0) emit(arithmetic_immediate(op, kSp, kSp, bytes, 0));
    };
    const auto transfer_saved = [&](Pair op) {
      for (int pair = 0; pair < saved_pairs; ++pair) {
        emit(transfer_doubles(op, V{8 + 2 * pair}, V{9 + 2 * pair}, kSp, int64_t{16} * pair));
      }
    };

    const auto body_length = std::ssize(words_);
    move_stack(Arithmetic::Sub, 16 * saved_pairs);
    transfer_saved(Pair::Stp);
    move_stack(Arithmetic::Sub, counter_bytes);
    std::rotate(words_.begin(), words_.begin() + body_length, words_.end());
    move_stack(Arithmetic::Add, counter_bytes);
    transfer_saved(Pair::Ldp);
    move_stack(Arithmetic::Add, 16 * saved_pairs);
    emit(ret());
    return to_bytes(words_);
  }

 private:
  /// An address as an instruction can hold it.
  struct Reach {
    X base;
    int64_t offset;
  };

  /// A register that holds a pointer plus an offset too long for an instruction, kept for its neighbours.
  struct Anchor {
    Pointer pointer = -1;
    int64_t offset = 0;
  };

  void add_to_pointer(Pointer pointer, int64_t bytes) override {
    add_constant(X{pointer}, X{pointer}, bytes);
    anchors_ = {};
  }

  void read_pointer(Pointer pointer, Address from) override {
    const Reach at = reach_with_access(from, 8);
    emit(transfer(Direction::Load, X{pointer}, at.base, at.offset));
    anchors_ = {};
  }

  void park_counter(int slot) override { emit(transfer(Direction::Store, kCounter, kSp, int64_t{8} * slot)); }
  void restore_counter(int slot) override {
    emit(transfer(Direction::Load, kCounter, kSp, int64_t{8} * slot));
  }

  void emit_loop(int64_t count, const std::function<void()>& body) override {
    append_constant(words_, kCounter, count);
    anchors_ = {};
    const auto start = std::ssize(words_);
    body();
    emit(arithmetic_immediate(Arithmetic::Subs, kCounter, kCounter, 1, 0));
    emit(branch_if_not_equal(4 * (start - std::ssize(words_))));
  }

  void emit(Word word) { words_.push_back(word); }
  static Lanes lanes_of(int element_bytes) { return element_bytes == 8 ? Lanes::D2 : Lanes::S4; }
  Lanes lanes() const { return lanes_of(format().real_bytes); }

  /// The callee-saved registers come last, so that small kernels save nothing.
  V reg(Vec vec) {
    last_vec_ = std::max(last_vec_, vec.id);
    if (vec.id >= kFirstCalleeSavedVec) return {vec.id - 16};
    return {vec.id < 8 ? vec.id : vec.id + 8};
  }

  void compute(ThreeSame op, Vec result, Vec left, Vec right) {
    emit(three_same(op, lanes(), reg(result), reg(left), reg(right)));
  }

  void access(Direction direction, Vec vec, Address address, int bytes) {
    const int head = bytes == 12 ? 8 : bytes;
    const Reach at = reach_with_access(address, head);
    emit(transfer(direction, reg(vec), head, at.base, at.offset));
    if (head < bytes) emit(transfer_single_lane(direction, reg(vec), 2, exactly(address + head)));
  }

  void load_in_pairs(Vecs registers, std::span<const VectorSource> vectors) {
    for (int v = 0; v < std::ssize(vectors); ++v) {
      const VectorSource& first = vectors[v];
      if (v + 1 == std::ssize(vectors) || first.bytes + vectors[v + 1].bytes < 2 * kChunkBytes ||
          vectors[v + 1].from.offset != first.from.offset + kChunkBytes) {
        load(registers[v], first.from, first.bytes);
        continue;
      }
      const Reach at = reach(first.from, [](int64_t offset) { return fits_pair(offset, kChunkBytes); });
      emit(load_vector_pair(reg(registers[v]), reg(registers[v + 1]), at.base, at.offset));
      ++v;
    }
  }

  /// How many of the first scalars one load can fetch.
  int leading_neighbours(std::span<const Address> scalars) const {
    const int step = format().real_bytes;
    const auto most = std::min<size_t>(scalars.size(), kChunkBytes / step);
    size_t count = 1;
    while (count < most && scalars[count].offset == scalars[count - 1].offset + step) ++count;
    return static_cast<int>(std::bit_floor(count));
  }

  void add_constant(X to, X from, int64_t value) {
    const Arithmetic op = value < 0 ? Arithmetic::Sub : Arithmetic::Add;
    const int64_t high = std::abs(value) >> 12;
    const int64_t low = std::abs(value) & 0xfff;
    if (high > 0xfff) {
      append_constant(words_, kTemporary, std::abs(value));
      return emit(arithmetic_register(op, to, from, kTemporary));
    }
    if (high > 0) emit(arithmetic_immediate(op, to, from, high, 12));
    if (low > 0 || high == 0) emit(arithmetic_immediate(op, to, high > 0 ? to : from, low, 0));
  }

  template <typename Fits>
  Reach reach(Address address, const Fits& fits) {
    const int64_t offset = displacement(address);
    if (fits(offset)) return {X{address.base}, offset};
    for (int index = 0; index < kAnchorCount; ++index) {
      const Anchor& anchor = anchors_[index];
      if (anchor.pointer == address.base && fits(offset - anchor.offset)) {
        return {X{kFirstAnchor + index}, offset - anchor.offset};
      }
    }
    // A multiple of 4096 takes one addition, any other offset two.
    const int64_t within_page = offset & 0xfff;
    const int64_t rest = fits(within_page) ? within_page : 0;
    const int index = next_anchor_++ % kAnchorCount;
    anchors_[index] = {address.base, offset - rest};
    add_constant(X{kFirstAnchor + index}, X{address.base}, offset - rest);
    return {X{kFirstAnchor + index}, rest};
  }

  Reach reach_with_access(Address address, int bytes) {
    return reach(address,
                 [bytes](int64_t offset) { return fits_scaled(offset, bytes) || fits_unscaled(offset); });
  }

  X exactly(Address address) {
    return reach(address, [](int64_t offset) { return offset == 0; }).base;
  }

  std::vector<Word> words_;
  std::array<Anchor, kAnchorCount> anchors_;
  int next_anchor_ = 0;
  int next_scratch_ = 0;
  int last_vec_ = 0;
};

}  // namespace

std::unique_ptr<Assembler> make_neon_assembler(VectorFormat format) {
  return std::make_unique<NeonAssembler>(format);
}

}  // namespace mlc
