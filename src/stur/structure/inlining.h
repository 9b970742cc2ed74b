#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

bool reads(const Terms& terms, const std::string& tensor);

/// The terms of `consumer`, with each element of `producer` replaced by `definition`, multiplied out. Absent
/// if they would be too many or too long, or if a function's argument would need a sum or a condition.
std::optional<Terms> inline_into(const Model& model, const Node& consumer, const Terms& terms,
                                 const Node& producer, const Terms& definition);

}  // namespace mlc::stur
