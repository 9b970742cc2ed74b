#include "api/loops/signature.h"

#include <algorithm>
#include <cstring>

#include "loops/evaluate.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::loops::detail {
namespace {

/// Stands in for the data of a tensor without elements, which may be null.
int64_t no_elements;

}  // namespace

Signature::Signature(const ir::Program& program) {
  for (const ir::Array& array : arguments_of(program))
    parameters_.push_back({array, element_count(constant_shape(array))});
}

Signature::Call Signature::match(const std::vector<Argument>& arguments) const {
  Call call{std::vector<void*>(parameters_.size())};
  for (const Argument& argument : arguments) {
    const Memory memory = Internals::memory_of(argument);
    const size_t number = number_of(memory.tensor);
    check(parameters_[number], memory);
    if (call.pointers[number])
      throw Failure(Cause::InvalidOption, concat("'", memory.tensor, "' is given twice"));
    call.pointers[number] = parameters_[number].count == 0 ? &no_elements : const_cast<void*>(memory.data);
    if (auto strides = strides_of(parameters_[number], memory)) call.layout[number] = std::move(*strides);
  }
  for (size_t number = 0; number < parameters_.size(); ++number) {
    const Parameter& parameter = parameters_[number];
    if (!call.pointers[number])
      throw Failure(Cause::InvalidOption, concat("no data is given for '", parameter.array.name, "'"));
    for (size_t other = 0; other < number && parameter.is_output(); ++other) {
      if (!may_overlap(call, number, other)) continue;
      if (parameters_[other].is_output()) {
        throw Failure(Cause::InvalidOption, concat("the outputs '", parameters_[other].array.name, "' and '",
                                                   parameter.array.name, "' overlap"));
      }
      move_to_copy(other, call);
    }
  }
  return call;
}

void Signature::point_at_lowest_elements(Call& call) const {
  for (const auto& [number, strides] : call.layout)
    call.pointers[number] =
        static_cast<std::byte*>(call.pointers[number]) + reach_of(parameters_[number].array, strides).begin;
}

void Signature::evaluate(const ir::Program& program, const std::vector<Argument>& arguments) const {
  Call call = match(arguments);
  const Call given{call.pointers, call.layout};
  for (size_t number = 0; number < parameters_.size(); ++number) {
    if (parameters_[number].is_output() || call.layout.contains(number)) move_to_copy(number, call);
  }
  ir::evaluate(program, call.pointers);
  for (size_t number = 0; number < parameters_.size(); ++number) {
    if (parameters_[number].is_output()) copy(number, call, given);
  }
}

size_t Signature::number_of(std::string_view tensor) const {
  const auto name_of = [](const Parameter& parameter) -> const std::string& { return parameter.array.name; };
  const auto found = std::ranges::find(parameters_, tensor, name_of);
  if (found != parameters_.end()) return found - parameters_.begin();
  throw Failure(Cause::UnknownName, concat("'", tensor, "' is no input or output; the nest takes ",
                                           join(parameters_, ", ", name_of)));
}

void Signature::check(const Parameter& parameter, const Memory& memory) {
  const ir::Array& array = parameter.array;
  const auto refuse = [&](Cause cause, const auto&... fault) {
    throw Failure(cause, concat("'", array.name, "' ", fault...));
  };
  if (memory.type != array.type) {
    refuse(Cause::WrongType, "is ", name_of(array.type), ", but its data is ", name_of(memory.type));
  }
  if (memory.count == kNotRowMajor) {
    refuse(Cause::InvalidOption, "must be row-major, but its container is column-major or has gaps");
  }
  if (memory.shape && *memory.shape != constant_shape(array)) {
    refuse(Cause::WrongShape, "has the shape ", format_shape(constant_shape(array)), ", but its view has ",
           format_shape(*memory.shape));
  }
  if (!memory.strides.empty() && memory.strides.size() != array.shape.size())
    refuse(Cause::WrongShape, "has rank ", array.shape.size(), ", but its view has ",
           format_count(std::ssize(memory.strides), "stride"));
  if (!memory.shape && memory.count != static_cast<size_t>(parameter.count)) {
    refuse(Cause::WrongShape, "has the shape ", format_shape(constant_shape(array)), " and ", parameter.count,
           " elements, but its data has ", memory.count);
  }
  if (memory.is_const && parameter.is_output())
    refuse(Cause::InvalidOption, "is an output, but its data is const");
  if (memory.data == nullptr && parameter.count > 0) refuse(Cause::InvalidOption, "has null data");
  if (reinterpret_cast<uintptr_t>(memory.data) % bytes_of(array.type) != 0) {
    refuse(Cause::InvalidOption, "has data that is not aligned to its type");
  }
}

std::optional<Strides> Signature::strides_of(const Parameter& parameter, const Memory& memory) {
  if (memory.strides.empty() || parameter.count == 0) return std::nullopt;
  const Shape& shape = *memory.shape;
  Strides strides = memory.strides;
  Strides row_major = row_major_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = row_major[axis] = 0;
  }
  if (strides == row_major) return std::nullopt;
  reach_of(parameter.array, strides);  // Refuses strides that are too long to address.
  if (parameter.is_output() && !axes_nest(shape, strides)) {
    throw Failure(Cause::InvalidOption, concat("'", parameter.array.name,
                                               "' is an output, but its strides may let elements overlap"));
  }
  return strides;
}

Strides Signature::strides_in(const Call& call, size_t number) const {
  return call.layout.contains(number) ? call.layout.at(number)
                                      : row_major_strides(constant_shape(parameters_[number].array));
}

bool Signature::may_overlap(const Call& call, size_t one, size_t other) const {
  const auto reach = [&](size_t number) {
    const Parameter& parameter = parameters_[number];
    return call.layout.contains(number) ? reach_of(parameter.array, call.layout.at(number))
                                        : Reach{0, parameter.bytes()};
  };
  if (!overlaps(call.pointers[one], reach(one), call.pointers[other], reach(other))) return false;
  const auto distance = static_cast<int64_t>(reinterpret_cast<uintptr_t>(call.pointers[other]) -
                                             reinterpret_cast<uintptr_t>(call.pointers[one]));
  return call.layout.empty() || !interleave(parameters_[one].array, strides_in(call, one),
                                            parameters_[other].array, strides_in(call, other), distance);
}

void Signature::copy(size_t number, const Call& from, const Call& to) const {
  if (from.layout.contains(number) || to.layout.contains(number)) {
    copy_elements(parameters_[number].array, from.pointers[number], strides_in(from, number),
                  to.pointers[number], strides_in(to, number));
  } else if (parameters_[number].count > 0) {
    std::memcpy(to.pointers[number], from.pointers[number], parameters_[number].bytes());
  }
}

void Signature::move_to_copy(size_t number, Call& call) const {
  if (parameters_[number].count == 0) return;
  const Call before{call.pointers, call.layout};
  call.pointers[number] = call.copies.emplace_back(parameters_[number].bytes()).data();
  call.layout.erase(number);
  copy(number, before, call);
}

}  // namespace mlc::loops::detail
