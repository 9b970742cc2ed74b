#include <algorithm>

#include "loops/ir/simplify.h"
#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/reshape.h"
#include "loops/schedule/step.h"
#include "support/arithmetic.h"

namespace mlc::ir {
namespace {

/// An inner loop of fewer vectors loses much to its start and its last, partial vector.
constexpr int64_t kVectorsInLongLoop = 16;
/// A tile of a transposition. Its strided side stays in the first cache, even if all its lines map to few
/// sets.
constexpr int64_t kTransposedRows = 64;
constexpr int64_t kTransposedColumns = 16;
/// Of accumulators in memory: they fit the first cache, and make runs long enough to be prefetched.
constexpr int64_t kVectorsInStrip = 128;
constexpr int64_t kRowsInRegisterTile = 4;

/// The largest factor up to `most` that divides the passes, unless that is much smaller.
int64_t fitting_factor(int64_t passes, int64_t most) {
  for (int64_t factor = most; 2 * factor > most; --factor) {
    if (passes % factor == 0) return factor;
  }
  return std::min(passes, most);
}

/// Rearranges one nest around a chosen vector loop. Its steps may be refused.
class Tiler {
 public:
  Tiler(const For& nest, const NestProfile& profile, size_t vector, const Place& place,
        const AutomaticOptions& options)
      : band_(band_of(nest, profile.loops().size())),
        profile_(profile),
        vector_(vector),
        place_(place),
        options_(options) {
    for (const NestProfile::Loop& loop : profile.loops()) {
      (loop.is_reduction ? reductions_ : outer_).push_back(loop.variable);
    }
  }

  /// The vector loop goes innermost, and that is all.
  For plain() && {
    outer_ = band_.variables();
    reductions_.clear();
    move_inside(vector_, LoopKind::Vectorized);
    return finish();
  }

  For tiled() && {
    if (!profile_.has_reduction()) {
      tile_transposition();
    } else if (profile_.loops()[vector_].is_reduction) {
      tile_dot_products();
    } else {
      tile_accumulators();
    }
    return finish();
  }

 private:
  /// Keeps each cache line that the vector loop crosses in use until all of it has been read.
  void tile_transposition() {
    for (const NestProfile::Stream& stream : profile_.streams()) {
      const auto along = static_cast<size_t>(std::ranges::find(stream.strides, 1) - stream.strides.begin());
      if (along == stream.strides.size() || stream.strides[vector_].value_or(0) <= 1) continue;
      // Most tiles of a small triangle would lie on its edge.
      if (profile_.loops()[along].is_limit && profile_.loops()[along].passes <= 2 * kTransposedRows) break;
      cut(along, kTransposedRows, LoopKind::Serial);
      return cut(vector_, kTransposedColumns, LoopKind::Vectorized);
    }
    move_vectors_inside();
  }

  /// Several dot products at once share their loads.
  void tile_dot_products() {
    move_inside(vector_, LoopKind::Vectorized);
    int64_t most = kRowsInRegisterTile;
    int64_t registers = accumulator_registers();
    for (size_t loop = profile_.loops().size(); loop-- > 0 && most > 1;) {
      if (!profile_.shares_loads(loop)) continue;
      const int64_t factor = fitting_factor(profile_.loops()[loop].passes, most);
      cut(loop, factor, LoopKind::Unrolled);
      registers /= factor;
      most = std::min(most, registers);
    }
  }

  void tile_accumulators() {
    const int64_t vectors = ceil_div(profile_.loops()[vector_].passes, profile_.lanes());
    std::optional<size_t> rows;
    for (size_t loop = 0; loop < profile_.loops().size(); ++loop) {
      // Rows whose sums differ would need a mask each.
      if (loop != vector_ && profile_.shares_loads(loop) && !profile_.loops()[loop].is_limit) rows = loop;
    }
    int64_t depth = 1;
    for (const NestProfile::Loop& loop : profile_.loops()) {
      if (loop.is_reduction) {
        depth = std::min(depth * std::min(loop.passes, kVectorsInStrip), kVectorsInStrip);
      }
    }
    // A tile that is wider than a band would lie mostly outside it.
    const std::optional<int64_t> band_width = profile_.loops()[vector_].band_width;
    const int64_t most_columns =
        std::clamp<int64_t>(band_width.value_or(INT64_MAX) / profile_.lanes(), 1,
                            accumulator_registers() / (rows ? kRowsInRegisterTile : 2));
    // Where nothing is read twice, memory is the limit, and it likes long runs.
    if (!rows && (depth == kVectorsInStrip || profile_.loops()[vector_].slides) && vectors > most_columns &&
        profile_.reads_once()) {
      return tile_strips(vectors);
    }
    if (rows) {
      cut(*rows, fitting_factor(profile_.loops()[*rows].passes, kRowsInRegisterTile), LoopKind::Unrolled);
    }
    // A single row needs all its sums to hide their latency, and a long one has little to lose at its end.
    const bool is_long_row = !rows && vectors >= kVectorsInStrip;
    cut(vector_, (is_long_row ? most_columns : fitting_factor(vectors, most_columns)) * profile_.lanes(),
        LoopKind::Vectorized);
  }

  void tile_strips(int64_t vectors) {
    // Strips of a triangle would be uneven work. Threads share its sum instead.
    const bool is_ragged = std::ranges::any_of(profile_.loops(), &NestProfile::Loop::is_limit);
    if (is_ragged && !profile_.loops()[vector_].band_width) return move_inside(vector_, LoopKind::Vectorized);
    // A single strip stays whole, and is shared among threads by its rows.
    const int64_t strips = vectors <= kVectorsInStrip
                               ? 1
                               : round_up(ceil_div(vectors, kVectorsInStrip), options_.machine.threads);
    cut(vector_, ceil_div(vectors, strips) * profile_.lanes(), LoopKind::Vectorized);
    // Rows that are unrolled side by side must update the same elements.
    const auto last = std::ranges::find(profile_.loops(), reductions_.back(), &NestProfile::Loop::variable);
    const auto is_shifted = [&](const NestProfile::Stream& stream) {
      return stream.is_write && stream.strides[last - profile_.loops().begin()] != 0;
    };
    if (is_ragged || std::ranges::any_of(profile_.streams(), is_shifted)) return;
    cut(last - profile_.loops().begin(), kRowsInRegisterTile, LoopKind::Unrolled);
  }

  /// Each pass of a vector loop has its own locals, so a loop with any must be short.
  void move_vectors_inside() {
    const Block* scope = band_.body.size() == 1 ? band_.body.front().as<Block>() : nullptr;
    if (!scope || scope->locals.empty()) return move_inside(vector_, LoopKind::Vectorized);
    cut(vector_, kVectorsInLongLoop * profile_.lanes(), LoopKind::Vectorized);
  }

  int64_t accumulator_registers() const { return facts_of(options_.machine.target).vector_registers / 2; }

  void move_inside(size_t loop, LoopKind kind) {
    const std::string& variable = profile_.loops()[loop].variable;
    std::erase(outer_, variable);
    std::erase(reductions_, variable);
    inner_.emplace_back(variable, kind);
  }

  /// Splits a loop of this extent and kind off another, and moves it inside.
  void cut(size_t loop, int64_t extent, LoopKind kind) {
    if (extent <= 1) return;
    if (extent >= profile_.loops()[loop].passes) return move_inside(loop, kind);
    const std::string& variable = profile_.loops()[loop].variable;
    const For nest = band_.assembled();
    const Names variables = {new_variable(variable + "_outer", nest, place_),
                             new_variable(variable + "_inner", nest, place_)};
    std::ranges::replace(outer_, variable, variables.front());
    std::ranges::replace(reductions_, variable, variables.front());
    inner_.emplace_back(variables.back(), kind);

    const auto position = std::ranges::find(band_.loops, variable, &For::variable);
    // Tiles lie on one grid, also where the first pass moves with the loops around.
    const For whole = std::move(*position);
    const Expr origin = whole.begin.as_integer().value_or(0);
    const Expr first = origin + Expr::variable(variables.front()) * extent;
    const For tiles{variables.front(), (whole.begin - origin) / extent,
                    (whole.end - origin + (extent - 1)) / extent, LoopKind::Serial, whole.is_reduction};
    *position = {variables.back(), max(whole.begin - first, 0), min(extent, whole.end - first),
                 LoopKind::Serial, whole.is_reduction};
    band_.loops.insert(position, tiles);
    const Substitution value = {{variable, first + Expr::variable(variables.back())}};
    band_ = band_of(*simplify(substitute({band_.assembled()}, value), place_.facts).front().as<For>(),
                    band_.loops.size());
  }

  For finish() {
    Names order = joined(outer_, reductions_);
    for (const auto& [variable, kind] : inner_) order.push_back(variable);
    Body nest = simplify({reorder_loops(std::move(band_), order, place_)}, place_.facts);
    Place place = place_;
    For* loop = nest.front().as<For>();
    for (size_t level = 0; level < order.size(); ++level) {
      if (level + inner_.size() >= order.size()) {
        loop->kind = inner_[level + inner_.size() - order.size()].second;
      }
      check_kind(*loop, place);
      if (level + 1 == order.size()) break;
      place = place.inside(*loop);
      loop = loop->body.front().as<For>();
    }
    return std::move(*nest.front().as<For>());
  }

  Band band_;
  const NestProfile& profile_;
  size_t vector_;
  const Place& place_;
  const AutomaticOptions& options_;
  /// The new order: these three, one after the other.
  Names outer_;
  Names reductions_;
  std::vector<std::pair<std::string, LoopKind>> inner_;
};

/// Whether the variable serves only to find elements. Any other use would take a division in a fused loop.
bool only_indexes(const Expr& expr, const std::string& variable) {
  if (expr.op() == Op::Load) return true;
  if (expr.op() == Op::Variable) return expr.name() != variable;
  return std::ranges::all_of(expr.operands(),
                             [&](const Expr& operand) { return only_indexes(operand, variable); });
}

/// Joins the two innermost loops if the last is short, and their elements follow each other in memory.
bool join_short_loops(For& nest, const NestProfile& profile, const Place& place) {
  const size_t depth = profile.loops().size();
  if (depth < 2 || profile.loops().back().passes >= kVectorsInLongLoop * profile.lanes() ||
      !profile.is_contiguous(depth - 2)) {
    return false;
  }
  Band band = band_of(nest, depth);
  Band pair{{band.loops.end() - 2, band.loops.end()}, {}, std::move(band.body)};
  bool is_plain = true;
  for (const For& loop : pair.loops) {
    is_plain &= loop.begin.as_integer() && loop.end.as_integer();
    ir::visit(pair.body, [&](const Stmt& stmt) {
      if (stmt.as<Store>()) is_plain &= only_indexes(stmt.as<Store>()->value, loop.variable);
      if (stmt.as<If>()) is_plain &= only_indexes(stmt.as<If>()->condition, loop.variable);
    });
  }
  if (!is_plain) return false;

  const std::string variable =
      new_variable(pair.loops[0].variable + '_' + pair.loops[1].variable, nest, place);
  For fused = fuse_loops(std::move(pair), variable, place);
  band.body = std::move(fused.body);
  band.loops.resize(depth - 1);
  band.loops.back() = std::move(fused);
  nest = band.assembled();
  return true;
}

}  // namespace

void vectorize_in_place(For& nest, size_t level, const Place& place) {
  if (level > 0 && only_loop_in(nest))
    return vectorize_in_place(*nest.body.front().as<For>(), level - 1, place.inside(nest));
  if (const auto objection = objection_to(nest, LoopKind::Vectorized, place)) refuse_step(*objection);
  nest.kind = LoopKind::Vectorized;
}

For tile_innermost_nest(For nest, const Place& place, const AutomaticOptions& options) {
  NestProfile profile(nest, place, options.machine.target);
  for (bool is_joined = true; is_joined;) {
    if (!attempt([&] { is_joined = join_short_loops(nest, profile, place); })) break;
    if (is_joined) profile = NestProfile(nest, place, options.machine.target);
  }
  const bool may_move = can_keep_initial_values(nest, place);
  for (const size_t vector : profile.vector_candidates()) {
    const auto tiler = [&] { return Tiler(nest, profile, vector, place, options); };
    if (may_move && (attempt([&] { nest = tiler().tiled(); }) || attempt([&] { nest = tiler().plain(); }))) {
      break;
    }
    if (attempt([&] { vectorize_in_place(nest, vector, place); })) break;
  }
  return nest;
}

}  // namespace mlc::ir
