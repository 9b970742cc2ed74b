#include "stur/lower/panel_shape.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "stur/sets/count.h"
#include "support/arithmetic.h"

namespace mlc::stur {
namespace {

/// Packing an element takes about as long as this many uses of it, and a tile's sums take this many terms to
/// repay their way to the target.
constexpr double kFewestUses = 12;
constexpr double kFewestTerms = 6;

double larger_side(const PanelShape& shape) {
  return std::max(shape.sides[0].elements, shape.sides[1].elements);
}

/// Factors go to the columns if they have late axes of the target. Each place to cut is tried.
std::optional<PanelShape> split_factors(const Nest& nest) {
  Exprs factors = nest.factors;
  std::ranges::stable_sort(factors, {}, [&](const Expr& factor) {
    std::vector<bool> uses;
    for (const std::string& variable : std::views::reverse(nest.spatial))
      uses.push_back(ir::mentions(factor, variable));
    return uses;
  });
  std::optional<PanelShape> best;
  for (auto cut = factors.begin(); cut != factors.end(); ++cut) {
    PanelShape shape;
    auto& [rows, columns] = shape.sides;
    rows.factors.assign(factors.begin(), cut);
    columns.factors.assign(cut, factors.end());
    rows.own = except(common(nest.spatial, names_in(rows.factors)), names_in(columns.factors));
    columns.own = except(common(nest.spatial, names_in(columns.factors)), names_in(rows.factors));
    if (rows.own.empty() || columns.own.empty()) continue;
    shape.batch = except(nest.spatial, joined(rows.own, columns.own));
    rows.elements = count_points(nest.region, except(nest.variables(), columns.own));
    columns.elements = count_points(nest.region, except(nest.variables(), rows.own));
    if (!best || larger_side(shape) < larger_side(*best)) best = shape;
  }
  return best;
}

/// What tiles along one variable compute, over what is needed.
class Waste {
 public:
  Waste(const Nest& nest, const std::string& variable)
      : run_(nest.run_of(variable)), width_(nest.region.interval_of(variable).size()) {}

  double operator()(int64_t size) const {
    const double at_end = static_cast<double>(round_up(width_, size)) / static_cast<double>(width_);
    const double at_slopes = 1 + 0.5 * static_cast<double>(size - 1) / run_;
    return run_ < static_cast<double>(width_) ? std::max(at_slopes, (at_end + at_slopes) / 2) : at_end;
  }

 private:
  double run_;
  int64_t width_;
};

/// The sizes of a side's last two variables.
struct SideTile {
  int64_t outer = 1;
  int64_t inner = 1;
  double waste = INFINITY;
};

/// For each count of rows or vectors up to `most`, the least wasteful way to have so many.
std::vector<SideTile> tiles_of_side(const Nest& nest, const Names& own, int64_t most, int64_t unit) {
  const Waste inner(nest, own.back());
  const Waste outer = own.size() > 1 ? Waste(nest, own[own.size() - 2]) : inner;
  std::vector<SideTile> tiles(static_cast<size_t>(most + 1));
  for (int64_t across = 1; across <= (own.size() > 1 ? most : 1); ++across) {
    for (int64_t along = 1; across * along <= most; ++along) {
      const SideTile tile{across, along * unit, inner(along * unit) * outer(across)};
      SideTile& best = tiles[static_cast<size_t>(across * along)];
      if (tile.waste < best.waste) best = tile;
    }
  }
  return tiles;
}

void choose_register_tile(const Lowering& lowering, const Nest& nest, PanelShape& shape) {
  const TargetFacts& facts = lowering.options.machine.facts();
  const int64_t most_vectors = facts.vector_registers / 5;
  const auto rows = tiles_of_side(nest, shape.sides[0].own, facts.most_tile_rows, 1);
  const auto columns = tiles_of_side(nest, shape.sides[1].own, most_vectors, lowering.lanes());
  std::array<SideTile, 2> best;
  double least = INFINITY;
  // Even heights line up better with the vectors that pack them, and with the columns at a diagonal.
  for (int64_t height = 2; height <= facts.most_tile_rows; height += 2) {
    for (int64_t vectors = 1; vectors <= most_vectors && (height + 1) * vectors + 2 <= facts.vector_registers;
         ++vectors) {
      const auto products = static_cast<double>(height * vectors);
      const auto loads = static_cast<double>(height + vectors);
      const double cycles =
          std::max({products / facts.fma_pipes, loads / facts.loads_per_cycle, 1.0 * facts.fma_latency}) +
          loads / 4;
      const std::array tile = {rows[static_cast<size_t>(height)], columns[static_cast<size_t>(vectors)]};
      const double cost = cycles / products * tile[0].waste * tile[1].waste;
      if (cost < least) std::tie(least, best) = std::pair(cost, tile);
    }
  }
  // A tile takes about as long to start and to end as this many terms do.
  constexpr double kTermsOfOverhead = 24;
  const double overhead = 1 + kTermsOfOverhead * count_points(nest.region, nest.spatial) / nest.points();
  shape.cycles_per_point = overhead * best[0].waste * best[1].waste * lowering.model.rates().multiply_add;
  for (size_t side = 0; side < 2; ++side) {
    const Names& own = shape.sides[side].own;
    for (const std::string& variable : own) shape.sizes[variable] = 1;
    shape.sizes[own.back()] = best[side].inner;
    if (own.size() > 1) shape.sizes[own[own.size() - 2]] = best[side].outer;
  }
}

/// Long chunks pass over the target seldom. The panel of a register tile should still be a small part of L2.
void choose_chunks(const Lowering& lowering, const Nest& nest, PanelShape& shape) {
  int64_t room = std::clamp<int64_t>(lowering.options.machine.caches().l2 / 1024, 4, 1024);
  for (const std::string& variable : std::views::reverse(nest.summed)) {
    const int64_t width = nest.region.interval_of(variable).size();
    shape.sizes[variable] = ceil_div(width, ceil_div(width, room));
    room /= shape.sizes[variable];
  }
}

}  // namespace

std::optional<PanelShape> shape_panels(const Lowering& lowering, const Nest& nest) {
  const double points = nest.points();
  if (!lowering.is_large(points) || points < kFewestTerms * count_points(nest.region, nest.spatial))
    return std::nullopt;
  std::optional<PanelShape> shape = split_factors(nest);
  if (!shape || points < kFewestUses * larger_side(*shape)) return std::nullopt;
  const Region product = nest.region.without(shape->sides[0].own) & nest.region.without(shape->sides[1].own);
  if (!(product & nest.region.without(nest.summed)).is_within(nest.region)) return std::nullopt;
  choose_register_tile(lowering, nest, *shape);
  choose_chunks(lowering, nest, *shape);
  return shape;
}

}  // namespace mlc::stur
