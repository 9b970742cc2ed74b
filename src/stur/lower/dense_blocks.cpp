#include "stur/lower/dense_blocks.h"

#include <algorithm>
#include <cmath>

namespace mlc::stur {
namespace {

/// Each box is planned and compiled apart. Two halvings of a triangle put three quarters of it in boxes.
constexpr int kMostHalvings = 2;
constexpr size_t kMostCoupledVariables = 3;

/// The engine is made for tensors whose axes are apart, and not for the overlapping rows of a convolution.
bool is_plain_element(const Expr& factor) {
  return factor.op() == ir::Op::Load && std::ranges::all_of(factor.operands(), [](const Expr& index) {
           return names_in({index}).size() <= 1;
         });
}

bool is_plain_product(const Nest& nest) {
  return nest.is_exact() && !nest.summed.empty() && nest.update == ir::Update::Add &&
         nest.factors.size() <= 2 && std::ranges::all_of(nest.factors, is_plain_element);
}

Names coupled_variables(const Nest& nest) {
  Names coupled = nest.variables();
  std::erase_if(coupled, [&](const std::string& variable) { return nest.region.is_independent({variable}); });
  return coupled;
}

/// Whether each element of either factor is used for so many results.
bool reuses_both_factors(const Nest& nest, int64_t least_uses) {
  return nest.factors.size() == 2 && std::ranges::all_of(nest.factors, [&](const Expr& factor) {
           double uses = 1;
           for (const std::string& other : except(nest.spatial, names_in({factor})))
             uses *= nest.run_of(other);
           return uses >= static_cast<double>(least_uses);
         });
}

/// The cells that halving each coupled variable gives. None if they would be too small.
std::vector<Region> halve(const Nest& nest, const Names& coupled, int64_t least_side, int64_t alignment) {
  std::vector<Region> cells = {nest.region};
  for (const std::string& variable : coupled) {
    const Region::Interval range = nest.region.interval_of(variable);
    if (range.size() < 2 * least_side) return {};
    const Expr middle = (range.first + range.last + alignment) / 2 / alignment * alignment;
    std::vector<Region> halves;
    for (const Region& cell : cells) {
      halves.push_back(cell.where(is_less(Expr::variable(variable), middle)));
      halves.push_back(cell.where(is_at_most(middle, Expr::variable(variable))));
    }
    cells = std::move(halves);
  }
  std::erase_if(cells, [](const Region& cell) { return cell.is_empty(); });
  return cells;
}

std::vector<Nest> cut_in_cells(const Lowering& lowering, const Nest& nest, int64_t least_side, int halvings) {
  const Names coupled = coupled_variables(nest);
  if (halvings == 0 || coupled.empty() || coupled.size() > kMostCoupledVariables) return {nest};
  std::vector<Nest> parts;
  bool has_box = false;
  for (const Region& cell : halve(nest, coupled, least_side, std::min(least_side, 2 * lowering.lanes()))) {
    Nest part = nest;
    part.region = cell;
    has_box |= part.region.is_box() && 8 * part.points() >= nest.points();
    for (Nest& smaller : cut_in_cells(lowering, part, least_side, halvings - 1))
      parts.push_back(std::move(smaller));
  }
  return has_box ? parts : std::vector{nest};
}

}  // namespace

bool suits_engine(const Nest& nest) { return is_plain_product(nest) && nest.region.is_box(); }

std::vector<Nest> cut_out_boxes(const Lowering& lowering, const Nest& nest, const Names& axes) {
  // Below this the engine, which packs both factors anew for each box, is slower than panels.
  const auto least_side =
      static_cast<int64_t>(std::sqrt(lowering.elements_in(lowering.options.machine.caches().l2)));
  if (!is_plain_product(nest) || !reuses_both_factors(nest, least_side / 4)) return {nest};
  std::vector<Nest> parts = cut_in_cells(lowering, nest, least_side, kMostHalvings);
  for (Nest& part : parts) part.covered = nest.covered & part.region.only(axes);
  return parts;
}

}  // namespace mlc::stur
