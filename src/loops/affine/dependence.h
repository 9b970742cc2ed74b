#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loops/affine/access.h"

// Questions on pairs of accesses to one element, of which one at least is a write. Each is about the inside
// of one loop, within a single pass of those around it, whose bounds are `known`. The locals of blocks inside
// it are private to a pass. Where indices are not affine, there may be no such pair although one is reported.

namespace mlc::ir {

/// In the user's terms: the two accesses, and two passes in which they meet.
using Dependence = std::optional<std::string>;

/// Between two passes of the loop.
Dependence dependence_between_threads(const For& loop, const Conditions& known);

/// The same, but all passes may update one element in one way.
Dependence dependence_between_lanes(const For& loop, const Conditions& known);

/// One that would run backwards if the loops `order`, of which `nest` is the first, were in `new_order`.
/// Here and below, updates of one kind commute.
Dependence dependence_against_order(const For& nest, const std::vector<std::string>& order,
                                    const std::vector<std::string>& new_order, const Conditions& known);

/// From the statements of `later` in one pass to those of `earlier` in a later one. The loops have the same
/// variable and bounds. Without one, it is the same whether they run one after the other or as one loop.
Dependence dependence_against_fission(const For& earlier, const For& later, const Conditions& known);

/// Whether no two passes of the loops around an access reach the same element.
bool is_one_to_one(const Access& access, const Conditions& known);

}  // namespace mlc::ir
