#pragma once

#include <vector>

#include "stur/parse/statements.h"

namespace mlc::stur {

/// Those on the left of a `:D` or a `:P`, which must be distinct and no symbols.
std::vector<std::string> variables_of_axes(const Program& program, const Statement& statement);
/// Refuses a name in the integers that is neither on the left nor a symbol.
void require_known_names(const Program& program, const Statement& statement,
                         const std::vector<ir::Expr>& integers, Position position);

/// The extents that a `:D` states.
std::vector<ir::Expr> read_extents(const Program& program, const Statement& statement);

/// A `:U` or an `:R`.
Rule read_structure(const Program& program, const Statement& statement);

// A declaration may be repeated in other words. These are true only if trials at small sizes show a
// difference.

bool extents_differ(const Program& program, const std::vector<ir::Expr>& first,
                    const std::vector<ir::Expr>& second);
bool structures_differ(const Program& program, const Tensor& tensor, const Rule& first, const Rule& second);

}  // namespace mlc::stur
