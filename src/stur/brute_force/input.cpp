#include "stur/brute_force/places.h"
#include "stur/brute_force/source.h"
#include "stur/sets/algebra.h"

namespace mlc::stur::brute_force {
namespace {

/// The unique elements, plus their `copies` if there are any. All others are structural zeros.
class StoredElements : public Source {
 public:
  StoredElements(Context& context, const Tensor& tensor, SourcePtr copies = nullptr)
      : context_(context),
        data_(context.run.arrays.at(tensor.name)),
        place_of_(places_of(tensor, context.run.sizes)),
        unique_(searches_of_unique(context.program, tensor, context.run.sizes)),
        copies_(std::move(copies)) {
    if (!copies_) return;
    may_lack_numbers = copies_->may_lack_numbers;
    slack = copies_->slack;
  }

  Value at(Point point) override { return unique_.empty() ? read(point) : Source::at(point); }

  std::vector<Value> values_in(Box box) override {
    context_.work.charge(kStepsOfElement * volume_of(box));
    if (unique_.empty()) return Source::values_in(box);
    std::vector<Value> values(static_cast<size_t>(volume_of(box)));
    for (Search& part : unique_) {
      for (part.start_in(box); part.next(context_.work);)
        for_each_point(part.box().first(box.size()), point_,
                       [&] { values[offset_in(box, point_)] = read(point_); });
    }
    const std::vector<Value> copies = copies_ ? copies_->values_in(box) : std::vector<Value>();
    for (size_t at = 0; at < copies.size(); ++at) values[at] = values[at] + copies[at];
    return values;
  }

  bool shrink(std::span<Interval> box) override {
    if (unique_.empty()) return true;
    Hull hull(box.size());
    for (Search& part : unique_) {
      if (part.enclose(box, context_.work)) hull.extend(part.box());
    }
    if (copies_ && copies_->shrink(box)) hull.extend(box);
    return hull.copy_to(box);
  }

 private:
  Value read(Point point) const { return Value::exactly(context_.element(data_, place_of_(point))); }

  Context& context_;
  const void* data_;
  Formula place_of_;
  std::vector<Search> unique_;
  SourcePtr copies_;
  std::vector<int64_t> point_;
};

}  // namespace

SourcePtr make_input(Context& context, const Tensor& tensor) {
  context.tensors[tensor.name] = std::make_shared<StoredElements>(context, tensor);
  if (!tensor.redundancy) return context.tensors[tensor.name];
  // The map is a rule like any other: copies(i, j) := A:R(i, j, k, l) * stored(k, l).
  Rule rule = *tensor.redundancy;
  const Names original(rule.variables.begin() + std::ssize(tensor.shape), rule.variables.end());
  rule.variables.resize(tensor.shape.size());
  for (Product& copies : rule.products) {
    copies.summed = joined(original, copies.summed);
    copies.factors.push_back({Access{tensor.name, original}});
  }
  const Scope axes = {rule.variables, box_of(shape_of(tensor, context.run.sizes))};
  return std::make_shared<StoredElements>(context, tensor, make_sum(context, rule.products, axes));
}

}  // namespace mlc::stur::brute_force
