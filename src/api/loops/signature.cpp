#include "api/loops/signature.h"

#include <algorithm>
#include <cstring>

#include "loops/evaluate.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::loops::detail {
namespace {

bool bytes_overlap(const void* first, int64_t first_bytes, const void* second, int64_t second_bytes) {
  const auto left = reinterpret_cast<uintptr_t>(first);
  const auto right = reinterpret_cast<uintptr_t>(second);
  return left < right + second_bytes && right < left + first_bytes;
}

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
    call.pointers[number] = memory.count == 0 ? &no_elements : const_cast<void*>(memory.data);
  }
  for (size_t number = 0; number < parameters_.size(); ++number) {
    const Parameter& parameter = parameters_[number];
    if (!call.pointers[number])
      throw Failure(Cause::InvalidOption, concat("no data is given for '", parameter.array.name, "'"));
    for (size_t other = 0; other < number && parameter.is_output(); ++other) {
      if (!bytes_overlap(call.pointers[number], parameter.bytes(), call.pointers[other],
                         parameters_[other].bytes()))
        continue;
      if (parameters_[other].is_output()) {
        throw Failure(Cause::InvalidOption, concat("the outputs '", parameters_[other].array.name, "' and '",
                                                   parameter.array.name, "' overlap"));
      }
      move_to_copy(other, call);
    }
  }
  return call;
}

void Signature::evaluate(const ir::Program& program, const std::vector<Argument>& arguments) const {
  Call call = match(arguments);
  const std::vector<void*> originals = call.pointers;
  for (size_t number = 0; number < parameters_.size(); ++number) {
    if (parameters_[number].is_output() && parameters_[number].count > 0) move_to_copy(number, call);
  }
  ir::evaluate(program, call.pointers);
  for (size_t number = 0; number < parameters_.size(); ++number) {
    if (call.pointers[number] != originals[number])
      std::memcpy(originals[number], call.pointers[number], parameters_[number].bytes());
  }
}

size_t Signature::number_of(const std::string& tensor) const {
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
  if (memory.count != static_cast<size_t>(parameter.count)) {
    refuse(Cause::WrongShape, "has the shape ", format_shape(constant_shape(array)), " and ", parameter.count,
           " elements, but its data has ", memory.count);
  }
  if (memory.is_const && parameter.is_output())
    refuse(Cause::InvalidOption, "is an output, but its data is const");
  if (memory.data == nullptr && memory.count > 0) refuse(Cause::InvalidOption, "has null data");
  if (reinterpret_cast<uintptr_t>(memory.data) % bytes_of(array.type) != 0) {
    refuse(Cause::InvalidOption, "has data that is not aligned to its type");
  }
}

void Signature::move_to_copy(size_t number, Call& call) const {
  const Buffer& copy = call.copies.emplace_back(parameters_[number].bytes());
  call.pointers[number] = std::memcpy(copy.data(), call.pointers[number], parameters_[number].bytes());
}

}  // namespace mlc::loops::detail
