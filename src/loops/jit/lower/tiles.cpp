#include "loops/jit/lower/tiles.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "loops/ir/simplify.h"
#include "loops/jit/lower/accumulators.h"
#include "loops/jit/lower/lane_analysis.h"
#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

/// A loop that would unroll into more runs as a serial one.
constexpr int64_t kMostUnrolledOperations = 4096;
/// The passes in a piece of a long sum, where each has a loop of its own.
constexpr int64_t kPassesAroundLoops = 64;

/// A constant number of passes that covers those of a loop.
struct Window {
  Expr start;
  int64_t passes = kMaxSize;
  /// Whether the loop fills it unless other bounds cut it short, as after a split.
  bool is_usual = false;

  /// Of two equally narrow windows, that with the simpler start moves less often.
  auto rank() const { return std::tuple(passes, !is_usual, !start.as_integer(), start.size()); }
};

Window narrowest_window(const For& loop, const Ranges& ranges) {
  std::vector<Expr> starts = operands_of(Op::Max, loop.begin);
  starts.emplace_back(interval_of(loop.begin, ranges).lowest);
  Window best;
  for (const Expr& start : starts) {
    if (!interval_of(start, ranges).is_within(-kMaxSize, kMaxSize)) continue;
    for (const Expr& end : operands_of(Op::Min, loop.end)) {
      const For arms{"", start, end};
      const Window window{start, most_passes(arms, ranges),
                          &start != &starts.back() && constant_passes(arms)};
      if (window.rank() < best.rank()) best = window;
    }
  }
  return best;
}

For in_window(For loop, const Window& window) {
  const Expr value = window.start + Expr::variable(loop.variable);
  Expr is_within = ir::truth(true);
  for (const Expr& arm : operands_of(Op::Max, loop.begin))
    is_within = both(is_within, is_at_most(arm, value));
  for (const Expr& arm : operands_of(Op::Min, loop.end)) is_within = both(is_within, is_less(value, arm));
  loop.body = {ir::If{is_within, substitute(std::move(loop.body), {{loop.variable, value}})}};
  loop.begin = 0;
  loop.end = window.passes;
  return loop;
}

bool sums_float32(const Body& body, const std::string& variable) {
  return std::ranges::any_of(statements_in<ir::Store>(body), [&](const ir::Store* store) {
    return store->update == ir::Update::Add && store->value.type() == Type::Float32 &&
           updates_in_place(*store, variable);
  });
}

For in_pieces(For loop, int64_t length) {
  For pieces{loop.variable + "\npiece", 0, (loop.end - loop.begin + (length - 1)) / length};
  loop.begin = loop.begin + Expr::variable(pieces.variable) * length;
  loop.end = min(loop.end, loop.begin + length);
  pieces.body.emplace_back(std::move(loop));
  return pieces;
}

class TileShaper {
 public:
  explicit TileShaper(Target target) : target_(target) {}

  void shape(Body& body, const Ranges& ranges) {
    for (ir::Stmt& stmt : std::exchange(body, {})) {
      For* loop = stmt.as<For>();
      if (loop != nullptr && loop->kind == LoopKind::Vectorized &&
          !is_register_tile(narrowest_window(*loop, ranges), *loop, ranges)) {
        for (For& part : peel_borders(std::move(*loop), ranges)) {
          shape(part, ranges);
          body.emplace_back(std::move(part));
        }
        continue;
      }
      if (loop != nullptr) shape(*loop, ranges);
      if (auto* branch = stmt.as<ir::If>()) shape(branch->body, ranges);
      body.push_back(std::move(stmt));
    }
  }

 private:
  void shape(For& loop, const Ranges& ranges) {
    // Bounds that load are read once, since the body may change them.
    if (loop.kind != LoopKind::Serial && has_plain_bounds(loop) && !constant_passes(loop)) {
      const Window window = narrowest_window(loop, ranges);
      if (gains_from(window, loop, ranges)) loop = in_window(std::move(loop), window);
    }
    const Ranges inside = ranges_inside(loop, ranges);
    around_.push_back(loop.variable);
    shape(loop.body, inside);
    around_.pop_back();

    if (loop.kind == LoopKind::Unrolled) {
      const int64_t most =
          kMostUnrolledOperations / std::max<int64_t>(size_of(loop.body, inside, target_).operations, 1);
      if (constant_passes(loop).value_or(kMaxSize) > most) loop.kind = LoopKind::Serial;
    }
    if (has_plain_bounds(loop) && most_passes(loop, ranges) > Accumulators::kMostTermsInSequence &&
        sums_float32(loop.body, loop.variable)) {
      const int lanes = loop.kind == LoopKind::Vectorized ? lanes_of(loop, ranges, target_) : 1;
      const int64_t passes = size_of(loop.body, inside, target_).has_loops
                                 ? kPassesAroundLoops
                                 : Accumulators::kMostTermsInSequence / 2;
      if (most_passes(loop, ranges) > 2 * passes * lanes) loop = in_pieces(std::move(loop), passes * lanes);
    }
  }

  bool is_short(const Window& window, const For& loop, const Ranges& ranges) const {
    return window.passes <= kMostVectorsInTile * lanes_of(loop, ranges, target_);
  }

  /// Masks cost more than a tail, unless they are seldom needed or let sums stay in registers.
  bool gains_from(const Window& window, const For& loop, const Ranges& ranges) const {
    if (loop.kind == LoopKind::Unrolled) return window.passes <= kMostUnrolledOperations;
    if (!is_short(window, loop, ranges)) return false;
    return window.is_usual || is_register_tile(window, loop, ranges) ||
           size_of(loop.body, ranges_inside(loop, ranges), target_).has_loops;
  }

  /// Whether a loop further out could keep the sums of a vectorized loop in registers.
  bool is_register_tile(const Window& window, const For& loop, const Ranges& ranges) const {
    return is_short(window, loop, ranges) && !accumulates(loop.body, loop.variable) &&
           std::ranges::any_of(around_, [&](const std::string& variable) {
             return accumulates(loop.body, variable) && !mentions(window.start, variable);
           });
  }

  Target target_;
  std::vector<std::string> around_;
};

}  // namespace

Body shape_tiles(Body body, const Ranges& ranges, Target target) {
  TileShaper(target).shape(body, ranges);
  return add_whole_versions(simplify(std::move(body), ranges), ranges, target);
}

}  // namespace mlc::jit
