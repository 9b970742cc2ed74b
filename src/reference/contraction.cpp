// A contraction is a batch of matrix products: result[batch, row, column] is the sum over k of
// left[batch, row, k] * right[batch, column, k]. It goes tile by tile, and gathers what a tile needs through
// lists of offsets, so that no operand is copied whole. Where the matrices are too small for that, a tile is
// a run of the result's elements instead, each a dot product of its own.
//
// A sum is cut into short runs, and what rounding loses in adding those is kept apart. Otherwise the
// reference would be less accurate than the float64 results that it judges. Integers go the same way, and
// lose nothing.

#include "reference/contraction.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "exec/team.h"
#include "support/arithmetic.h"

namespace mlc::reference {
namespace {

constexpr int64_t kTileSide = 128;
constexpr int64_t kRunLength = 128;
/// The part of a tile that stays in registers.
constexpr int64_t kBlockRows = 4;
constexpr int64_t kBlockColumns = 8;

/// Some offsets in a tensor, and how far apart their elements go in a buffer.
struct GatherAxis {
  std::span<const int64_t> offsets;
  int64_t pitch;

  bool suits_inner_loop_better_than(const GatherAxis& other) const {
    constexpr size_t kShortLoop = 8;
    if (std::min(offsets.size(), other.offsets.size()) < kShortLoop) {
      return offsets.size() > other.offsets.size();
    }
    return std::abs(offsets[1] - offsets[0]) < std::abs(other.offsets[1] - other.offsets[0]);
  }
};

template <typename Stored, typename Number>
void gather_as(const Plane& plane, int64_t origin, GatherAxis outer, GatherAxis inner, Number* buffer) {
  const auto copy = [&](const auto& read) {
    for (size_t line = 0; line < outer.offsets.size(); ++line) {
      const Stored* from = static_cast<const Stored*>(plane.data) + origin + outer.offsets[line];
      Number* to = buffer + line * outer.pitch;
      for (size_t index = 0; index < inner.offsets.size(); ++index)
        to[index * inner.pitch] = read(from[inner.offsets[index]]);
    }
  };
  if constexpr (std::is_same_v<Number, Wrapping>) {
    copy([](Stored number) { return static_cast<Wrapping>(number); });
  } else {
    switch (plane.reading) {
      case Plane::Reading::Real:
        return copy([](Stored number) { return widened(number).real(); });
      case Plane::Reading::Imaginary:
        return copy([](Stored number) { return widened(number).imag(); });
      case Plane::Reading::Magnitude:
        return copy([](Stored number) { return magnitude(widened(number)); });
      case Plane::Reading::SquaredMagnitude:
        return copy([](Stored number) { return std::norm(widened(number)); });
    }
  }
}

template <typename Number>
void gather(const Plane& plane, int64_t origin, GatherAxis outer, GatherAxis inner, Number* buffer) {
  if (outer.suits_inner_loop_better_than(inner)) std::swap(outer, inner);
  const auto read = [&]<typename Stored>(Stored) { gather_as<Stored>(plane, origin, outer, inner, buffer); };
  if constexpr (std::is_same_v<Number, Wrapping>) {
    with_element_type<kIntegerDTypes>(plane.dtype, read);
  } else {
    with_element_type(plane.dtype, read);
  }
}

template <typename Number>
void add_compensated(Number term, Number& sum, Number& lost) {
  const Number before = sum;
  sum += term;
  lost += (before - sum) + term;
}

/// Adds one run to a block. The rows of `left` have `depth` elements, and those of the others `pitch`.
template <typename Number>
#ifdef __x86_64__
[[gnu::target("avx2,fma")]]  // No job runs without them.
#endif
void multiply_block(const Number* left, const Number* right, int64_t depth, int64_t pitch,
                    Number* __restrict sums, Number* __restrict lost) {
  constexpr int kLanes = 4;
  using Lanes [[gnu::vector_size(kLanes * sizeof(Number))]] = Number;
  Lanes block[kBlockRows][kBlockColumns / kLanes] = {};
  // Backwards, since in the engine's order float64 would round just as it does there, and hide its errors.
  for (int64_t k = depth - 1; k >= 0; --k) {
#pragma GCC unroll 2
    for (int part = 0; part < kBlockColumns / kLanes; ++part) {
      Lanes columns;
      std::memcpy(&columns, right + k * pitch + part * kLanes, sizeof columns);
#pragma GCC unroll 4
      for (int row = 0; row < kBlockRows; ++row) block[row][part] += left[row * depth + k] * columns;
    }
  }
  Number terms[kBlockRows][kBlockColumns];
  std::memcpy(terms, block, sizeof terms);
  for (int row = 0; row < kBlockRows; ++row) {
    for (int column = 0; column < kBlockColumns; ++column)
      add_compensated(terms[row][column], sums[row * pitch + column], lost[row * pitch + column]);
  }
}

}  // namespace

/// The variables, by the tensors that have them.
struct Contraction::Roles {
  Variables batch, rows, columns, summed;

  Roles(const Layout& left, const Layout& right, const Variables& kept, const Extents& extents) {
    // The larger operand has its way with the order of those that both have.
    const bool left_leads = Walk(outermost_first(left), extents, left).points() >=
                            Walk(outermost_first(right), extents, right).points();
    const Layout& larger = left_leads ? left : right;
    Variables all = outermost_first(larger);
    for (const Variable variable : outermost_first(left_leads ? right : left)) {
      if (!larger.contains(variable)) all.push_back(variable);
    }
    for (const Variable variable : all) {
      if (!std::ranges::binary_search(kept, variable)) {
        summed.push_back(variable);
      } else if (left.contains(variable) && right.contains(variable)) {
        batch.push_back(variable);
      } else {
        (left.contains(variable) ? rows : columns).push_back(variable);
      }
    }
  }

  Variables of_result() const {
    Variables variables = batch;
    variables.insert(variables.end(), rows.begin(), rows.end());
    variables.insert(variables.end(), columns.begin(), columns.end());
    return variables;
  }

  Side side(const Layout& layout, const Variables& free, const Extents& extents) const {
    return {{batch, extents, layout},
            {free, extents, layout},
            {summed, extents, layout},
            {of_result(), extents, layout}};
  }
};

/// One thread's buffers, and the work on one tile.
template <typename Number>
class Contraction::Worker {
 public:
  struct Task {
    Number factor;
    Plane left, right;
    Number* result;
    int step;
  };

  Worker(const Contraction& contraction, const Task& task)
      : of_(contraction),
        task_(task),
        rows_(of_.left_.free.points()),
        columns_(of_.right_.free.points()),
        has_matrices_(rows_ * columns_ >= 8 && rows_ * columns_ * std::min(depth(), kRunLength) >= 256),
        left_lines_(has_matrices_ ? of_.left_.free : of_.left_.by_result, kTileSide),
        right_lines_(has_matrices_ ? of_.right_.free : of_.right_.by_result, kTileSide),
        left_terms_(of_.left_.summed, kRunLength),
        right_terms_(of_.right_.summed, kRunLength) {
    const int64_t height =
        round_up(std::min(has_matrices_ ? rows_ : of_.result_size(), kTileSide), kBlockRows);
    const int64_t width = has_matrices_ ? round_up(std::min(columns_, kTileSide), kBlockColumns) : height;
    left_.resize(height * std::min(depth(), kRunLength));
    right_.resize(width * std::min(depth(), kRunLength));
    sums_.resize(has_matrices_ ? height * width : height);
    lost_.resize(sums_.size());
  }

  int64_t tiles() const {
    if (!has_matrices_) return ceil_div(of_.result_size(), kTileSide);
    return of_.left_.batch.points() * ceil_div(rows_, kTileSide) * ceil_div(columns_, kTileSide);
  }

  void add_tile(int64_t tile) {
    std::ranges::fill(sums_, 0);
    std::ranges::fill(lost_, 0);
    if (!has_matrices_) return add_dot_products(tile * kTileSide);
    const int64_t across = ceil_div(columns_, kTileSide);
    const int64_t down = ceil_div(rows_, kTileSide);
    add_matrix_product(tile / across / down, tile / across % down * kTileSide, tile % across * kTileSide);
  }

 private:
  int64_t depth() const { return of_.terms_per_sum(); }

  void add_matrix_product(int64_t batch, int64_t first_row, int64_t first_column) {
    const std::span<const int64_t> rows = left_lines_.from(first_row);
    const std::span<const int64_t> columns = right_lines_.from(first_column);
    const int64_t pitch = round_up(std::ssize(columns), kBlockColumns);
    const int64_t left_origin = of_.left_.batch.offset_of(batch);
    const int64_t right_origin = of_.right_.batch.offset_of(batch);
    for (int64_t first = 0; first < depth(); first += kRunLength) {
      const int64_t run = std::min(kRunLength, depth() - first);
      gather(task_.left, left_origin, {rows, run}, {left_terms_.from(first), 1}, left_.data());
      gather(task_.right, right_origin, {right_terms_.from(first), pitch}, {columns, 1}, right_.data());
      // Blocks at the edges compute on stale numbers too, into sums that are never stored.
      for (int64_t row = 0; row < std::ssize(rows); row += kBlockRows) {
        for (int64_t column = 0; column < pitch; column += kBlockColumns) {
          multiply_block(&left_[row * run], &right_[column], run, pitch, &sums_[row * pitch + column],
                         &lost_[row * pitch + column]);
        }
      }
    }
    for (int64_t row = 0; row < std::ssize(rows); ++row) {
      store(row * pitch, std::ssize(columns), (batch * rows_ + first_row + row) * columns_ + first_column);
    }
  }

  void add_dot_products(int64_t first_element) {
    const std::span<const int64_t> left_starts = left_lines_.from(first_element);
    const std::span<const int64_t> right_starts = right_lines_.from(first_element);
    const int64_t count = std::ssize(left_starts);
    for (int64_t first = 0; first < depth(); first += kRunLength) {
      const int64_t run = std::min(kRunLength, depth() - first);
      gather(task_.left, 0, {left_starts, run}, {left_terms_.from(first), 1}, left_.data());
      gather(task_.right, 0, {right_starts, run}, {right_terms_.from(first), 1}, right_.data());
      for (int64_t element = 0; element < count; ++element) {
        Number sum = 0;
        for (int64_t k = element * run; k < (element + 1) * run; ++k) sum += left_[k] * right_[k];
        add_compensated(sum, sums_[element], lost_[element]);
      }
    }
    store(0, count, first_element);
  }

  void store(int64_t first_sum, int64_t count, int64_t first_element) {
    Number* result = task_.result + first_element * task_.step;
    for (int64_t index = 0; index < count; ++index) {
      const Number sum = sums_[first_sum + index];
      result[index * task_.step] +=
          task_.factor * (std::isfinite(sum) ? sum + lost_[first_sum + index] : sum);
    }
  }

  const Contraction& of_;
  Task task_;
  int64_t rows_;
  int64_t columns_;
  bool has_matrices_;
  OffsetWindow left_lines_, right_lines_, left_terms_, right_terms_;
  std::vector<Number> left_, right_, sums_, lost_;
};

Contraction::Contraction(const Layout& left, const Layout& right, const Variables& kept,
                         const Extents& extents, int threads)
    : Contraction(Roles(left, right, kept, extents), left, right, extents, threads) {}

Contraction::Contraction(const Roles& roles, const Layout& left, const Layout& right, const Extents& extents,
                         int threads)
    : left_(roles.side(left, roles.rows, extents)),
      right_(roles.side(right, roles.columns, extents)),
      threads_(threads) {
  const Variables variables = roles.of_result();
  int64_t stride = 1;
  for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
    result_layout_[*variable] = stride;
    stride *= extents[*variable];
  }
}

template <typename Number>
void Contraction::add_in(Number factor, Plane left, Plane right, Number* result, int step) const {
  constexpr double kLeastWorkToShare = 1e6;
  if (result_size() == 0 || terms_per_sum() == 0) return;
  const typename Worker<Number>::Task task = {factor, left, right, result, step};
  std::vector<Worker<Number>> workers;
  workers.emplace_back(*this, task);
  const int64_t tiles = workers.front().tiles();
  const double work = static_cast<double>(result_size()) * static_cast<double>(terms_per_sum());
  const int shares = work < kLeastWorkToShare ? 1 : static_cast<int>(std::min<int64_t>(threads_, tiles));
  while (std::ssize(workers) < shares) workers.emplace_back(*this, task);

  const int64_t tiles_per_turn = ceil_div(tiles, 64 * shares);
  std::atomic<int64_t> next = 0;
  for_each_share(shares, [&](int share) {
    for (int64_t first = 0; (first = next.fetch_add(tiles_per_turn)) < tiles;) {
      for (int64_t tile = first; tile < std::min(first + tiles_per_turn, tiles); ++tile)
        workers[share].add_tile(tile);
    }
  });
}

void Contraction::add(double factor, Plane left, Plane right, double* result, int step) const {
  add_in(factor, left, right, result, step);
}

void Contraction::add_wrapping(Plane left, Plane right, Wrapping* result) const {
  add_in<Wrapping>(1, left, right, result, 1);
}

}  // namespace mlc::reference
