#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// Finds the zeros and the redundancy of a tensor, given those of the tensors that it reads.
void infer_structure(Model& model, Node& node);

}  // namespace mlc::stur
