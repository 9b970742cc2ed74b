#pragma once

#include <array>

#include "stur/lower/lowering.h"

namespace mlc::stur {

/// A nest seen as a product of two matrices, whose rows and columns may each be several variables.
struct PanelShape {
  struct Side {
    Exprs factors;
    /// The spatial variables that only this side has. The last of the columns' is in the lanes.
    Names own;
    /// How many elements it has.
    double elements = 0;
  };

  /// Rows, and columns.
  std::array<Side, 2> sides;
  /// The spatial variables that both sides have, or neither.
  Names batch;
  /// Of the register tile in each side's variables, and of a chunk in each summed one.
  std::map<std::string, int64_t> sizes;
  double cycles_per_point = 0;
};

/// Absent unless each element of both sides is used often enough to repay packing it, and zeros in place of
/// the elements that a side lacks give the right sums.
std::optional<PanelShape> shape_panels(const Lowering& lowering, const Nest& nest);

}  // namespace mlc::stur
