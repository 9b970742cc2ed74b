#include "stur/parse/layouts.h"

#include "stur/parse/bounds.h"
#include "stur/parse/declarations.h"
#include "stur/sets/algebra.h"

namespace mlc::stur {
namespace {

/// The diagonals from `below` under the main one to `above` over it. Where one is absent, all on its side.
struct Band {
  std::optional<Expr> below;
  std::optional<Expr> above;

  Product holding(const Expr& row, const Expr& column, Position position) const {
    Product product{.position = position};
    if (below) product.comparisons.push_back({is_at_most(row, column + *below), position});
    if (above) product.comparisons.push_back({is_at_most(column, row + *above), position});
    return product;
  }
};

/// Adds the axes that hold the matrix to the packing. LAPACK stores column by column, so in row-major terms
/// the column's index comes first.
Band pack_matrix(const Program& program, const Layout& written, const Expr& i, const Expr& j,
                 const Expr& rows, const Expr& columns, Packing& packing) {
  const auto& [name, position] = written.name;
  const Exprs& widths = written.arguments;
  const auto add_axis = [&](const Expr& index, const Expr& extent) {
    packing.indices.push_back(index);
    packing.shape.push_back(extent);
  };
  if (name == "upper" && widths.empty()) {
    add_axis(i + j * (j + 1) / 2, columns * (columns + 1) / 2);
    return {.below = 0};
  }
  if (name == "lower" && widths.empty()) {
    add_axis(i + j * (2 * rows - j - 1) / 2, rows * (rows + 1) / 2);
    return {.above = 0};
  }
  if ((name != "band" && name != "diagonals") || widths.size() != 2)
    program.refuse(position, "the layouts are upper, lower, band(BELOW, ABOVE) and diagonals(BELOW, ABOVE)");
  if (name == "band") add_axis(j, columns);
  add_axis(widths[1] + i - j, as_extent(widths[0] + widths[1] + 1));
  if (name == "diagonals") add_axis(j, columns);
  return {widths[0], widths[1]};
}

/// The `:R` that fills the other half from the stored one.
Rule mirror_of(const Band& stored, const Names& variables, Position position) {
  Exprs source = as_variables(variables);
  Expr& row = source[source.size() - 2];
  Expr& column = source.back();
  std::swap(row, column);
  Product copies = stored.holding(row, column, position);
  copies.comparisons.push_back(
      {stored.below == Expr(0) ? is_less(row, column) : is_less(column, row), position});
  Names both = variables;
  for (size_t axis = 0; axis < source.size(); ++axis) {
    both.push_back(variables[axis] + ".mirrored");
    copies.comparisons.push_back({is_equal(Expr::variable(both.back()), source[axis]), position});
  }
  return {both, {copies}, position};
}

/// The matrix is the last two axes.
void read_named_layout(const Program& program, const Layout& written, Tensor& tensor) {
  Packing& packing = *tensor.packing;
  const Position position = packing.position;
  const Exprs axes = as_variables(packing.variables);
  if (axes.size() < 2)
    program.refuse(position, "a named layout is a matrix's, but '", tensor.name, "' has rank ", axes.size());
  const size_t row = axes.size() - 2;
  packing.indices.assign(axes.begin(), axes.end() - 2);
  packing.shape.assign(tensor.shape.begin(), tensor.shape.end() - 2);
  const Band band =
      pack_matrix(program, written, axes[row], axes.back(), tensor.shape[row], tensor.shape.back(), packing);
  tensor.unique = {packing.variables, {band.holding(axes[row], axes.back(), position)}, position};
  if (!written.is_symmetric) return;
  if (band.below != Expr(0) && band.above != Expr(0))
    program.refuse(position, "a symmetric band is stored by one half, so one of its two widths must be 0");
  if (!tensor.definition) tensor.redundancy = mirror_of(band, packing.variables, position);
}

}  // namespace

void read_layout(const Program& program, const Statement& statement, Tensor& tensor) {
  const Layout& written = statement.layout;
  const Position position = written.name.position;
  Packing& packing = tensor.packing.emplace(Packing{.variables = variables_of_axes(program, statement),
                                                    .is_named = !written.name.text.empty(),
                                                    .position = position});
  require_known_names(program, statement, written.arguments, position);
  require_known_names(program, statement, written.shape, position);
  for (const std::string& index :
       common(names_in(packing.is_named ? written.arguments : written.shape), packing.variables))
    program.refuse(position, "the shape of a packed array cannot depend on the index '", index, "'");
  if (packing.is_named) return read_named_layout(program, written, tensor);
  if (written.arguments.size() != written.shape.size()) {
    program.refuse(position, "the array has rank ", written.shape.size(),
                   ", so a place in it takes as many indices, not ", written.arguments.size());
  }
  packing.indices = written.arguments;
  for (const Expr& extent : written.shape) packing.shape.push_back(as_extent(extent));
}

}  // namespace mlc::stur
