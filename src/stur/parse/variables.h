#pragma once

#include <string>
#include <vector>

#include "stur/parse/statements.h"

namespace mlc::stur {

/// Tells symbols from tensors and variables, finds what sums or searches each variable, and turns a symbol or
/// a repeated variable on the left into an equation.
Rule make_rule(const Program& program, const Statement& statement);

/// Keeps each variable within the axes that it indexes in the arguments of functions. The ranks are right.
void bound_arguments(const Program& program, Tensor& tensor);

/// Those on the left, and all that are summed or searched.
std::vector<std::string> variables_of(const Program& program, const Rule& rule);

}  // namespace mlc::stur
