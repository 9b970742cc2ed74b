#include <algorithm>

#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/lower/margins.h"
#include "loops/jit/lower/tiles.h"

namespace mlc::jit {
namespace {

/// On any path, so many loops may take their guarded version before the rest are left as they are.
constexpr int kMostGuardedChoices = 2;
constexpr int kMostVersionedLoops = 64;
constexpr int64_t kMostOperationsToVersion = 2048;
constexpr int64_t kMostTaps = 16;

/// Takes out of a loop's tiles the guards that a condition further out can vouch for.
class GuardRemover {
 public:
  /// With `may_move`, the conditions may be linear in the variable of the loop.
  GuardRemover(Target target, Holds holds, bool may_move)
      : target_(target), holds_(holds), may_move_(may_move) {}

  /// Each is at least 0 if its guard holds in all passes of the tile, or in some.
  std::vector<Linear> margins;

  Expr all_margins_hold() const {
    Expr all = ir::truth(true);
    for (const Linear& margin : margins) all = both(all, is_at_most(0, to_expr(margin)));
    return all;
  }

  void remove(For& loop, const Ranges& ranges) {
    loops_.push_back(&loop);
    remove(loop.body, ranges_inside(loop, ranges));
    loops_.pop_back();
  }

 private:
  void remove(Body& body, const Ranges& ranges) {
    for (ir::Stmt& stmt : body) {
      if (auto* loop = stmt.as<For>()) remove(*loop, ranges);
      auto* branch = stmt.as<ir::If>();
      if (branch == nullptr) continue;
      Expr kept = ir::truth(true);
      for (const Expr& guard : conjuncts_of(branch->condition)) {
        const std::optional<Linear> margin = margin_in_tile(guard, ranges);
        if (!margin) kept = both(kept, guard);
        if (margin && std::ranges::count(margins, *margin) == 0) margins.push_back(*margin);
      }
      branch->condition = kept;
      remove(branch->body, ranges);
    }
  }

  /// That of the guard over the passes of the tile.
  std::optional<Linear> margin_in_tile(const Expr& guard, const Ranges& ranges) const {
    std::optional<Linear> margin = margin_of(guard, ranges);
    bool cuts_tile = false;
    for (auto around = loops_.rbegin(); margin && around != loops_.rend(); ++around) {
      const For& loop = **around;
      if (!margin->is_linear_in(loop.variable)) return std::nullopt;
      if (margin->coefficient_of(loop.variable) == 0 || (may_move_ && &loop == loops_.front())) continue;
      // A short loop, as over the taps of a filter, moves the edge so little that few more tiles meet it.
      const bool is_short = loop.kind == LoopKind::Serial &&
                            constant_passes(loop).value_or(INT64_MAX) <= kMostTaps && cuts_tile &&
                            &loop != loops_.front();
      margin =
          is_short || is_tile_loop(loop, ranges, target_) ? margin_over(loop, *margin, holds_) : std::nullopt;
      cuts_tile = true;
    }
    const std::optional<ir::Interval> range = margin ? exact_interval_of(*margin, ranges) : std::nullopt;
    return cuts_tile && range && range->highest >= 0 ? margin : std::nullopt;
  }

  Target target_;
  Holds holds_;
  bool may_move_;
  std::vector<const For*> loops_;
};

/// The vectorized loop in a perfect nest around updates, which may run in any order, if guards depend on it.
For* guarded_vector_loop(For& nest) {
  For* vectorized = nullptr;
  bool is_guarded = false;
  Body* body = &nest.body;
  for (; body->size() == 1 && body_of(body->front()) != nullptr; body = body_of(body->front())) {
    For* loop = body->front().as<For>();
    if (loop != nullptr && loop->kind == LoopKind::Vectorized) vectorized = loop;
    if (const auto* branch = body->front().as<ir::If>())
      is_guarded |= vectorized != nullptr && mentions(branch->condition, vectorized->variable);
  }
  const std::set<std::string> read = arrays_read(nest.body);
  const bool may_reorder = std::ranges::all_of(*body, [&](const ir::Stmt& stmt) {
    const auto* store = stmt.as<ir::Store>();
    return store != nullptr && store->update == ir::Update::Add && !read.contains(store->array);
  });
  return is_guarded && may_reorder ? vectorized : nullptr;
}

class Versioner {
 public:
  explicit Versioner(Target target) : target_(target) {}

  Body with_versions(Body body, const Ranges& ranges, int choices) {
    Body result;
    for (ir::Stmt& stmt : body) {
      if (auto* branch = stmt.as<ir::If>())
        branch->body = with_versions(std::move(branch->body), ranges, choices);
      if (auto* loop = stmt.as<For>()) {
        std::ranges::move(versions_of(std::move(*loop), ranges, choices), std::back_inserter(result));
      } else {
        result.push_back(std::move(stmt));
      }
    }
    return result;
  }

 private:
  /// Inside a vectorized loop, a condition might differ from lane to lane.
  For with_inner_versions(For loop, const Ranges& ranges, int choices) {
    if (loop.kind != LoopKind::Vectorized)
      loop.body = with_versions(std::move(loop.body), ranges_inside(loop, ranges), choices);
    return loop;
  }

  /// A tile with masks takes its vectors one at a time, since few of them are partial, and some may be empty.
  For guarded_version(For loop, const Ranges& ranges, int choices, bool is_innermost) {
    For* vectorized =
        is_innermost && accumulates(loop.body, loop.variable) ? guarded_vector_loop(loop) : nullptr;
    const int64_t passes =
        vectorized != nullptr && vectorized->begin == 0 ? *constant_passes(*vectorized) : 0;
    const int lanes = passes > 0 ? lanes_of(*vectorized, ranges_inside(loop, ranges), target_) : 1;
    if (passes <= lanes || passes % lanes != 0) return with_inner_versions(std::move(loop), ranges, choices);

    For strips{vectorized->variable + "\nstrip", 0, passes / lanes};
    const Expr value = Expr::variable(strips.variable) * lanes + Expr::variable(vectorized->variable);
    vectorized->body = substitute(std::move(vectorized->body), {{vectorized->variable, value}});
    vectorized->end = lanes;
    const Ranges inside = ranges_inside(strips, ranges);
    For unguarded = loop;
    GuardRemover remover(target_, Holds::InSome, false);
    remover.remove(unguarded, inside);
    strips.body = {ir::If{remover.all_margins_hold(), versions_of(std::move(loop), inside, 1)}};
    return strips;
  }

  Body versions_of(For loop, const Ranges& ranges, int choices) {
    if (statements_in<ir::If>(loop.body).empty() || loops_left_ <= 0) return {std::move(loop)};

    const BodySize size = size_of(loop.body, ranges_inside(loop, ranges), target_);
    const bool is_innermost = loop.kind == LoopKind::Serial && !size.has_loops && has_plain_bounds(loop);
    for (const bool may_move : {false, true}) {
      if (choices == 0 || size.operations > kMostOperationsToVersion || (may_move && !is_innermost)) break;
      For whole = loop;
      GuardRemover remover(target_, Holds::InAll, may_move);
      remover.remove(whole, ranges);
      if (remover.margins.empty()) continue;
      --loops_left_;
      if (may_move) {
        Body parts;
        for (For& part : cut_at_margins(loop, std::move(whole), remover.margins, ranges))
          parts.emplace_back(guarded_version(std::move(part), ranges, 0, true));
        return parts;
      }
      const Expr is_whole = remover.all_margins_hold();
      return {ir::If{is_whole, versions_of(std::move(whole), ranges, choices)},
              ir::If{negation_of(is_whole),
                     {guarded_version(std::move(loop), ranges, choices - 1, is_innermost)}}};
    }
    return {guarded_version(std::move(loop), ranges, choices, is_innermost)};
  }

  Target target_;
  int loops_left_ = kMostVersionedLoops;
};

}  // namespace

Body add_whole_versions(Body body, const Ranges& ranges, Target target) {
  return Versioner(target).with_versions(std::move(body), ranges, kMostGuardedChoices);
}

}  // namespace mlc::jit
