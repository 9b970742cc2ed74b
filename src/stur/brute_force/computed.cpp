#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "stur/brute_force/dense_tensor.h"
#include "stur/brute_force/search.h"
#include "support/failure.h"

namespace mlc::stur::brute_force {
namespace {

struct Variables {
  std::vector<std::string> names;
  std::vector<Interval> bounds;
};

class Terms;

/// A factor, ready to be evaluated at a point. It reads a tensor, applies a function, or else is constant.
struct Operand {
  struct Index {
    size_t variable;
    int64_t stride;
  };

  DenseTensor* tensor = nullptr;
  int64_t offset = 0;
  std::vector<Index> indices;
  ir::Op function = ir::Op::Constant;
  std::vector<Terms> argument;
  Value constant;
  bool is_inverted = false;
};

/// The terms that a product sums.
class Terms {
 public:
  Terms(Context& context, const Product& product, Variables outer)
      : context_(&context), search_(prepare(product, std::move(outer))) {}

  /// Calls `add(point, term)` for the terms whose first variables have the given values.
  template <typename Add>
  void for_each(std::span<const int64_t> given, const Add& add) {
    if (reads_outside_) return;
    for (search_.start(given); search_.next(context_->work);) {
      context_->work.charge(volume_of(search_.box()) * static_cast<double>(1 + operands_.size()));
      for_each_point(search_.box(), point_, [&] {
        Value term = Value::exactly(1);
        for (Operand& operand : operands_) term = term * value_at_point(operand);
        add(point_, term);
      });
    }
  }

 private:
  Search prepare(const Product& product, Variables variables);
  void bind_access(const Access& access, Variables& variables, Operand& operand);
  Value value_at_point(Operand& operand);

  Context* context_;
  std::vector<Operand> operands_;
  /// Whether a symbol indexes an axis beyond its extent.
  bool reads_outside_ = false;
  Search search_;
  std::vector<int64_t> point_;
};

Value sum_at(Context& context, std::vector<Terms>& products, std::span<const int64_t> given) {
  constexpr int kMostNestedSums = 2000;
  if (++context.sums_in_progress > kMostNestedSums) throw Work::LimitReached();
  Total total;
  for (Terms& terms : products)
    terms.for_each(given, [&](const auto&, const Value& term) { total.add(term); });
  --context.sums_in_progress;
  return total.value();
}

Search Terms::prepare(const Product& product, Variables variables) {
  variables.names.insert(variables.names.end(), product.summed.begin(), product.summed.end());
  variables.bounds.resize(variables.names.size(), {.low = 0});
  for (const Factor& factor : product.factors) {
    Operand operand{.is_inverted = factor.is_inverted};
    if (const auto* access = std::get_if<Access>(&factor.value)) {
      bind_access(*access, variables, operand);
    } else if (const auto* call = std::get_if<Call>(&factor.value)) {
      operand.function = call->function;
      for (const Product& inner : call->argument) operand.argument.emplace_back(*context_, inner, variables);
    } else {
      operand.constant = constant_value(*context_, factor);
    }
    operands_.push_back(std::move(operand));
  }
  return {context_->program, product, context_->run.sizes, std::move(variables.names),
          std::move(variables.bounds)};
}

void Terms::bind_access(const Access& access, Variables& variables, Operand& operand) {
  operand.tensor = context_->tensors.at(access.tensor).get();
  for (size_t axis = 0; axis < access.indices.size(); ++axis) {
    const int64_t extent = operand.tensor->shape()[axis];
    const int64_t stride = operand.tensor->strides()[axis];
    const size_t variable =
        std::ranges::find(variables.names, access.indices[axis]) - variables.names.begin();
    if (variable < variables.names.size()) {
      operand.indices.push_back({variable, stride});
      variables.bounds[variable] = variables.bounds[variable] & Interval{0, extent - 1};
    } else if (const int64_t index = context_->run.sizes.at(access.indices[axis]); index < extent) {
      operand.offset += index * stride;
    } else {
      reads_outside_ = true;
    }
  }
}

Value Terms::value_at_point(Operand& operand) {
  constexpr double kStepsOfFunction = 10;
  Value value = operand.constant;
  if (operand.tensor != nullptr) {
    int64_t offset = operand.offset;
    for (const Operand::Index& index : operand.indices) offset += point_[index.variable] * index.stride;
    value = operand.tensor->at(offset);
  } else if (!operand.argument.empty()) {
    context_->work.charge(kStepsOfFunction);
    value =
        apply_function(operand.function, sum_at(*context_, operand.argument, point_), context_->tolerance);
  }
  return operand.is_inverted ? inverse_of(value, context_->tolerance) : value;
}

class ComputedTensor : public DenseTensor {
 public:
  ComputedTensor(Context& context, const Tensor& tensor)
      : DenseTensor(shape_of(tensor, context.run.sizes)), context_(context) {
    Variables left{.names = tensor.definition->variables};
    for (const int64_t extent : shape()) left.bounds.push_back({0, extent - 1});
    for (const Product& product : tensor.definition->products) products_.emplace_back(context, product, left);
  }

  Value at(int64_t offset) override {
    constexpr double kStepsOfLookup = 10;
    if (!table_.empty()) return table_[offset];
    context_.work.charge(kStepsOfLookup);
    if (const auto found = remembered_.find(offset); found != remembered_.end()) return found->second;
    const Value value = sum_at(context_, products_, indices_of(offset));
    if (context_.remembered_elements++ < kMostElements) remembered_.emplace(offset, value);
    return value;
  }

  bool tabulate() override {
    constexpr double kStepsOfElement = 20;
    const int64_t count = element_count(shape());
    if (count > kMostElements) return false;
    context_.work.charge(kStepsOfElement * static_cast<double>(count));
    std::vector<Total> totals(count);
    for (Terms& terms : products_) {
      terms.for_each({}, [&](const auto& point, const Value& term) { totals[offset_of(point)].add(term); });
    }
    table_.reserve(totals.size());
    for (const Total& total : totals) table_.push_back(total.value());
    return true;
  }

 private:
  static constexpr int64_t kMostElements = int64_t{1} << 21;

  Context& context_;
  std::vector<Terms> products_;
  std::vector<Value> table_;
  std::unordered_map<int64_t, Value> remembered_;
};

}  // namespace

std::unique_ptr<DenseTensor> make_computed(Context& context, const Tensor& tensor) {
  return std::make_unique<ComputedTensor>(context, tensor);
}

}  // namespace mlc::stur::brute_force
