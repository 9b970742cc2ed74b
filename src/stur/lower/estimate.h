#pragma once

#include "stur/lower/panel_shape.h"

// Rough times in cycles, good for telling whether a structure pays.

namespace mlc::stur {

/// For each point, with this variable innermost.
double cost_as_innermost(const Lowering& lowering, const Nest& nest, const std::string& variable);

double least_cost_in_loops(const Lowering& lowering, const Nest& nest);

double cycles_of(const Lowering& lowering, const Nest& nest, const std::optional<PanelShape>& panels);

}  // namespace mlc::stur
