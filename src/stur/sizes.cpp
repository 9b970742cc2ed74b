#include "stur/sizes.h"

#include <algorithm>
#include <utility>

#include "stur/brute_force/places.h"
#include "stur/sets/algebra.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// By bisection, which also inverts `N * (N + 1) / 2`. Empty unless the value is the only one near it.
std::optional<int64_t> solve_extent(const ir::Expr& extent, const std::string& symbol, ir::Sizes sizes,
                                    int64_t wanted) {
  const auto extent_at = [&](int64_t value) {
    sizes[symbol] = value;
    try {
      return value_of(extent, sizes);
    } catch (const Failure&) {
      return kMaxSize;
    }
  };
  const bool grows = extent_at(kMaxSymbol) > extent_at(0);
  int64_t low = 0;
  for (int64_t high = kMaxSymbol; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (grows ? extent_at(middle) < wanted : extent_at(middle) > wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return extent_at(low) == wanted && extent_at(low + 1) != wanted ? std::optional(low) : std::nullopt;
}

Names unset_among(Names symbols, const ir::Sizes& sizes) {
  std::erase_if(symbols, [&](const std::string& symbol) { return sizes.contains(symbol); });
  return symbols;
}

[[noreturn]] void refuse_shape(const Program& program, const Tensor& tensor, const GivenShape& given,
                               const std::string& wanted) {
  program.refuse(tensor.packing ? tensor.packing->position : tensor.position, given.source, " has shape ",
                 format_shape(given.shape), tensor.packing ? ", but the packed '" : ", but '", tensor.name,
                 "' has ", wanted);
}

/// Excuses the implied symbols of tensors that no output needs, and sets them to 0.
void require_all_symbols(const Program& program, const GivenShapes& given, ir::Sizes& sizes,
                         std::string_view advice) {
  Names needed;
  for (const Tensor* tensor : needed_tensors(program))
    needed = joined(std::move(needed), names_in(tensor->shape));
  for (const auto& [symbol, tensor] : program.implied_symbols) {
    if (!has(needed, symbol)) sizes.emplace(symbol, 0);
  }
  const Names unset = unset_among(program.symbols, sizes);
  if (unset.empty()) return;
  const std::string& symbol = unset.front();
  const Position position = program.symbol_positions.at(symbol);
  const std::string remedy = concat(advice, ' ', join(unset, "=SIZE,"), "=SIZE");
  if (!program.implied_symbols.contains(symbol))
    program.refuse(position, "the symbol '", symbol, "' has no value; ", remedy);
  const Tensor& tensor = program.tensor(program.implied_symbols.at(symbol));
  if (given.contains(tensor.name) && has(names_in(array_extents_of(tensor)), symbol))
    refuse_shape(program, tensor, given.at(tensor.name), "no such shape for any " + symbol);
  program.refuse(position, "neither a :D nor the shape of an array gives the extent ", symbol, " of '",
                 tensor.name, "'; ", remedy);
}

}  // namespace

Origins infer_sizes(const Program& program, const GivenShapes& given, ir::Sizes& sizes) {
  Origins origins;
  for (bool has_news = true; std::exchange(has_news, false);) {
    for (const auto& [name, array] : given) {
      const Exprs& extents = array_extents_of(program.tensor(name));
      if (array.shape.size() != extents.size())
        refuse_shape(program, program.tensor(name), array, concat("rank ", extents.size()));
      for (size_t axis = 0; axis < extents.size(); ++axis) {
        const Names unset = unset_among(names_in({extents[axis]}), sizes);
        if (unset.size() != 1 || contains(extents[axis], ir::Op::Modulo)) continue;
        const std::optional<int64_t> value = solve_extent(extents[axis], unset[0], sizes, array.shape[axis]);
        if (!value) continue;
        sizes[unset[0]] = *value;
        origins[unset[0]] = name;
        has_news = true;
      }
    }
  }
  return origins;
}

void settle_sizes(const Program& program, const GivenShapes& given, ir::Sizes& sizes,
                  std::string_view advice) {
  const Origins origins = infer_sizes(program, given, sizes);
  require_all_symbols(program, given, sizes, advice);
  for (const auto& [name, array] : given) {
    const Tensor& tensor = program.tensor(name);
    const Shape shape = array_shape_of(tensor, sizes);
    if (array.shape == shape) continue;
    const std::string values = join(names_in(array_extents_of(tensor)), ", ", [&](const std::string& symbol) {
      return concat(symbol, '=', sizes.at(symbol),
                    origins.contains(symbol) ? concat(" (from '", origins.at(symbol), "')") : "");
    });
    refuse_shape(program, tensor, array,
                 concat("shape ", format_shape(shape), values.empty() ? "" : " with ", values));
  }
}

void check_packings(const Program& program, const ir::Sizes& sizes) {
  for (const Tensor* tensor : needed_tensors(program)) {
    if (tensor->packing && !tensor->packing->is_named)
      brute_force::elements_by_place(program, *tensor, sizes);
  }
}

}  // namespace mlc::stur
