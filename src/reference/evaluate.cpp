// Each step is a batch of matrix products, taken tile by tile so that inputs are never copied whole.

#include "reference/evaluate.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace mlc::reference {
namespace {

constexpr int64_t kTileSide = 32;
/// This many terms are added in sequence. Longer sums carry their rounding errors along.
constexpr int64_t kRunLength = 64;

/// An input, or a result that holds its elements.
struct Tensor {
  View view;
  std::vector<Sum> elements;

  Sum at(int64_t offset) const {
    if (view.data == nullptr) return elements[offset];
    const Complex value = view.at(offset);
    return {value, value.imag() == 0 ? std::abs(value.real()) : std::abs(value), std::norm(value)};
  }
};

/// Kahan's summation, without which the reference would be less accurate than the float64 results it judges.
class CompensatedSum {
 public:
  void add(const Sum& term) {
    const Complex corrected = term.value - excess_;
    const Complex value = sum_.value + corrected;
    excess_ = std::isfinite(value.real() + value.imag()) ? (value - sum_.value) - corrected : 0;
    sum_ = {value, sum_.magnitudes + term.magnitudes, sum_.squares + term.squares};
  }
  const Sum& total() const { return sum_; }

 private:
  Sum sum_;
  Complex excess_;
};

/// Real numbers are not multiplied as complex ones: an infinity times their zero part would be NaN.
Sum dot(const Sum* left, const Sum* right, int64_t count, bool complex) {
  Sum sum;
  for (int64_t k = 0; k < count; ++k) {
    sum.value += complex ? left[k].value * right[k].value : left[k].value.real() * right[k].value.real();
    sum.magnitudes += left[k].magnitudes * right[k].magnitudes;
    sum.squares += left[k].squares * right[k].squares;
  }
  return sum;
}

/// A step's variables, by the tensors that have them.
struct Roles {
  std::vector<Variable> batch, rows, columns, summed;
};

Roles roles_of(const Layout& left, const Layout& right, const Layout& result) {
  Layout all = left;
  all.insert(right.begin(), right.end());
  Roles roles;
  for (const auto& [variable, stride] : all) {
    if (!result.contains(variable)) {
      roles.summed.push_back(variable);
    } else if (left.contains(variable) && right.contains(variable)) {
      roles.batch.push_back(variable);
    } else {
      (left.contains(variable) ? roles.rows : roles.columns).push_back(variable);
    }
  }
  return roles;
}

struct Span {
  int64_t first;
  int64_t count;
};

/// A tensor seen as a batch of matrices.
struct Matrices {
  Walk batch, rows, columns;

  template <typename Visit>
  void for_each_offset(int64_t matrix, Span row_span, Span column_span, const Visit& visit) const {
    std::array<int64_t, kRunLength> column_offsets;
    for (int64_t column = 0; column < column_span.count; ++column) {
      column_offsets[column] = columns.offset_of(column_span.first + column);
    }
    const int64_t start = batch.offset_of(matrix);
    for (int64_t row = 0; row < row_span.count; ++row) {
      const int64_t row_start = start + rows.offset_of(row_span.first + row);
      for (int64_t column = 0; column < column_span.count; ++column)
        visit(row_start + column_offsets[column]);
    }
  }
};

template <typename Visit>
void for_each_span(int64_t total, int64_t length, const Visit& visit) {
  for (int64_t first = 0; first < total; first += length) visit(Span{first, std::min(length, total - first)});
}

Tensor zeros(const std::vector<Variable>& variables, const std::vector<int64_t>& extents) {
  Shape shape;
  for (const Variable variable : variables) shape.push_back(extents[variable]);
  const Strides strides = row_major_strides(shape);
  Tensor tensor = {.elements = std::vector<Sum>(element_count(shape))};
  for (size_t axis = 0; axis < variables.size(); ++axis) tensor.view.layout[variables[axis]] = strides[axis];
  return tensor;
}

/// result[batch, row, column] = the sum over k of left[batch, row, k] * right[batch, column, k]
void multiply(const Tensor& left, const Tensor& right, Tensor& result, const std::vector<int64_t>& extents,
              bool complex) {
  if (result.elements.empty()) return;
  const Roles roles = roles_of(left.view.layout, right.view.layout, result.view.layout);
  const auto as_matrices = [&](const Tensor& tensor, const auto& rows, const auto& columns) {
    const Layout& layout = tensor.view.layout;
    return Matrices{{roles.batch, extents, layout}, {rows, extents, layout}, {columns, extents, layout}};
  };
  const Matrices a = as_matrices(left, roles.rows, roles.summed);
  const Matrices b = as_matrices(right, roles.columns, roles.summed);
  const Matrices c = as_matrices(result, roles.rows, roles.columns);
  const int64_t batch_count = c.batch.points();
  const int64_t row_count = c.rows.points();
  const int64_t column_count = c.columns.points();
  const int64_t depth = a.columns.points();

  std::vector<Sum> a_tile;
  std::vector<Sum> b_tile;
  std::vector<CompensatedSum> c_tile;
  const auto multiply_tile = [&](int64_t batch, Span rows, Span columns) {
    c_tile.assign(rows.count * columns.count, {});
    for_each_span(depth, kRunLength, [&](Span run) {
      a_tile.clear();
      b_tile.clear();
      a.for_each_offset(batch, rows, run, [&](int64_t offset) { a_tile.push_back(left.at(offset)); });
      b.for_each_offset(batch, columns, run, [&](int64_t offset) { b_tile.push_back(right.at(offset)); });
      for (int64_t row = 0; row < rows.count; ++row) {
        for (int64_t column = 0; column < columns.count; ++column) {
          c_tile[row * columns.count + column].add(
              dot(&a_tile[row * run.count], &b_tile[column * run.count], run.count, complex));
        }
      }
    });
    auto sum = c_tile.begin();
    c.for_each_offset(batch, rows, columns,
                      [&](int64_t offset) { result.elements[offset] = sum++->total(); });
  };
  for (int64_t batch = 0; batch < batch_count; ++batch) {
    for_each_span(row_count, kTileSide, [&](Span rows) {
      for_each_span(column_count, kTileSide, [&](Span columns) { multiply_tile(batch, rows, columns); });
    });
  }
}

}  // namespace

std::vector<Sum> evaluate(const Schedule& schedule, const std::vector<int64_t>& extents,
                          const std::vector<View>& inputs) {
  const bool complex = is_complex(inputs.front().dtype);
  const double unit = 1;
  const Tensor one = {View{&unit, DType::Float64}};
  std::vector<Tensor> tensors;
  auto input = inputs.begin();
  for (const auto& [operands, variables] : schedule.terms) {
    if (operands.empty()) {
      tensors.push_back({*input++});
      continue;
    }
    Tensor result = zeros(variables, extents);
    multiply(tensors[operands[0]], operands.size() == 2 ? tensors[operands[1]] : one, result, extents,
             complex);
    for (const int operand : operands) tensors[operand] = {};
    tensors.push_back(std::move(result));
  }
  return std::move(tensors.back().elements);
}

}  // namespace mlc::reference
