#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "loops/affine/access.h"

namespace mlc::ir {

/// The values that some expressions take, as variables range over all that meets the conditions. Any other
/// variable stays fixed, and the answers below are in terms of those.
struct Image {
  std::vector<Expr> values;
  std::vector<std::string> variables;
  Conditions conditions;
};

inline Image elements_of(const Access& access) {
  return {access.indices, access.variables(), access.conditions()};
}

/// Those of the chosen accesses to an array.
std::vector<Image> elements_reached(const Body& body, const std::string& array,
                                    const std::function<bool(const Access&)>& is_chosen);

/// The integers from the largest of `begins` up to, and without, the least of `ends`.
struct Bounds {
  std::vector<Expr> begins;
  std::vector<Expr> ends;
};

/// Bounds on images of one value each. They are exact if that is one convex set. A side may have none.
Bounds bounds_of(std::span<const Image> images, const Conditions& known);

/// Whether all that is `wanted` provably lies in `parts`.
bool covers(std::span<const Image> parts, std::span<const Image> wanted, const Conditions& known);

/// The last values of the image's variables for which it takes the values `point`. Where there are none,
/// the answer means nothing. Absent if the image is not affine.
std::optional<Substitution> preimage_of(const Image& image, const std::vector<Expr>& point);

}  // namespace mlc::ir
