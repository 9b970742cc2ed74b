#include "stur/brute_force/source.h"

#include <unordered_map>

#include "stur/brute_force/places.h"

namespace mlc::stur::brute_force {
namespace {

class Lookup : public Source {
 public:
  Lookup(const Shape& shape, std::vector<Value> values, SourcePtr structure)
      : whole_(box_of(shape)), values_(std::move(values)), structure_(std::move(structure)) {
    may_lack_numbers = !std::ranges::all_of(values_, &Value::has_number);
  }

  Value at(Point point) override { return values_[offset_in(whole_, point)]; }
  bool shrink(std::span<Interval> box) override { return !structure_ || structure_->shrink(box); }

 private:
  std::vector<Interval> whole_;
  std::vector<Value> values_;
  SourcePtr structure_;
};

/// Remembers single elements, which a chain of rules would otherwise compute ever more often.
class ComputedTensor : public Source {
 public:
  ComputedTensor(Context& context, const Rule& rule, const Shape& shape)
      : context_(context),
        whole_(box_of(shape)),
        sum_(make_sum(context, rule.products, {rule.variables, whole_})) {
    may_lack_numbers = sum_->may_lack_numbers;
    slack = sum_->slack;
  }

  std::vector<Value> values_in(Box box) override { return sum_->values_in(box); }
  bool shrink(std::span<Interval> box) override { return sum_->shrink(box); }

  Value at(Point point) override {
    constexpr double kStepsOfLookup = 10;
    constexpr int64_t kMostRemembered = int64_t{1} << 21;
    context_.work.charge(kStepsOfLookup);
    const int64_t offset = offset_in(whole_, point);
    if (const auto found = remembered_.find(offset); found != remembered_.end()) return found->second;
    const Value value = sum_->at(point);
    if (context_.remembered_elements++ < kMostRemembered) remembered_.emplace(offset, value);
    return value;
  }

 private:
  Context& context_;
  std::vector<Interval> whole_;
  SourcePtr sum_;
  std::unordered_map<int64_t, Value> remembered_;
};

class PackedArray : public Source {
 public:
  PackedArray(Context& context, const Tensor& tensor)
      : tensor_(context.tensors.at(tensor.name)),
        shape_(shape_of(tensor, context.run.sizes)),
        array_(box_of(array_shape_of(tensor, context.run.sizes))),
        elements_(elements_by_place(context.program, tensor, context.run.sizes)) {
    slack = tensor_->slack;
    may_lack_numbers =
        tensor_->may_lack_numbers && std::ranges::count(elements_, kNowhere) < std::ssize(elements_);
  }

  std::vector<Value> values_in(Box box) override {
    std::vector<int64_t> elements;
    std::vector<int64_t> place;
    for_each_point(box, place, [&] { elements.push_back(elements_[offset_in(array_, place)]); });
    std::vector<Value> values;
    values.reserve(elements.size());
    while (values.size() < elements.size())
      append_neighbours(std::span(elements).subspan(values.size()), values);
    return values;
  }

 private:
  /// Takes the first elements, as long as they fill a third of the box around them. A box is far cheaper to
  /// compute than its elements one by one.
  void append_neighbours(std::span<const int64_t> elements, std::vector<Value>& values) {
    if (elements.front() == kNowhere) return values.push_back({.state = Value::State::Unspecified});
    Hull hull(shape_.size());
    std::vector<Interval> box;
    std::vector<std::vector<int64_t>> points;
    for (const int64_t element : elements) {
      if (element == kNowhere) break;
      std::vector<int64_t> point = point_at(shape_, element);
      hull.extend(box_at(point));
      if (volume_of(hull.box()) > 3.0 * static_cast<double>(points.size() + 1)) break;
      box.assign(hull.box().begin(), hull.box().end());
      points.push_back(std::move(point));
    }
    const std::vector<Value> in_box = tensor_->values_in(box);
    for (const Point point : points) values.push_back(in_box[offset_in(box, point)]);
  }

  SourcePtr tensor_;
  Shape shape_;
  std::vector<Interval> array_;
  std::vector<int64_t> elements_;
};

}  // namespace

std::vector<Value> Source::values_in(Box box) {
  std::vector<Value> values;
  values.reserve(static_cast<size_t>(volume_of(box)));
  std::vector<int64_t> point;
  for_each_point(box, point, [&] { values.push_back(at(point)); });
  return values;
}

SourcePtr make_lookup(const Shape& shape, std::vector<Value> values, SourcePtr structure) {
  return std::make_shared<Lookup>(shape, std::move(values), std::move(structure));
}

SourcePtr make_computed(Context& context, const Rule& rule, const Shape& shape) {
  return std::make_shared<ComputedTensor>(context, rule, shape);
}

SourcePtr make_packed(Context& context, const Tensor& tensor) {
  return std::make_shared<PackedArray>(context, tensor);
}

}  // namespace mlc::stur::brute_force
