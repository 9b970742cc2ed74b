#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "reference/reference.h"

namespace mlc::reference {

/// What a label means in one place: a loop. Axes of extent 1 have none, which is all there is to
/// broadcasting.
using Variable = int;
using Variables = std::vector<Variable>;
/// Of each variable.
using Extents = std::vector<int64_t>;

/// For each variable of a tensor, the distance between neighbours along it, in elements.
using Layout = std::map<Variable, int64_t>;

/// An expression with its labels resolved to variables.
struct Formula {
  struct Term {
    std::vector<int> operands;  ///< Indices into `terms`; empty for an input.
    Variables variables;        ///< Ascending.
  };

  Extents extents;
  std::vector<Term> terms;  ///< Operands first, inputs in the order written, and the result last.
  std::vector<Layout> input_layouts;
  Layout output_layout;
};

Formula resolve_labels(const Expression& expression, const Evaluation& evaluation);

}  // namespace mlc::reference
