#include "loops/jit/dense_contraction.h"

#include <algorithm>
#include <cstdlib>

#include "loops/affine/access.h"
#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

using ir::Expr;
using ir::Op;

/// Null unless the body is a perfect nest around one store.
const ir::Store* store_of_perfect_nest(const ir::Body& body) {
  if (body.size() != 1) return nullptr;
  const auto* block = body[0].as<ir::Block>();
  const bool goes_on = body[0].as<ir::For>() || (block && block->name.empty() && block->locals.empty());
  return goes_on ? store_of_perfect_nest(*body_of(body[0])) : body[0].as<ir::Store>();
}

/// The loads that the value multiplies.
std::optional<std::vector<Expr>> factors_of(const ir::Store& store) {
  const Expr& value = store.value;
  if (is_zero(value) && store.update == ir::Update::Assign) return std::vector<Expr>();
  std::vector<Expr> factors = operands_of(Op::Multiply, value);
  // Only in a sum may a coefficient be applied later than it is written, as the order of rounding is free
  // there.
  if (store.update == ir::Update::Add)
    std::erase_if(factors, [](const Expr& factor) { return factor.op() == Op::Constant; });
  if (factors.empty() || factors.size() > 2) return std::nullopt;
  const bool is_copy = factors.size() == 1 && store.update == ir::Update::Assign;
  for (const Expr& factor : factors) {
    if (factor.op() != Op::Load || (factor.name() == store.array && !is_copy)) return std::nullopt;
  }
  return factors;
}

class ContractionMatcher {
 public:
  ContractionMatcher(const ir::For& nest, std::span<const ir::Array> arrays)
      : loops_(ir::joined({&nest}, statements_in<ir::For>(nest.body))), arrays_(arrays) {}

  std::optional<DenseContraction> match(const ir::Store& store, const std::vector<Expr>& factors) {
    Operation& operation = result_.operation;
    operation.types = all_of_type(store.value.type() == ir::Type::Float32 ? DType::Float32 : DType::Float64);
    operation.input_count = static_cast<int>(factors.size());
    operation.touches.first = store.update == ir::Update::Assign || store.initial ? Touch::Zero : Touch::None;
    for (const Expr& factor : operands_of(Op::Multiply, store.value)) {
      if (factor.op() == Op::Constant && !factors.empty())
        operation.touches.alpha = Factor(operation.touches.alpha.value() * factor.real());
    }
    operation.axes.resize(loops_.size());
    for (const ir::For* loop : loops_) {
      if (!is_fixed(loop->begin) || !is_fixed(loop->end)) return std::nullopt;
      result_.extents.push_back(to_expr(ir::to_linear(loop->end - loop->begin)));
      most_passes_.push_back(interval_of(result_.extents.back(), {}).highest);
    }
    for (size_t input = 0; input < factors.size(); ++input) {
      if (!take(kOperands[input], factors[input].name(), factors[input].operands())) return std::nullopt;
    }
    if (!take(kC, store.array, store.indices) || may_overlap(operation, kC, most_passes_))
      return std::nullopt;
    for (const Axis& axis : operation.axes) {
      const bool moves_inputs = axis.moves(kA) && (factors.size() == 1 || axis.moves(kB));
      if (axis.is_sum() && (store.update == ir::Update::Assign || !moves_inputs)) return std::nullopt;
    }
    return result_;
  }

 private:
  bool is_fixed(const Expr& expr) const {
    return !contains(expr, Op::Load) &&
           std::ranges::none_of(loops_, [&](const ir::For* loop) { return mentions(expr, loop->variable); });
  }

  /// Fills in an operand's strides and origin.
  bool take(Operand operand, const std::string& name, const std::vector<Expr>& indices) {
    const auto array = std::ranges::find(arrays_, name, &ir::Array::name);
    const auto is_constant = [](const Expr& extent) { return extent.as_integer().has_value(); };
    if (array == arrays_.end() || !std::ranges::all_of(array->shape, is_constant)) return false;
    const Shape shape = constant_shape(*array);
    ir::Linear offset;
    for (size_t dimension = 0; dimension < shape.size(); ++dimension) {
      const ir::Linear index = ir::to_linear(indices[dimension]);
      offset = offset * shape[dimension] + index;
      for (size_t axis = 0; axis < loops_.size(); ++axis) {
        if (index.coefficient_of(loops_[axis]->variable) != 0)
          most_passes_[axis] = std::min(most_passes_[axis], shape[dimension]);
      }
    }
    for (size_t axis = 0; axis < loops_.size(); ++axis) {
      const int64_t stride = offset.coefficient_of(loops_[axis]->variable);
      if (stride < -kMaxSize || stride > kMaxSize) return false;
      result_.operation.axes[axis].strides[operand] = stride;
      offset = offset + ir::to_linear(loops_[axis]->begin - Expr::variable(loops_[axis]->variable)) * stride;
    }
    result_.operation.whole_bytes[operand] = element_count(shape) * ir::bytes_of(array->type);
    result_.origins[operand] = {name, to_expr(offset)};
    return is_fixed(result_.origins[operand].offset);
  }

  std::vector<const ir::For*> loops_;
  std::span<const ir::Array> arrays_;
  std::vector<int64_t> most_passes_;
  DenseContraction result_;
};

}  // namespace

bool may_overlap(const Operation& operation, Operand operand, std::span<const int64_t> passes) {
  double reach = 0;
  for (const int axis : operation.memory_order(operand)) {
    if (passes[axis] <= 1) continue;
    const auto stride = static_cast<double>(std::abs(operation.axes[axis].strides[operand]));
    if (stride <= reach) return true;
    reach += stride * static_cast<double>(passes[axis] - 1);
  }
  return false;
}

std::optional<DenseContraction> match_dense_contraction(const ir::For& nest,
                                                        std::span<const ir::Array> arrays) {
  const ir::Store* store = store_of_perfect_nest(nest.body);
  if (store == nullptr || !is_real(store->value.type()) || store->update == ir::Update::Max ||
      (store->initial && !is_zero(*store->initial))) {
    return std::nullopt;
  }
  const std::optional<std::vector<Expr>> factors = factors_of(*store);
  return factors ? ContractionMatcher(nest, arrays).match(*store, *factors) : std::nullopt;
}

}  // namespace mlc::jit
