// A product and the statements around it, such as a bias and an activation, each make a pass over arrays that
// may not fit the cache. If they all index the leading axes of what they write by loops of their own, they
// can run block by block instead, and their temporaries shrink to one block. The price is that the product
// reads its operands again for each block.

#include <algorithm>
#include <cmath>
#include <span>

#include "loops/ir/simplify.h"
#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/producer.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

constexpr ptrdiff_t kMostStatements = 12;
/// The rows of a block are long enough to be prefetched, and its sides are multiples of any register tile's.
constexpr int64_t kShortestRow = 128;
constexpr int64_t kRowUnit = 64;
constexpr int64_t kSideUnit = 16;

/// The loops at the top of a statement. None unless it consists of such loops.
std::vector<const For*> nests_in(const Stmt& stmt) {
  if (stmt.as<For>()) return {stmt.as<For>()};
  std::vector<const For*> nests;
  if (!stmt.as<Block>() || !stmt.as<Block>()->locals.empty()) return nests;
  for (const Stmt& inner : *body_of(stmt)) nests.push_back(inner.as<For>());
  return std::ranges::count(nests, nullptr) == 0 ? nests : std::vector<const For*>();
}

/// Consecutive statements, and the best blocks for them.
class Run {
 public:
  Run(std::span<const Stmt> statements, const Place& top, const Machine& machine) : top_(top) {
    for (const Stmt& stmt : statements) {
      for (const For* nest : nests_in(stmt)) {
        nests_.push_back({stmt.as<Block>() ? stmt.as<Block>()->name : "", nest, accesses_in(*nest)});
        std::erase_if(nests_.back().accesses, [](const Access& access) { return access.local; });
        for (const Access& access : nests_.back().accesses) {
          if (access.is_write()) written_.insert(access.array);
        }
      }
    }
    while (add_axis()) continue;
    choose_sides(machine);
  }

  /// In elements that need not pass between L2 and memory.
  double gain() const { return gain_; }

  /// `temporaries` are those that only the run uses.
  For in_blocks(std::vector<Array> temporaries, const AutomaticOptions& options) const {
    Band blocks;
    std::vector<Expr> origin;
    Place place = top_;
    for (const Nest& nest : nests_) place.variables.merge(loop_variables_in({*nest.outermost}));
    for (size_t axis = 0; axis < sides_.size(); ++axis) {
      const std::string variable = free_variable("", concat("block", axis), place.variables);
      blocks.loops.push_back({variable, 0, ceil_div(extents_[axis], sides_[axis]), LoopKind::Parallel});
      origin.push_back(Expr::variable(variable) * sides_[axis]);
    }
    // Each nest gets a block of its own, so that it can share loops with the next.
    Body body;
    for (const Nest& nest : nests_)
      body.emplace_back(Block{nest.tensor, {}, narrowed(*nest.outermost, nest.variables, origin)});
    for (Array& array : temporaries) {
      std::ranges::copy(sides_, array.shape.begin());
      body = reindexed(std::move(body), array.name, [&](std::vector<Expr> indices) {
        std::transform(origin.begin(), origin.end(), indices.begin(), indices.begin(),
                       [](const Expr& first, const Expr& index) { return index - first; });
        return indices;
      });
    }
    place = top_.with_locals(temporaries);
    for (const For& loop : blocks.loops) place = place.inside(loop);
    Block scope{"", std::move(temporaries), simplify(std::move(body), place.facts)};
    schedule_statements(scope.body, scope.locals, place, options, true);
    blocks.body = {std::move(scope)};
    return blocks.assembled();
  }

  bool writes(const std::string& array) const { return written_.contains(array); }

 private:
  struct Nest {
    std::string tensor;
    const For* outermost;
    std::vector<Access> accesses;
    /// For each axis that can be cut.
    Names variables;
  };

  const Array& array_of(const std::string& name) const {
    return *std::ranges::find(*top_.arrays, name, &Array::name);
  }
  double elements_of(const std::string& name) const {
    return static_cast<double>(element_count(constant_shape(array_of(name))));
  }

  /// The next axis can be cut if each nest indexes it, in all that the run writes, by one of its outer loops.
  bool add_axis() {
    const size_t axis = extents_.size();
    std::set<Expr> extents;
    for (Nest& nest : nests_) {
      std::set<Expr> indices;
      for (const Access& access : nest.accesses) {
        if (!writes(access.array)) continue;
        if (access.indices.size() <= axis) return false;
        indices.insert(access.indices[axis]);
        extents.insert(array_of(access.array).shape[axis]);
      }
      const For* loop = nest.outermost;
      while (loop && !indices.contains(Expr::variable(loop->variable))) loop = only_loop_in(*loop);
      if (indices.size() != 1 || !loop || loop->begin != Expr(0) ||
          std::ranges::count(nest.variables, loop->variable) > 0)
        return false;
      extents.insert(loop->end);
      nest.variables.push_back(loop->variable);
    }
    if (extents.size() == 1) extents_.push_back(extents.begin()->integer());
    return extents.size() == 1;
  }

  bool is_row(size_t axis) const {
    return std::ranges::all_of(
        written_, [&](const std::string& name) { return array_of(name).shape.size() == axis + 1; });
  }

  double count_blocks(const Shape& sides, const std::function<bool(size_t)>& is_counted) const {
    double blocks = 1;
    for (size_t axis = 0; axis < sides.size(); ++axis)
      blocks *= is_counted(axis) ? static_cast<double>(ceil_div(extents_[axis], sides[axis])) : 1;
    return blocks;
  }

  double elements_read_again(const Shape& sides) const {
    double elements = 0;
    for (const Nest& nest : nests_) {
      for (const Access& access : nest.accesses) {
        if (writes(access.array)) continue;
        const auto is_free = [&](size_t axis) {
          return std::ranges::none_of(
              access.indices, [&](const Expr& index) { return mentions(index, nest.variables[axis]); });
        };
        const auto is_free_side = [&](size_t axis) { return is_free(axis) && !is_row(axis); };
        // What runs along the rows must be packed for each block. The other operand is only broadcast.
        elements += elements_of(access.array) * (count_blocks(sides, is_free) - 1) *
                    (count_blocks(sides, is_free_side) > 1 ? 2 : 0.25);
      }
    }
    return elements;
  }

  /// Along the axis where that costs least. Absent if no side can be halved.
  std::optional<Shape> halved(const Shape& sides) const {
    std::optional<Shape> best;
    for (size_t axis = 0; axis < sides.size(); ++axis) {
      if (sides[axis] < 2 * (is_row(axis) ? kShortestRow : 1)) continue;
      Shape half = sides;
      const int64_t unit = sides[axis] > 2 * kSideUnit ? kSideUnit : 1;
      half[axis] = round_up(ceil_div(sides[axis], 2), is_row(axis) ? kRowUnit : unit);
      if (!best || elements_read_again(half) < elements_read_again(*best)) best = half;
    }
    return best;
  }

  void choose_sides(const Machine& machine) {
    double bytes = 0;
    double passing = 0;
    for (const std::string& name : written_) {
      const auto touches = [&](const Nest& nest) {
        return std::ranges::count(nest.accesses, name, &Access::array) > 0;
      };
      const auto passes = static_cast<double>(std::ranges::count_if(nests_, touches) - 1);
      if (passes > 0) bytes += elements_of(name) * bytes_of(array_of(name).type);
      // An output has to go to memory once, but a temporary never.
      passing += passes * elements_of(name) * (array_of(name).role == Array::Role::Temporary ? 2 : 1);
    }
    const double room = static_cast<double>(machine.caches().l2) / 2;
    if (bytes <= 4 * room * machine.threads) return;
    for (std::optional<Shape> sides = halved(extents_); sides; sides = halved(*sides)) {
      const double blocks = count_blocks(*sides, [](size_t) { return true; });
      const double price = elements_read_again(*sides);
      const double gain = passing * std::sqrt(std::min(1.0, room * blocks / bytes)) - price;
      const bool is_sure = price == 0 || bytes <= 4 * room * blocks;
      if (is_sure && gain > gain_ && is_shared_evenly(static_cast<int64_t>(blocks), machine.threads))
        std::tie(gain_, sides_) = std::pair(gain, *sides);
    }
  }

  /// The passes of a nest that lie in one block.
  Body narrowed(For loop, const Names& variables, const std::vector<Expr>& origin) const {
    if (only_loop_in(loop)) loop.body = narrowed(*only_loop_in(loop), variables, origin);
    const auto axis = static_cast<size_t>(std::ranges::find(variables, loop.variable) - variables.begin());
    if (axis >= sides_.size()) return {std::move(loop)};
    if (sides_[axis] == 1) return substitute(loop.body, {{loop.variable, origin[axis]}});
    loop.body =
        substitute(std::move(loop.body), {{loop.variable, origin[axis] + Expr::variable(loop.variable)}});
    loop.end = min(sides_[axis], loop.end - origin[axis]);
    return {std::move(loop)};
  }

  std::set<std::string> written_;
  const Place& top_;
  std::vector<Nest> nests_;
  /// Of the axes that can be cut.
  Shape extents_;
  Shape sides_;
  double gain_ = 0;
};

}  // namespace

void run_in_blocks(Program& program, const AutomaticOptions& options) {
  const Place top = Place::top_of(program);
  const auto has_product = [&](const Stmt& stmt) {
    // One that is tiled already is a product on some other shape than a box.
    return std::ranges::any_of(
        nests_in(stmt), [&](const For* nest) { return is_dense_product(*nest, top) || is_tiled(*nest); });
  };
  for (auto first = program.body.begin(); first != program.body.end(); ++first) {
    std::optional<Run> best;
    auto best_end = first;
    for (auto end = first; end != program.body.end() && end - first < kMostStatements;) {
      if (nests_in(*end).empty() || is_named_by(*end, options)) break;
      if (std::none_of(first, ++end, has_product)) continue;
      Run run({first, end}, top, options.machine);
      if (run.gain() <= (best ? best->gain() : 0)) continue;
      best.emplace(std::move(run));
      best_end = end;
    }
    if (!best) continue;
    std::set<std::string> needed = arrays_touched({program.body.begin(), first});
    needed.merge(arrays_touched({best_end, program.body.end()}));
    const auto own = std::ranges::stable_partition(program.arrays, [&](const Array& array) {
      return array.role != Array::Role::Temporary || !best->writes(array.name) || needed.contains(array.name);
    });
    *first = best->in_blocks({own.begin(), own.end()}, options);
    program.body.erase(first + 1, best_end);
    program.arrays.erase(own.begin(), own.end());
  }
}

}  // namespace mlc::ir
