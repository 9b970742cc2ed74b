#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// The groups of a node whose `nonzero` is known. An input's follow from its copies. A result's follow from
/// any of `forms`, which are ways to write its rule: a swap of two axes must turn the terms into one another.
std::vector<Group> find_groups(const Model& model, const Node& node, const std::vector<Terms>& forms);

/// In this order they give all of a result from the elements whose indices ascend in each group.
std::vector<Copy> copies_for_groups(const Node& node);

/// Where the indices on these axes ascend: strictly, if the sign is -1.
Region ascending(Region region, const Names& axes, double sign);

Names axes_of(const Node& node, const Group& group);

}  // namespace mlc::stur
