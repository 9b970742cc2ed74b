#include <unordered_map>
#include <vector>

#include "stur/brute_force/dense_tensor.h"
#include "stur/brute_force/places.h"
#include "stur/brute_force/terms.h"

namespace mlc::stur::brute_force {
namespace {

class ComputedTensor : public DenseTensor {
 public:
  ComputedTensor(Context& context, const Tensor& tensor)
      : DenseTensor(shape_of(tensor, context.run.sizes)),
        context_(context),
        sum_(context, tensor.definition->products, {tensor.definition->variables, box_of(shape())}) {
    may_lack_numbers_ = sum_.may_lack_numbers();
    slack_ = sum_.slack();
  }

  bool shrink(std::span<Interval> box) override { return has_table() || sum_.shrink(box); }

 private:
  Value compute_at(int64_t offset) override {
    constexpr double kStepsOfLookup = 10;
    constexpr int64_t kMostRemembered = int64_t{1} << 21;
    context_.work.charge(kStepsOfLookup);
    if (const auto found = remembered_.find(offset); found != remembered_.end()) return found->second;
    const Value value = sum_.values_in(box_at(indices_of(offset))).front();
    if (context_.remembered_elements++ < kMostRemembered) remembered_.emplace(offset, value);
    return value;
  }

  std::vector<Value> compute_in(Box box) override { return sum_.values_in(box); }

  Context& context_;
  Sum sum_;
  std::unordered_map<int64_t, Value> remembered_;
};

class PackedArray : public DenseTensor {
 public:
  PackedArray(Context& context, const Tensor& tensor, std::unique_ptr<DenseTensor> whole)
      : DenseTensor(array_shape_of(tensor, context.run.sizes)),
        whole_(std::move(whole)),
        elements_(elements_by_place(context.program, tensor, context.run.sizes)) {
    slack_ = whole_->slack();
  }

  bool shrink(std::span<Interval> /*box*/) override { return true; }

 private:
  Value compute_at(int64_t offset) override {
    return elements_[offset] == Places::kNone ? Value{.state = Value::State::Unspecified}
                                              : whole_->at(elements_[offset]);
  }

  std::unique_ptr<DenseTensor> whole_;
  std::vector<int64_t> elements_;
};

}  // namespace

std::unique_ptr<DenseTensor> make_packed(Context& context, const Tensor& tensor,
                                         std::unique_ptr<DenseTensor> whole) {
  return std::make_unique<PackedArray>(context, tensor, std::move(whole));
}

std::unique_ptr<DenseTensor> make_computed(Context& context, const Tensor& tensor) {
  return std::make_unique<ComputedTensor>(context, tensor);
}

}  // namespace mlc::stur::brute_force
