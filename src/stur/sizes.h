// The values of a program's symbols, from the shapes of the arrays that it is given.

#pragma once

#include <map>
#include <string>

#include "stur/program.h"

namespace mlc::stur {

constexpr int64_t kMaxSymbol = int64_t{1} << 40;

struct GivenShape {
  /// What a message calls the array.
  std::string source;
  Shape shape;
};
/// By tensor.
using GivenShapes = std::map<std::string, GivenShape>;
/// For each symbol that an array has settled, the tensor.
using Origins = std::map<std::string, std::string>;

/// Adds the symbols that the arrays determine. Throws Failure for one of the wrong rank.
Origins infer_sizes(const Program& program, const GivenShapes& given, ir::Sizes& sizes);

/// The same for a run, which needs all symbols and arrays of the right shapes. The message about symbols
/// without a value ends in `advice` and their names.
void settle_sizes(const Program& program, const GivenShapes& given, ir::Sizes& sizes,
                  std::string_view advice);

/// Throws Failure if a `:P` puts an element outside its array, or two in one place. It tries every element.
void check_packings(const Program& program, const ir::Sizes& sizes);

}  // namespace mlc::stur
