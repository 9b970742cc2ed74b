#include "stur/lower/lowering.h"

#include <algorithm>
#include <ranges>

#include "loops/affine/access.h"
#include "loops/ir/simplify.h"
#include "support/arithmetic.h"

namespace mlc::stur {
namespace {

/// A loop over `variable` from 0 to `extent`, in unrolled steps of one vector.
ir::Body in_vectors(const std::string& variable, int64_t extent, int64_t lanes, const ir::Body& body) {
  const std::string vector = variable + ".vector";
  const Expr index = Expr::variable(vector) * lanes + Expr::variable(variable);
  const ir::For each_lane{
      variable, 0, lanes, ir::LoopKind::Vectorized, false, ir::substitute(body, {{variable, index}})};
  return {ir::For{vector, 0, extent / lanes, ir::LoopKind::Unrolled, false, {each_lane}}};
}

}  // namespace

ir::Body Scope::loops(const Region& region, const Names& order, const Inner& inner,
                      const Names& summed) const {
  const Names all = joined(variables, order);
  const Region points = (region & known).only(all);
  if (points.is_empty()) return {};
  const ir::Body body = inner({all, points});
  if (body.empty()) return {};
  ir::Body nest = points.scan(order, known, body);
  for (ir::For* loop : ir::statements_in<ir::For>(nest)) loop->is_reduction |= has(summed, loop->variable);
  return nest;
}

ir::Body Scope::loops(const Region& region, const Names& order, const ir::Body& inner,
                      const Names& summed) const {
  return loops(region, order, [&](const Scope&) { return inner; }, summed);
}

ir::Body marked(ir::Body body, const std::string& variable, ir::LoopKind kind) {
  for (ir::For* loop : ir::statements_in<ir::For>(body)) {
    if (loop->variable == variable) loop->kind = kind;
  }
  return body;
}

ir::Body threaded(ir::Body body, const Names& variables) {
  for (ir::Stmt& stmt : body) {
    auto* loop = stmt.as<ir::For>();
    if (loop != nullptr && has(variables, loop->variable) && loop->kind == ir::LoopKind::Serial) {
      loop->kind = ir::LoopKind::Parallel;
    } else if (ir::Body* inner = ir::body_of(stmt)) {
      *inner = threaded(std::move(*inner), variables);
    }
  }
  return body;
}

ir::Body operator+(ir::Body first, const ir::Body& second) { return ir::joined(std::move(first), second); }

Exprs Lowering::accesses_of(const Nest& nest) const {
  Exprs accesses = loads_in(nest.factors);
  accesses.push_back(target_of(nest));
  return accesses;
}

Nest Lowering::in_storage(Nest nest) const {
  const auto placed = [&](const Expr& access) {
    if (access.op() != ir::Op::Load || !model.node(access.name()).packing) return access;
    const auto& packing = model.node(access.name()).packing;
    Exprs indices;
    for (const Expr& index : packing->indices) {
      indices.push_back(ir::simplify(
          ir::substitute(with_sizes(index, model.sizes), pairing(packing->variables, access.operands()))));
    }
    return Expr::load(access.name(), access.type(), indices);
  };
  for (Expr& factor : nest.factors) factor = ir::rewrite(factor, placed);
  nest.target = placed(target_of(nest)).operands();
  return nest;
}

std::optional<int64_t> Lowering::stride(const Expr& load, const std::string& variable) const {
  const Exprs shape = model.extents_of(model.node(load.name()));
  // Strides only guide choices, so those of a tensor too large to exist need not be exact.
  double stride = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto step = stride_of(with_sizes(load[axis], model.universe.typical()), variable);
    if (!step) return std::nullopt;
    stride = stride * static_cast<double>(model.universe.typical(shape[axis])) + static_cast<double>(*step);
  }
  return static_cast<int64_t>(std::clamp<double>(stride, -kMaxSize, kMaxSize));
}

ir::Array Lowering::local(const std::string& name, Exprs shape) {
  return {model.fresh_tensor_name(name), options.type, std::move(shape)};
}

ir::Body Lowering::update(const Nest& nest) const {
  ir::Store update{nest.array, nest.target, nest.value(options.type), nest.update};
  // No analysis could tell from the place of an element in a packed triangle.
  if (model.node(nest.array).packing && !nest.scatters) update.determined = as_variables(nest.spatial);
  if (nest.overwrites && nest.summed.empty()) update.update = ir::Update::Assign;
  if (nest.overwrites && !nest.summed.empty()) update.initial = ir::identity_of(nest.update, options.type);
  return nest.guards.empty() ? ir::Body{update} : ir::Body{ir::If{all_of(nest.guards), {update}}};
}

ir::Body Lowering::store(const Expr& element, const Expr& value, ir::Update update) {
  return {ir::Store{element.name(), element.operands(), value, update}};
}

Tiling::Tiling(const Region& region, const std::map<std::string, int64_t>& sizes)
    : all_(region.universe().all()), sizes_(sizes) {
  for (const auto& [variable, size] : sizes) {
    // From 0, the tiles of two variables line up, which keeps the edge of a triangle thin.
    const int64_t first = region.universe().symbols().empty() ? region.interval_of(variable).first : 0;
    const int64_t origin = first >= 0 && first < size && !region.is_independent({variable}) ? 0 : first;
    values_[variable] = Expr(size) * Expr::variable(tile_of(variable)) + Expr::variable(variable) + origin;
  }
}

Names Tiling::tiles_of(Names variables) {
  for (std::string& variable : variables) variable = tile_of(variable);
  return variables;
}

Region Tiling::box(const Names& variables) const {
  Exprs shape;
  for (const std::string& variable : variables) shape.emplace_back(size_of(variable));
  return all_.within(as_variables(variables), shape);
}

Nest Tiling::apply(const Nest& nest) const {
  Nest tiled = nest.substitute(values_);
  for (const auto& [variable, size] : sizes_) {
    tiled.region = tiled.region & box({variable});
    (has(nest.summed, variable) ? tiled.summed : tiled.spatial).push_back(tile_of(variable));
  }
  return tiled;
}

Region Tiling::full_tiles(const Region& tiled, const Names& offsets) const {
  const Region touched = tiled.without(offsets);
  return touched - ((touched & box(offsets)) - tiled).without(offsets);
}

ir::Body Tiling::whole_tile(const Names& offsets, int64_t lanes, ir::Body body) const {
  for (const std::string& variable : std::views::reverse(offsets)) {
    const int64_t size = size_of(variable);
    if (size == 1) {
      body = ir::substitute(std::move(body), {{variable, 0}});
    } else if (variable != offsets.back()) {
      body = {ir::For{variable, 0, size, ir::LoopKind::Unrolled, false, std::move(body)}};
    } else if (size % lanes == 0) {
      body = in_vectors(variable, size, lanes, body);
    } else {
      body = {ir::For{variable, 0, size, ir::LoopKind::Vectorized, false, std::move(body)}};
    }
  }
  return body;
}

}  // namespace mlc::stur
