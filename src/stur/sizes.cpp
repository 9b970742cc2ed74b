#include "stur/sizes.h"

#include <algorithm>
#include <set>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

std::set<std::string> symbols_in(const std::vector<ir::Expr>& extents) {
  std::set<std::string> symbols;
  for (const ir::Expr& extent : extents) {
    ir::visit(extent, [&](const ir::Expr& node) {
      if (node.op() == ir::Op::Variable) symbols.insert(node.name());
    });
  }
  return symbols;
}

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

/// True if the extent has one unset symbol, and settles it.
bool infer_from_axis(const ir::Expr& extent, int64_t found, ir::Sizes& sizes) {
  std::set<std::string> unset = symbols_in({extent});
  std::erase_if(unset, [&](const std::string& symbol) { return sizes.contains(symbol); });
  bool is_periodic = false;
  ir::visit(extent, [&](const ir::Expr& node) { is_periodic = is_periodic || node.op() == ir::Op::Modulo; });
  if (unset.size() != 1 || is_periodic) return false;
  const std::optional<int64_t> value = solve_extent(extent, *unset.begin(), sizes, found);
  if (value) sizes[*unset.begin()] = *value;
  return value.has_value();
}

[[noreturn]] void refuse_shape(const Program& program, const Tensor& tensor, const GivenShape& given,
                               const std::string& wanted) {
  program.refuse(tensor.position, concat(given.source, " has shape ", format_shape(given.shape), ", but '",
                                         tensor.name, "' has ", wanted));
}

}  // namespace

void infer_sizes(const Program& program, const std::map<std::string, GivenShape>& given, ir::Sizes& sizes) {
  for (bool has_news = true; has_news;) {
    has_news = false;
    for (const auto& [name, array] : given) {
      const Tensor& tensor = program.tensor(name);
      if (array.shape.size() != tensor.shape.size())
        refuse_shape(program, tensor, array, concat("rank ", tensor.shape.size()));
      for (size_t axis = 0; axis < array.shape.size(); ++axis) {
        if (infer_from_axis(tensor.shape[axis], array.shape[axis], sizes)) has_news = true;
      }
    }
  }
}

void check_all_symbols_set(const Program& program, const ir::Sizes& sizes, std::string_view advice) {
  std::vector<std::string> unset = program.symbols;
  std::erase_if(unset, [&](const std::string& symbol) { return sizes.contains(symbol); });
  if (unset.empty()) return;
  program.refuse(
      program.symbol_positions.at(unset.front()),
      concat("the symbol '", unset.front(), "' has no value; ", advice, ' ', join(unset, "=SIZE,"), "=SIZE"));
}

void check_shape(const Program& program, const Tensor& tensor, const GivenShape& given,
                 const ir::Sizes& sizes) {
  const Shape shape = shape_of(tensor, sizes);
  if (given.shape == shape) return;
  const std::string values = join(symbols_in(tensor.shape), ", ", [&](const std::string& symbol) {
    return concat(symbol, '=', sizes.at(symbol));
  });
  refuse_shape(program, tensor, given,
               concat("shape ", format_shape(shape), values.empty() ? "" : " with ", values));
}

}  // namespace mlc::stur
