#pragma once

#include "stur/brute_force/source.h"

namespace mlc::stur::brute_force {

/// The values that a factor takes in a box of its product's variables.
struct Table {
  std::vector<Interval> part;  ///< Of each axis.
  std::span<const Index> indices;
  std::vector<Value> values;  ///< Row-major within the part.
};

/// Adds the product at each point of `box` to the total of its first variables, which have theirs in
/// `box_of_totals`. It uses the reference of einsums, and gives what adding term by term would. False, with
/// nothing added, where it could not: if a value has no number, or a structural zero might meet NaN.
bool add_product_of_tables(Context& context, const std::vector<Table>& tables, Box box,
                           std::span<Total> totals, Box box_of_totals);

}  // namespace mlc::stur::brute_force
