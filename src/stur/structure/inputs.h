#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// Adds an input to the model, with the structure that `:U` and `:R` declare. Refuses a map that leaves the
/// unique set.
///
/// Mostly that structure comes down to disjoint, affine pieces, and the input is read in place. If not, a
/// second node expands it, and the name of that node is returned.
std::optional<std::string> add_input(Model& model, const Tensor& tensor, Node node);

/// Adds a computed tensor. One that is packed is computed only where it is stored, so if others read it, they
/// get a second node, whose name is returned.
std::optional<std::string> add_result(Model& model, const Tensor& tensor, Node node);

}  // namespace mlc::stur
