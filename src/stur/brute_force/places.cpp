#include "stur/brute_force/places.h"

#include <algorithm>
#include <cmath>

#include "stur/sets/algebra.h"
#include "support/text.h"

namespace mlc::stur::brute_force {
namespace {

/// Looks each name up once, rather than for each element.
Formula formula_for(const Expr& integer, const Names& variables) {
  if (integer.op() == ir::Op::Constant) return [value = integer.integer()](Point) { return value; };
  if (integer.op() == ir::Op::Variable) {
    const auto axis = std::ranges::find(variables, integer.name()) - variables.begin();
    return [axis](Point point) { return point[axis]; };
  }
  return [op = integer.op(), left = formula_for(integer[0], variables),
          right = formula_for(integer[1], variables)](Point point) {
    return apply_to_integers(op, left(point), right(point));
  };
}

}  // namespace

Formula places_of(const Tensor& tensor, const ir::Sizes& sizes) {
  const Shape shape = array_shape_of(tensor, sizes);
  if (!tensor.packing) return [whole = box_of(shape)](Point point) { return offset_in(whole, point); };
  std::vector<Formula> indices;
  for (const Expr& index : tensor.packing->indices)
    indices.push_back(formula_for(with_sizes(index, sizes), tensor.packing->variables));
  return [shape, indices](Point point) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t index = indices[axis](point);
      if (index < 0 || index >= shape[axis]) return kNowhere;
      offset = offset * shape[axis] + index;
    }
    return offset;
  };
}

std::vector<int64_t> elements_by_place(const Program& program, const Tensor& tensor, const ir::Sizes& sizes) {
  const Shape shape = shape_of(tensor, sizes);
  const Shape array_shape = array_shape_of(tensor, sizes);
  const std::vector<Interval> whole = box_of(shape);
  const auto name_of = [&](int64_t element) {
    return concat(tensor.name, '(', join(point_at(shape, element), ", "), ')');
  };
  const auto refuse = [&](int64_t element, const std::string& where) {
    program.refuse(tensor.packing->position, tensor.name, ":P puts ", name_of(element), where);
  };
  const Formula place_of = places_of(tensor, sizes);
  std::vector<int64_t> elements(element_count(array_shape), kNowhere);
  std::vector<int64_t> point;
  const auto place_element = [&] {
    const int64_t element = offset_in(whole, point);
    const int64_t place = place_of(point);
    if (place == kNowhere)
      refuse(element, " outside its array, which has shape " + format_shape(array_shape));
    // The products of a `:U` may overlap.
    if (elements[place] != kNowhere && elements[place] != element)
      refuse(element, " in the place of " + name_of(elements[place]));
    elements[place] = element;
  };
  Work work{.limit = HUGE_VAL};
  for (Search& part : searches_of_unique(program, tensor, sizes)) {
    for (part.start_in({}); part.next(work);)
      for_each_point(part.box().first(shape.size()), point, place_element);
  }
  return elements;
}

}  // namespace mlc::stur::brute_force
