#include <algorithm>
#include <vector>

#include "stur/brute_force/dense_tensor.h"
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
    if (!tensor.unique) return;
    for (const Product& part : tensor.unique->products) unique_.push_back(search_for(*tensor.unique, part));
    if (!tensor.redundancy) return;
    for (const Product& part : tensor.redundancy->products) {
      Value coefficient = Value::exactly(1);
      for (const Factor& factor : part.factors) {
        const Value value = constant_value(context, factor);
        coefficient = coefficient * (factor.is_inverted ? inverse_of(value, context.tolerance) : value);
      }
      copies_.push_back({search_for(*tensor.redundancy, part), coefficient});
    }
  }

  Value at(int64_t offset) override {
    if (unique_.empty()) return Value::exactly(context_.element(data_, offset));
    const std::span<const int64_t> indices = indices_of(offset);
    if (copies_.empty()) return stored_at(indices);
    Total total;
    total.add(stored_at(indices));
    for (Copies& copies : copies_) add_sources(copies, indices, total);
    return total.value();
  }

 private:
  struct Copies {
    Search sources;
    Value coefficient;
  };

  Value stored_at(std::span<const int64_t> indices) {
    const bool is_unique = std::ranges::any_of(unique_, [&](Search& part) {
      part.start(indices);
      return part.next(context_.work);
    });
    return is_unique ? Value::exactly(context_.element(data_, offset_of(indices))) : Value();
  }

  void add_sources(Copies& copies, std::span<const int64_t> indices, Total& total) {
    const size_t rank = indices.size();
    for (copies.sources.start(indices); copies.sources.next(context_.work);) {
      context_.work.charge(volume_of(copies.sources.box()));
      for_each_point(copies.sources.box(), point_, [&] {
        total.add(copies.coefficient * stored_at(std::span(point_).subspan(rank, rank)));
      });
    }
  }

  Context& context_;
  const void* data_;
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
