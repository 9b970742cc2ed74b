// Writes every kernel that sums nothing: copies, transpositions and touches. It picks two of the kernel's
// loops as the rows and the columns of a tile, and chooses the tile's size. Columns are neighbours in C and
// lie in the lanes; the rows of a transposition are neighbours in A. The first vector registers are scratch.

#include "kernel/copy.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernel/kernel_writer.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

using isa::Opcode;
using isa::Register;

/// A plain copy moves about this many vectors a pass.
constexpr int64_t kVectorsPerPass = 8;

/// The place of the loop with unit stride in the operand, or the count of loops.
size_t unit_stride_loop(const std::vector<KernelLoop>& loops, Operand operand) {
  const auto found =
      std::ranges::find(loops, 1, [&](const KernelLoop& loop) { return loop.strides[operand]; });
  return static_cast<size_t>(found - loops.begin());
}

class CopyWriter {
 public:
  CopyWriter(const Kernel& kernel, Target target)
      : kernel_(kernel),
        transposes_(is_transposing(kernel)),
        element_bytes_(element_bytes(kernel.types.sum)),
        loops_(kernel.loops),
        columns_(find_or_add_loop(unit_stride_loop(loops_, kC))),
        rows_(find_or_add_loop(transposes_ ? unit_stride_loop(loops_, kA) : innermost_other_loop())),
        out_(kernel, target, loops_[columns_].extent),
        code_(out_.code()),
        scratch_{0, kernel.function ? 4 : 2},
        sizes_(loops_.size()) {
    loops_[columns_].in_lanes = true;
    transposes_ ? choose_transposing_tile(facts_of(target).vector_registers) : choose_plain_tile();
  }

  GeneratedKernel write() {
    out_.spread_prefetches_over(loops_);
    out_.walk(loops_, sizes_, [&] {
      out_.prefetch_share();
      transposes_ ? transpose_tile() : copy_tile();
    });
    return out_.finish();
  }

 private:
  size_t find_or_add_loop(size_t place) {
    if (place == loops_.size()) loops_.emplace_back();
    return place;
  }

  size_t innermost_other_loop() const {
    if (columns_ + 1 < loops_.size()) return loops_.size() - 1;
    return columns_ > 0 ? columns_ - 1 : loops_.size();
  }

  /// For moving elements of 4 or 8 bytes, whatever they are.
  isa::Format elements() const { return isa::reals_of(element_bytes_, code_.format().bytes()); }

  int chunk_elements() const { return kChunkBytes / element_bytes_; }

  void choose_plain_tile() {
    const int64_t vectors = std::min(kVectorsPerPass, ceil_div(loops_[columns_].extent, out_.lanes()));
    loops_[columns_].tile = vectors * out_.lanes();
    loops_[rows_].tile = kVectorsPerPass / vectors;
  }

  /// A cache line each way, if the registers hold it: rows a power of two apart share a set of the cache, so
  /// a line that is not used up at once may be gone by the next tile.
  void choose_transposing_tile(int register_count) {
    const int64_t line = kCacheLineBytes / element_bytes_;
    const int64_t vectors_per_row = ceil_div(std::min(line, loops_[columns_].extent), out_.lanes());
    const int64_t free_registers = register_count - scratch_.count - chunk_elements();
    const auto rows =
        static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(free_registers / vectors_per_row)));
    loops_[columns_].tile = line;
    loops_[rows_].tile = std::min(line, rows);
    loops_[rows_].granule = chunk_elements();
  }

  Address address(Operand operand, int64_t row, int64_t column) const {
    return {operand, (row * loops_[rows_].strides[operand] + column * loops_[columns_].strides[operand]) *
                         kernel_.types.bytes(operand)};
  }

  int bytes_from(int64_t column) const {
    return static_cast<int>(std::min(sizes_[columns_] - column, out_.lanes())) * element_bytes_;
  }

  void load_row(Register vec, int64_t row, int64_t column) {
    const Address from = address(kA, row, column);
    if (kernel_.kind == Kernel::Kind::Touch) return code_.compute(Opcode::Constant, vec);
    if (loops_[columns_].strides[kA] != 0 || out_.lanes() == 1)
      return code_.load(vec, from, bytes_from(column));
    if (element_bytes_ == kChunkBytes) return code_.emit({Opcode::BroadcastChunk, code_.format(), vec}, from);
    code_.emit({Opcode::LoadBroadcast, elements(), vec}, from);
  }

  /// Fills chunk number `chunk`, which follows those filled so far, with up to a chunk of bytes.
  void load_chunk(Register vec, int chunk, Address from, int bytes) {
    if (chunk == 0) return code_.load(vec, from, bytes);
    if (bytes == kChunkBytes)
      return code_.emit({Opcode::InsertChunk, code_.format(), vec, {Register(), {}, vec}, 0, chunk}, from);
    code_.load(scratch_[0], from, bytes);
    code_.compute(Opcode::InsertChunk, vec, scratch_[0], {}, vec, chunk);
  }

  void copy_tile() {
    results_.clear();
    for (int64_t row = 0; row < sizes_[rows_]; ++row) {
      for (int64_t column = 0; column < sizes_[columns_]; column += out_.lanes()) {
        const Register vec{isa::Bank::Vector, scratch_.count + static_cast<int>(results_.size())};
        load_row(vec, row, column);
        results_.push_back({vec, address(kC, row, column), bytes_from(column)});
      }
    }
    out_.write_results(results_, scratch_);
  }

  /// The loads do most of the work, by putting each chunk where it belongs. That leaves a small square in
  /// each chunk for the shuffles.
  void transpose_tile() {
    const int side = chunk_elements();
    const auto squares_down = static_cast<int>(ceil_div(sizes_[rows_], side));
    const auto vectors_across = static_cast<int>(ceil_div(sizes_[columns_], out_.lanes()));
    Vecs spare{scratch_.count, side};
    const auto square = [&](int down, int across) {
      return Vecs{scratch_.count + side * (1 + down * vectors_across + across), side};
    };

    for (int64_t column = 0; column < sizes_[columns_]; ++column) {
      const auto lane = static_cast<int>(column % out_.lanes());
      for (int down = 0; down < squares_down; ++down) {
        const int64_t row = int64_t{down} * side;
        const auto bytes = static_cast<int>(std::min<int64_t>(sizes_[rows_] - row, side)) * element_bytes_;
        load_chunk(square(down, static_cast<int>(column / out_.lanes()))[lane % side], lane / side,
                   address(kA, row, column), bytes);
      }
    }
    for (int down = 0; down < squares_down; ++down) {
      std::array<Vecs, kCacheLineBytes / kChunkBytes> transposed;
      for (int across = 0; across < vectors_across; ++across) {
        transposed[across] = transpose_square(square(down, across), spare);
      }
      results_.clear();
      for (int row = down * side; row < std::min<int64_t>(sizes_[rows_], (down + 1) * side); ++row) {
        for (int across = 0; across < vectors_across; ++across) {
          const int64_t column = across * out_.lanes();
          results_.push_back({transposed[across][row % side], address(kC, row, column), bytes_from(column)});
        }
      }
      out_.write_results(results_, scratch_);
    }
  }

  /// Returns the registers that hold the result, and leaves the others in `spare`.
  Vecs transpose_square(Vecs square, Vecs& spare) {
    for (int done = 1; done < square.count; done *= 2) {
      shuffle_perfectly(spare, square);
      std::swap(square, spare);
    }
    return square;
  }

  void shuffle_perfectly(Vecs to, Vecs from) {
    const int half = from.count / 2;
    for (int row = 0; row < from.count; ++row) {
      code_.emit(
          {Opcode::Interleave, elements(), to[row], {from[row / 2], from[half + row / 2]}, 0, row % 2});
    }
  }

  const Kernel& kernel_;
  bool transposes_;
  int element_bytes_;
  /// The kernel's loops, with one of extent 1 for rows or columns that it lacks.
  std::vector<KernelLoop> loops_;
  size_t columns_;
  size_t rows_;
  KernelWriter out_;
  KernelCode& code_;
  /// A function would spill with only two.
  Vecs scratch_;
  std::vector<int64_t> sizes_;
  std::vector<Result> results_;
};

}  // namespace

bool is_transposing(const Kernel& kernel) {
  const size_t columns = unit_stride_loop(kernel.loops, kC);
  if (columns == kernel.loops.size()) return false;
  const int64_t stride = kernel.loops[columns].strides[kA];
  return stride != 0 && stride != 1;
}

GeneratedKernel generate_copy(const Kernel& kernel, Target target) {
  return CopyWriter(kernel, target).write();
}

}  // namespace mlc
