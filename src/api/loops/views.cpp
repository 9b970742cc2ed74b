#include "api/loops/views.h"

#include <algorithm>
#include <cstring>

#include "loops/clamp_indices.h"
#include "loops/ir/scalar.h"
#include "loops/ir/simplify.h"
#include "loops/schedule/automatic.h"
#include "loops/schedule/producer.h"

namespace mlc::loops::detail {
namespace {

/// Less the axes that move by whole periods.
Reach reach_within(int64_t period_bytes, const ir::Array& array, Strides strides) {
  for (int64_t& stride : strides) {
    if (stride * bytes_of(array.type) % period_bytes == 0) stride = 0;
  }
  return reach_of(array, strides);
}

/// Gives an argument a single axis, from its lowest element to its highest.
void flatten(ir::Program& program, const ir::Array& array, const Strides& strides) {
  const Reach reach = reach_of(array, strides);
  const int bytes = bytes_of(array.type);
  std::ranges::find(program.arrays, array.name, &ir::Array::name)->shape = {(reach.end - reach.begin) /
                                                                            bytes};
  program.body = reindexed(std::move(program.body), array.name, [&](const std::vector<ir::Expr>& indices) {
    ir::Expr offset = -reach.begin / bytes;
    for (size_t axis = 0; axis < indices.size(); ++axis) offset = offset + indices[axis] * strides[axis];
    return std::vector{offset};
  });
}

/// The automatic schedule may update all elements of a reduction's result, which must not include gaps.
bool has_gaps_to_spare(const ir::Program& program, const ir::Array& array, const Strides& strides) {
  const Reach reach = reach_of(array, strides);
  const auto updates_it = [&](const ir::Store* store) {
    return store->array == array.name && store->update != ir::Update::Assign;
  };
  return reach.end - reach.begin > element_count(constant_shape(array)) * bytes_of(array.type) &&
         std::ranges::any_of(statements_in<ir::Store>(program.body), updates_it);
}

}  // namespace

Reach reach_of(const ir::Array& array, const Strides& strides) {
  return mlc::reach_of(constant_shape(array), strides,
                       bytes_of(array.type) == 4 ? DType::Float32 : DType::Float64);
}

bool interleave(const ir::Array& one, const Strides& one_strides, const ir::Array& other,
                const Strides& other_strides, int64_t bytes_between_starts) {
  const auto separates = [&](int64_t period) {
    if (period == 0) return false;
    const Reach first = reach_within(period, one, one_strides);
    const Reach second = reach_within(period, other, other_strides);
    const int64_t gap = ir::floor_modulo(bytes_between_starts + second.begin - first.begin, period);
    return gap >= first.end - first.begin && period - gap >= second.end - second.begin;
  };
  const auto period_in = [](const ir::Array& array) {
    return [&](int64_t stride) { return std::abs(stride) * bytes_of(array.type); };
  };
  return std::ranges::any_of(one_strides, separates, period_in(one)) ||
         std::ranges::any_of(other_strides, separates, period_in(other));
}

void copy_elements(const ir::Array& array, const void* from, const Strides& from_strides, void* to,
                   const Strides& to_strides) {
  const Shape shape = constant_shape(array);
  const int bytes = bytes_of(array.type);
  const auto copy = [&](const auto& self, size_t axis, const std::byte* source, std::byte* target) -> void {
    if (axis == shape.size()) {
      std::memcpy(target, source, bytes);
      return;
    }
    for (int64_t index = 0; index < shape[axis]; ++index)
      self(self, axis + 1, source + index * from_strides[axis] * bytes,
           target + index * to_strides[axis] * bytes);
  };
  copy(copy, 0, static_cast<const std::byte*>(from), static_cast<std::byte*>(to));
}

ir::Program program_for(const Layout& layout, const NestState& nest, const Sizes& sizes,
                        const Machine& machine) {
  ir::Program program = with_sizes(nest, sizes);
  // An index is clamped to its axis, so this comes while there are axes.
  if (needs_clamping(nest, sizes)) program = ir::clamp_unproved_indices(std::move(program));
  const std::vector<ir::Array> arguments = arguments_of(program);
  Layout hidden_from_schedule;
  for (const auto& [number, strides] : layout) {
    if (has_gaps_to_spare(program, arguments[number], strides)) {
      hidden_from_schedule[number] = strides;
    } else {
      flatten(program, arguments[number], strides);
    }
  }
  if (!nest.fixed_sizes) program = ir::schedule_automatically(std::move(program), {machine, nest.scheduled});
  for (const auto& [number, strides] : hidden_from_schedule) flatten(program, arguments[number], strides);
  return simplify(std::move(program));
}

}  // namespace mlc::loops::detail
