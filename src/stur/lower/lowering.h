#pragma once

#include "stur/compile.h"
#include "stur/plan/nest.h"

namespace mlc::stur {

/// The loops around some code: their variables, and what holds of those.
struct Scope {
  Names variables;
  Region known;

  using Inner = std::function<ir::Body(const Scope&)>;

  /// Loops over the values that the variables of `order` take in the region. Each is a reduction if it is in
  /// `summed`.
  ir::Body loops(const Region& region, const Names& order, const Inner& inner,
                 const Names& summed = {}) const;
  ir::Body loops(const Region& region, const Names& order, const ir::Body& inner,
                 const Names& summed = {}) const;
  /// Runs the inner code where this scope's variables are in the region.
  ir::Body where(const Region& region, const Inner& inner) const { return loops(region, {}, inner); }
};

/// Sets the kind of the loops of this name.
ir::Body marked(ir::Body body, const std::string& variable, ir::LoopKind kind);
/// Makes parallel the outermost loops that have one of these names.
ir::Body threaded(ir::Body body, const Names& variables);
ir::Body operator+(ir::Body first, const ir::Body& second);

/// What the ways to lower a nest share.
struct Lowering {
  Model& model;
  const Options& options = model.options;
  /// An estimate for the nests that have been lowered.
  double cycles = 0;

  Scope top() const { return {{}, model.universe.all()}; }
  int64_t lanes() const { return options.machine.facts().vector_bytes / ir::bytes_of(options.type); }
  /// How many elements fill so many bytes. Thresholds follow from the sizes of the caches.
  int64_t elements_in(int64_t bytes) const { return bytes / ir::bytes_of(options.type); }
  /// Whether this many points repay starting threads.
  bool is_large(double points) const { return points >= static_cast<double>(options.machine.caches().l1); }

  Expr target_of(const Nest& nest) const { return Expr::load(nest.array, options.type, nest.target); }
  /// Its loads and its target.
  Exprs accesses_of(const Nest& nest) const;
  /// With the indices that packed tensors have in their arrays.
  Nest in_storage(Nest nest) const;
  /// In elements, at the typical sizes. Absent if it varies.
  std::optional<int64_t> stride(const Expr& load, const std::string& variable) const;
  ir::Array local(const std::string& name, Exprs shape);

  /// The nest's update of its target, under its guards.
  ir::Body update(const Nest& nest) const;
  static ir::Body store(const Expr& element, const Expr& value, ir::Update update);
  static ir::Body clear(const Expr& element) {
    return store(element, Expr::constant(element.type(), 0), ir::Update::Assign);
  }
};

/// Cuts variables into tiles. A variable then counts from the start of its tile, and `tile_of` it counts
/// tiles.
class Tiling {
 public:
  Tiling(const Region& region, const std::map<std::string, int64_t>& sizes);

  static std::string tile_of(const std::string& variable) { return variable + ".tile"; }
  static Names tiles_of(Names variables);

  int64_t size_of(const std::string& variable) const { return sizes_.at(variable); }
  /// Tiles join the spatial or the summed variables.
  Nest apply(const Nest& nest) const;
  /// Where these offsets lie within a tile.
  Region box(const Names& variables) const;
  /// Of a tiled region: the shadow without `offsets` of the tiles that lie wholly in it.
  Region full_tiles(const Region& tiled, const Names& offsets) const;
  /// Runs the body all over a tile: unrolled, and vectorized along the last of the offsets.
  ir::Body whole_tile(const Names& offsets, int64_t lanes, ir::Body body) const;

 private:
  Region all_;
  std::map<std::string, int64_t> sizes_;
  ir::Substitution values_;
};

}  // namespace mlc::stur
