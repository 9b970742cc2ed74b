#pragma once

#include "stur/plan/stages.h"

namespace mlc::stur {

/// How one of a model's two programs gets its results.
struct Plan {
  struct Kept {
    const Node* node = nullptr;
    Computation computation;
    /// Whether its redundant elements are filled in.
    bool is_completed = false;
  };

  Names inputs;
  Names outputs;
  /// Each comes after those that it reads.
  std::vector<Kept> kept;
  Names inlined;
};

/// Both keep each intermediate or inline it, whichever costs less. `results` are preprocessed tensors.
Plan plan_preprocessing(const Model& model, const Names& results);
Plan plan_main(const Model& model, bool only_computation);

}  // namespace mlc::stur
