#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "isa/target.h"

namespace mlc {

using MachineCode = std::vector<uint8_t>;

/// A vector register, numbered from 0 up to the target's count.
struct Vec {
  int id = 0;
};

/// Consecutive vector registers.
struct Vecs {
  int first = 0;
  int count = 0;

  Vec operator[](int index) const { return {first + index}; }
  Vecs slice(int start, int length) const { return {first + start, length}; }
};

/// A pointer register. A kernel's four arguments arrive in the first four.
using Pointer = int;
constexpr int kPointerCount = 9;

/// The offset may have any size: back ends build those that their instructions cannot hold.
struct Address {
  Pointer base = 0;
  int64_t offset = 0;

  Address operator+(int64_t bytes) const { return {base, offset + bytes}; }
};

struct VectorSource {
  Address from;
  int bytes = 0;
};

/// A place among consecutive steps of straight code.
struct Run {
  int position = 0;
  int length = 1;
};

/// Shuffles work within chunks of this size, which is all that every target does at full speed.
constexpr int kChunkBytes = 16;
/// The entries that prefetch_listed reads are offsets in units of this size.
constexpr int kListedOffsetUnit = 8;

enum class Half : uint8_t { Low, High };
enum class Part : uint8_t { Real, Imaginary };

/// The vectors that a kernel computes with.
struct VectorFormat {
  int bytes = kChunkBytes;  ///< A power of two, from one chunk to the target's width.
  int real_bytes = 4;
};

/// Builds one function from vector operations that are natural on every target, and keeps the calling
/// convention. Byte counts are multiples of 4, and no access touches memory beyond its count.
class Assembler {
 public:
  explicit Assembler(VectorFormat format) : format_(format) {}
  virtual ~Assembler() = default;
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;

  VectorFormat format() const { return format_; }

  /// Costs nothing until a loop starts or ends: addresses absorb the difference.
  void advance(Pointer pointer, int64_t bytes) { pending_[pointer] += bytes; }
  void load_pointer(Pointer pointer, Address from);
  /// Emits `body` once, in a loop of `count` passes. Loops nest to any depth.
  void repeat(int64_t count, const std::function<void()>& body);
  /// How often the instruction emitted next will run in one call.
  int64_t executions() const { return executions_; }

  virtual void zero(Vec vec) = 0;
  /// Lanes beyond `bytes` become zero.
  virtual void load(Vec vec, Address from, int bytes) = 0;
  /// Fills chunk number `chunk`, which follows those filled so far, with up to a chunk of bytes.
  virtual void load_chunk(Vec vec, int chunk, Address from, int bytes, Vec scratch) = 0;
  /// Repeats an element of 4, 8 or 16 bytes.
  virtual void broadcast(Vec vec, Address from, int bytes) = 0;
  /// A partial store may destroy `vec`.
  virtual void store(Address to, Vec vec, int bytes) = 0;
  /// Stores a whole, aligned vector past the caches. Other threads see it only after a full fence.
  virtual void stream(Address to, Vec vec, Vec scratch) = 0;

  virtual void add(Vec sum, Vec addend) = 0;
  virtual void multiply_add(Vec sum, Vec left, Vec right) = 0;
  /// sums[s * vectors.size() + v] += vectors[v] * (the real number at scalars[s]). Takes a scratch register
  /// for each vector and at least one more. Over the calls of a `run`, each scalar steps to its neighbour in
  /// memory and nothing else uses `scratch`, so that one load may serve several calls.
  virtual void add_outer_product(Vecs sums, std::span<const VectorSource> vectors,
                                 std::span<const Address> scalars, Run run, Vecs scratch) = 0;
  /// NaN stays NaN.
  virtual void relu(Vec vec, Vec scratch) = 0;
  /// Adds all elements of `element_bytes` into the first.
  virtual void sum_lanes(Vec vec, int element_bytes, Vec scratch) = 0;

  /// In each chunk, takes elements of 4 or 8 bytes in turn from one half of `first` and of `second`.
  virtual void interleave(Vec result, Vec first, Vec second, int element_bytes, Half half) = 0;
  /// Copies one part of each complex number over its other part.
  virtual void spread_part(Vec result, Vec numbers, Part part) = 0;
  /// sum += i * numbers, as complex numbers. Destroys `numbers`.
  virtual void add_times_i(Vec sum, Vec numbers, Vec scratch) = 0;

  /// Into L2: the line at `base`, which is never advanced, plus the 32-bit offset stored at `entry`.
  virtual void prefetch_listed(Pointer base, Address entry) = 0;

  /// Adds the prologue and the epilogue.
  virtual MachineCode finish() = 0;

 protected:
  /// The offset from what the register holds now.
  int64_t displacement(Address address) const { return address.offset + pending_[address.base]; }
  /// One register counts for all loops; each loop parks the count of the one around it in a stack slot.
  int counter_slots() const { return deepest_ > 0 ? deepest_ - 1 : 0; }

  virtual void add_to_pointer(Pointer pointer, int64_t bytes) = 0;
  virtual void read_pointer(Pointer pointer, Address from) = 0;
  virtual void park_counter(int slot) = 0;
  virtual void restore_counter(int slot) = 0;
  virtual void emit_loop(int64_t count, const std::function<void()>& body) = 0;

 private:
  void settle_pointers();

  VectorFormat format_;
  std::array<int64_t, kPointerCount> pending_{};
  int64_t executions_ = 1;
  int depth_ = 0;
  int deepest_ = 0;
};

std::unique_ptr<Assembler> make_assembler(Target target, VectorFormat format);

}  // namespace mlc
