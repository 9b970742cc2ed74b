#pragma once

#include "stur/plan/nest.h"

namespace mlc::stur {

/// How one of a model's two programs gets its results.
struct Plan {
  struct Kept {
    const Node* node = nullptr;
    std::vector<Nest> nests;
    /// Whether its redundant elements are filled in.
    bool is_completed = false;
  };

  Names inputs;
  Names outputs;
  /// Each comes after those that it reads.
  std::vector<Kept> kept;
  Names inlined;
};

/// Both keep each intermediate or inline it, whichever costs less, and add partial products to the
/// model. `results` are preprocessed tensors.
Plan plan_preprocessing(Model& model, const Names& results);
Plan plan_main(Model& model, bool only_computation);

}  // namespace mlc::stur
