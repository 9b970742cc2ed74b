#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// Finds the zeros and the redundancy of each result, and warns of structural zeros that are inverted.
void infer_structure(Model& model);

}  // namespace mlc::stur
