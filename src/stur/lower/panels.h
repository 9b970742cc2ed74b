#pragma once

#include "stur/lower/panel_shape.h"

namespace mlc::stur {

/// A matrix product on any convex region, in the manner of BLIS. For each chunk of the sum, both sides are
/// packed into panels, with their factors multiplied and zeros where the region ends. So one register tile
/// serves for every tile that touches the region, and only its way to the target needs exact bounds.
ir::Body lower_in_panels(Lowering& lowering, const Nest& nest, const PanelShape& shape);

}  // namespace mlc::stur
