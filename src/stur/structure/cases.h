#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// Where, within `region`, an expression may be other than zero. The inverse of a structural zero counts as
/// zero.
Region support_of(const Model& model, const Expr& value, const Region& region);

/// The same within the term's region, for the product of its factors.
Region support_of(const Model& model, const Term& term);

/// Splits a term into disjoint ones that read no structural zero, and only the unique elements of inputs.
Terms resolve_reads(const Model& model, const Term& term);

}  // namespace mlc::stur
