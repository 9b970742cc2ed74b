#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

Names tensors_read_by(const Terms& terms);

enum class Sums : uint8_t {
  /// A definition of several terms becomes one factor, for which it can have no sum and no condition of its
  /// own.
  KeptWhole,
  MultipliedOut,
};

/// The terms of `consumer`, with each element of `producer` replaced by `definition`. Absent if they would be
/// too many or too long, or if a factor would need a sum or a condition within it.
std::optional<Terms> inline_into(const Model& model, const Node& consumer, const Terms& terms,
                                 const Node& producer, const Terms& definition, Sums sums);

}  // namespace mlc::stur
