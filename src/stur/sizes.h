// The values of a program's symbols, from the shapes of the arrays that it is given.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "stur/program.h"

namespace mlc::stur {

constexpr int64_t kMaxSymbol = int64_t{1} << 40;

struct GivenShape {
  /// What a message calls the array.
  std::string source;
  Shape shape;
};

/// Adds the symbols that the shapes of these tensors determine. Throws Failure for one of the wrong rank.
void infer_sizes(const Program& program, const std::map<std::string, GivenShape>& given, ir::Sizes& sizes);

/// Throws Failure unless all symbols have values. The message ends in `advice` and those that have none.
void check_all_symbols_set(const Program& program, const ir::Sizes& sizes, std::string_view advice);

/// Throws Failure unless the array has the tensor's shape.
void check_shape(const Program& program, const Tensor& tensor, const GivenShape& given,
                 const ir::Sizes& sizes);

}  // namespace mlc::stur
