#include <algorithm>
#include <optional>
#include <vector>

#include "stur/brute_force/dense_tensor.h"
#include "stur/brute_force/places.h"
#include "stur/brute_force/search.h"

namespace mlc::stur::brute_force {
namespace {

class InputTensor : public DenseTensor {
 public:
  InputTensor(Context& context, const Tensor& tensor)
      : DenseTensor(shape_of(tensor, context.run.sizes)),
        context_(context),
        data_(context.run.arrays.at(tensor.name)) {
    const auto search_for = [&](const Rule& rule, const Product& product) {
      return search_in_declaration(context.program, rule, product, shape(), context.run.sizes);
    };
    if (tensor.packing) places_.emplace(tensor, context.run.sizes);
    if (!tensor.unique) return;
    for (const Product& part : tensor.unique->products) unique_.push_back(search_for(*tensor.unique, part));
    if (!tensor.redundancy) return;
    for (const Product& part : tensor.redundancy->products) {
      Value coefficient = Value::exactly(1);
      for (const Factor& factor : part.factors) {
        const Value value = constant_value(context, factor);
        coefficient = coefficient * (factor.is_inverted ? inverse_of(value, context.tolerance) : value);
      }
      may_lack_numbers_ = may_lack_numbers_ || !coefficient.has_number();
      copies_.push_back({search_for(*tensor.redundancy, part), coefficient});
    }
  }

  bool shrink(std::span<Interval> box) override {
    if (unique_.empty()) return true;
    Hull hull(box.size());
    for (Search& part : unique_) {
      if (part.enclose(box, context_.work)) hull.extend(part.box());
    }
    for (Copies& copies : copies_) {
      if (copies.sources.enclose(box, context_.work)) hull.extend(copies.sources.box());
    }
    return hull.copy_to(box);
  }

 private:
  struct Copies {
    Search sources;
    Value coefficient;
  };

  Value compute_at(int64_t offset) override {
    if (unique_.empty()) return Value::exactly(context_.element(data_, offset));
    const std::vector<int64_t> indices = indices_of(offset);
    Value value = stored_at(indices);
    for (Copies& copies : copies_) {
      copies.sources.start(indices);
      for_each_copy(copies, [&](const Value& copy) { add_copy(value, copy); });
    }
    return value;
  }

  std::vector<Value> compute_in(Box box) override {
    context_.work.charge(kStepsOfElement * volume_of(box));
    std::vector<Value> values(static_cast<size_t>(volume_of(box)));
    const auto read = [&](Box part) {
      for_each_point(part.first(box.size()), point_,
                     [&] { values[offset_in(box, point_)] = element_at(point_); });
    };
    if (unique_.empty()) read(box);
    for (Search& part : unique_) {
      for (part.start_in(box); part.next(context_.work);) read(part.box());
    }
    for (Copies& copies : copies_) {
      copies.sources.start_in(box);
      for_each_copy(copies, [&](const Value& copy) { add_copy(values[offset_in(box, point_)], copy); });
    }
    return values;
  }

  static void add_copy(Value& value, const Value& copy) {
    value = {value.number + copy.number, value.scale + copy.scale + std::abs(copy.number),
             std::max(value.state, copy.state)};
  }

  Value element_at(std::span<const int64_t> indices) const {
    return Value::exactly(context_.element(data_, places_ ? places_->of(indices) : offset_of(indices)));
  }

  Value stored_at(std::span<const int64_t> indices) {
    const bool is_unique = std::ranges::any_of(unique_, [&](Search& part) {
      part.start(indices);
      return part.next(context_.work);
    });
    return is_unique ? element_at(indices) : Value();
  }

  /// Of a search that has been started. `point_` begins with the indices of the copy.
  template <typename Visit>
  void for_each_copy(Copies& copies, const Visit& visit) {
    const size_t rank = shape().size();
    while (copies.sources.next(context_.work)) {
      context_.work.charge(volume_of(copies.sources.box()));
      for_each_point(copies.sources.box(), point_,
                     [&] { visit(copies.coefficient * stored_at(std::span(point_).subspan(rank, rank))); });
    }
  }

  Context& context_;
  const void* data_;
  std::optional<Places> places_;
  std::vector<Search> unique_;
  std::vector<Copies> copies_;
  std::vector<int64_t> point_;
};

}  // namespace

std::unique_ptr<DenseTensor> make_input(Context& context, const Tensor& tensor) {
  return std::make_unique<InputTensor>(context, tensor);
}

Value constant_value(const Context& context, const Factor& factor) {
  const auto* symbol = std::get_if<SymbolValue>(&factor.value);
  const double number = symbol != nullptr ? static_cast<double>(context.run.sizes.at(symbol->symbol))
                                          : std::get<double>(factor.value);
  return number == 0 ? Value() : Value::exactly(number);
}

}  // namespace mlc::stur::brute_force
