#include "stur/lower/panels.h"

#include <algorithm>

#include "stur/sets/count.h"
#include "support/arithmetic.h"

namespace mlc::stur {
namespace {

/// Threads take blocks as they come, and need several each to balance a triangle.
constexpr double kBlocksPerThread = 8;

/// The smaller side is packed whole, and shared. The larger is packed a block at a time, by the thread that
/// uses it.
class PanelWriter {
 public:
  PanelWriter(Lowering& lowering, const Nest& nest, const PanelShape& shape)
      : lowering_(lowering),
        nest_(nest),
        shape_(shape),
        tiling_(nest.region, shape.sizes),
        tiled_(tiling_.apply(nest)) {
    const size_t blocked = shape.sides[1].elements > 1.5 * shape.sides[0].elements ? 1 : 0;
    cut_into_blocks(shape.sides[blocked].own);
    for (size_t side = 0; side < 2; ++side) operands_[side] = operand_for(side, side == blocked);
    blocked_ = &operands_[blocked];
    shared_ = &operands_[1 - blocked];
  }

  ir::Body write() {
    const Names chunks = Tiling::tiles_of(nest_.summed);
    const bool assigns = nest_.overwrites && std::ranges::all_of(chunks, [&](const std::string& chunk) {
                           return tiled_.region.interval_of(chunk).size() == 1;
                         });
    const Machine& machine = lowering_.options.machine;
    const bool threads_batch = count_points(nest_.region, shape_.batch) >= 2 * machine.threads;
    const double forks = threads_batch ? 1 : count_points(tiled_.region, joined(shape_.batch, chunks));
    const bool pays = nest_.points() * shape_.cycles_per_point >= 2 * forks * machine.prices().fork;
    const Names blocks = joined(except(blocked_->tiles, {blocked_->tiles.back()}), {block_});
    const auto multiply_block = [&](const Scope& scope) -> ir::Body {
      const ir::Body tiles = scope.loops(tiled_.region, joined(shared_->tiles, {blocked_->tiles.back()}),
                                         [&](const Scope& tile) { return multiply_tile(tile, assigns); });
      return {ir::Block{"", {blocked_->array}, pack(scope, *blocked_, false) + tiles}};
    };
    const auto multiply_chunk = [&](const Scope& scope) -> ir::Body {
      const ir::Body products = threaded(scope.loops(tiled_.region, blocks, multiply_block),
                                         threads_batch || !pays ? Names() : blocks);
      return {ir::Block{"", {shared_->array}, pack(scope, *shared_, !threads_batch && pays) + products}};
    };
    ir::Body body =
        lowering_.top().loops(tiled_.region, joined(shape_.batch, chunks), multiply_chunk, chunks);
    if (threads_batch && pays) body = threaded(std::move(body), shape_.batch);
    if (!nest_.overwrites || assigns) return body;
    return lowering_.top().loops(nest_.region, nest_.spatial, Lowering::clear(lowering_.target_of(nest_))) +
           body;
  }

 private:
  struct Operand {
    ir::Array array;
    Expr element;
    Expr value;
    /// The side's variables in the order of the panel's axes, and their tiles in the order of the target's.
    Names offsets;
    Names tiles;
    /// Where the side has elements.
    Region region;
    /// Whether a factor is contiguous from one tile to the next.
    bool runs_across_tiles = false;
    /// Rows are only ever broadcast, so those that run along the sum need not be transposed.
    bool keeps_rows = false;
  };

  void cut_into_blocks(const Names& own) {
    const std::string tile = Tiling::tile_of(own.back());
    int64_t panel = 1;
    for (const std::string& variable : joined(own, nest_.summed)) panel *= tiling_.size_of(variable);
    const double share = count_points(tiled_.region, Tiling::tiles_of(own)) / kBlocksPerThread /
                         lowering_.options.machine.threads;
    const int64_t fitting = lowering_.elements_in(lowering_.options.machine.caches().l2) / 2 / panel;
    tiles_per_block_ = std::max<int64_t>(
        1, std::min({fitting, static_cast<int64_t>(share), tiled_.region.interval_of(tile).size()}));
    block_ = own.back() + ".block";
    tiled_.region = tiled_.region.within({place_in_block(tile)}, {tiles_per_block_});
  }

  Expr place_in_block(const std::string& tile) const {
    return Expr::variable(tile) - Expr::variable(block_) * tiles_per_block_;
  }

  Operand operand_for(size_t side, bool is_blocked) {
    const Names& own = shape_.sides[side].own;
    const Names& others = shape_.sides[1 - side].own;
    Nest alone = nest_;
    alone.region = nest_.region.without(others);
    alone.factors = shape_.sides[side].factors;
    alone.coefficient = side == 0 ? nest_.coefficient : 1;
    const auto is_contiguous = [&](const Expr& load) { return lowering_.stride(load, own.back()) == 1; };
    Operand operand{.offsets = own,
                    .tiles = Tiling::tiles_of(own),
                    .runs_across_tiles = std::ranges::any_of(loads_in(alone.factors), is_contiguous)};
    alone = tiling_.apply(alone);
    operand.value = alone.value(lowering_.options.type);
    operand.region = alone.region.without(joined(others, Tiling::tiles_of(others)));
    if (side == 0)
      std::ranges::stable_sort(operand.offsets, {},
                               [&](const std::string& name) { return tiling_.size_of(name); });

    Exprs indices = is_blocked ? Exprs{place_in_block(operand.tiles.back())} : as_variables(operand.tiles);
    Exprs extents;
    for (const std::string& tile : operand.tiles) extents.push_back(*tiled_.region.extent_for(tile));
    if (is_blocked) extents = {tiles_per_block_};
    operand.keeps_rows = side == 0 && !operand.runs_across_tiles;
    for (const std::string& variable :
         operand.keeps_rows ? joined(operand.offsets, nest_.summed) : joined(nest_.summed, operand.offsets)) {
      indices.push_back(Expr::variable(variable));
      extents.emplace_back(tiling_.size_of(variable));
      // An odd multiple of a vector keeps rows and panels from falling into the same sets of the cache.
      if (variable == nest_.summed.back())
        extents.back() = (ceil_div(tiling_.size_of(variable), lowering_.lanes()) | 1) * lowering_.lanes();
    }
    operand.array = lowering_.local(nest_.array + (side == 0 ? ".rows" : ".columns"), extents);
    operand.element = Expr::load(operand.array.name, operand.array.type, indices);
    return operand;
  }

  ir::Body whole_tile(const Names& offsets, const ir::Body& body) const {
    return tiling_.whole_tile(offsets, lowering_.lanes(), body);
  }

  static ir::Body part_of_tile(const Scope& scope, const Region& region, const Names& offsets,
                               const ir::Body& body) {
    return marked(scope.loops(region, offsets, body), offsets.back(), ir::LoopKind::Vectorized);
  }

  ir::Body pack(const Scope& scope, const Operand& operand, bool is_threaded) const {
    const Names tiles = &operand == blocked_ ? Names{operand.tiles.back()} : operand.tiles;
    const Names order = joined(
        joined(operand.runs_across_tiles ? except(tiles, {tiles.back()}) : tiles, nest_.summed), tiles);
    const Region needed = (tiled_.region & scope.known).only(joined(scope.variables, order));
    const Region full = tiling_.full_tiles(operand.region, operand.offsets);
    const ir::Body copy = Lowering::store(operand.element, operand.value, ir::Update::Assign);
    const ir::Body clear = Lowering::clear(operand.element);
    ir::Body body;
    if (operand.keeps_rows) {
      const Names along_rows = joined(joined(tiles, operand.offsets), nest_.summed);
      body = part_of_tile(scope, (needed - full) & tiling_.box(operand.offsets), along_rows, clear) +
             part_of_tile(scope, needed & operand.region, along_rows, copy);
    } else {
      const auto pack_edge = [&](const Scope& edge) {
        return whole_tile(operand.offsets, clear) + part_of_tile(edge, operand.region, operand.offsets, copy);
      };
      body = scope.loops(needed & full, order, whole_tile(operand.offsets, copy)) +
             scope.loops(needed - full, order, pack_edge);
    }
    return is_threaded && lowering_.is_large(8 * count_points(needed, joined(scope.variables, order)))
               ? threaded(body, order)
               : body;
  }

  ir::Body multiply_tile(const Scope& scope, bool assigns) {
    const Names offsets = joined(operands_[0].offsets, operands_[1].offsets);
    Exprs extents;
    for (const std::string& variable : offsets) extents.emplace_back(tiling_.size_of(variable));
    const ir::Array sums = lowering_.local(nest_.array + ".sums", extents);
    const Expr sum = Expr::load(sums.name, sums.type, as_variables(offsets));
    const ir::Body step = Lowering::store(sum, operands_[0].element * operands_[1].element, ir::Update::Add);
    const ir::Body save =
        Lowering::store(lowering_.target_of(tiled_), sum, assigns ? ir::Update::Assign : ir::Update::Add);

    const Region results = tiled_.region.without(joined(nest_.summed, Tiling::tiles_of(nest_.summed)));
    const Region full = tiling_.full_tiles(results, offsets);
    const ir::Body body = whole_tile(offsets, Lowering::clear(sum)) +
                          scope.loops(tiled_.region, nest_.summed, whole_tile(offsets, step), nest_.summed) +
                          scope.where(full, [&](const Scope&) { return whole_tile(offsets, save); }) +
                          scope.where(scope.known - full, [&](const Scope& edge) {
                            return part_of_tile(edge, results, offsets, save);
                          });
    return {ir::Block{"", {sums}, body}};
  }

  Lowering& lowering_;
  const Nest& nest_;
  const PanelShape& shape_;
  Tiling tiling_;
  Nest tiled_;
  std::string block_;
  int64_t tiles_per_block_ = 1;
  std::array<Operand, 2> operands_;
  const Operand* blocked_ = nullptr;
  const Operand* shared_ = nullptr;
};

}  // namespace

ir::Body lower_in_panels(Lowering& lowering, const Nest& nest, const PanelShape& shape) {
  return PanelWriter(lowering, nest, shape).write();
}

}  // namespace mlc::stur
