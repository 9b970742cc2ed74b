#include "stur/brute_force/places.h"

#include <algorithm>
#include <cmath>

#include "stur/brute_force/search.h"
#include "stur/sets/algebra.h"
#include "support/text.h"

namespace mlc::stur::brute_force {

Places::Places(const Tensor& tensor, const ir::Sizes& sizes) : shape_(array_shape_of(tensor, sizes)) {
  for (const Expr& index : tensor.packing->indices)
    indices_.push_back(formula_for(with_sizes(index, sizes), tensor.packing->variables));
}

/// Looks each name up once, rather than for each element.
Places::Formula Places::formula_for(const Expr& integer, const Names& variables) {
  using Point = std::span<const int64_t>;
  if (integer.op() == ir::Op::Constant) return [value = integer.integer()](Point) { return value; };
  if (integer.op() == ir::Op::Variable)
    return [axis = std::ranges::find(variables, integer.name()) - variables.begin()](Point point) {
      return point[axis];
    };
  return [op = integer.op(), left = formula_for(integer[0], variables),
          right = formula_for(integer[1], variables)](Point point) {
    return apply_to_integers(op, left(point), right(point));
  };
}

int64_t Places::of(std::span<const int64_t> point) const {
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    const int64_t index = indices_[axis](point);
    if (index < 0 || index >= shape_[axis]) return kNone;
    offset = offset * shape_[axis] + index;
  }
  return offset;
}

std::vector<int64_t> elements_by_place(const Program& program, const Tensor& tensor, const ir::Sizes& sizes) {
  const Shape shape = shape_of(tensor, sizes);
  const Shape array_shape = array_shape_of(tensor, sizes);
  const std::vector<Interval> whole = box_of(shape);
  const auto name_of = [&](int64_t element) {
    return concat(tensor.name, '(', join(point_at(shape, element), ", "), ')');
  };
  const auto refuse = [&](int64_t element, const std::string& where) {
    program.refuse(tensor.packing->position, concat(tensor.name, ":P puts ", name_of(element), where));
  };
  const Places places(tensor, sizes);
  std::vector<int64_t> elements(element_count(array_shape), Places::kNone);
  std::vector<int64_t> point;
  const auto place_element = [&] {
    const int64_t element = offset_in(whole, point);
    const int64_t place = places.of(point);
    if (place == Places::kNone)
      refuse(element, " outside its array, which has shape " + format_shape(array_shape));
    // The products of a `:U` may overlap.
    if (elements[place] != Places::kNone && elements[place] != element)
      refuse(element, " in the place of " + name_of(elements[place]));
    elements[place] = element;
  };
  Work work{.limit = HUGE_VAL};
  for (const Product& part : tensor.unique->products) {
    Search boxes = search_in_declaration(program, *tensor.unique, part, shape, sizes);
    for (boxes.start({}); boxes.next(work);)
      for_each_point(boxes.box().first(shape.size()), point, place_element);
  }
  return elements;
}

}  // namespace mlc::stur::brute_force
