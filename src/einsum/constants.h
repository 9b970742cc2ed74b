// What depends on constant inputs alone is computed once, by the program's preparation. It leaves two kinds
// of tensors in the prepared memory: the results that other steps read, and the inputs that those steps would
// pack.

#pragma once

#include <vector>

#include "einsum/options.h"
#include "einsum/tree.h"

namespace mlc {

/// Sets Node::is_constant.
Tree mark_constants(Tree tree, const CompileOptions& options);

/// Leaves to the runs each result that exceeds the memory limit, since they can slice it, and at least a copy
/// into the output.
Tree settle_constants(Tree tree, const CompileOptions& options);

/// For each node, whether it is a constant intermediate that is read in every run.
std::vector<bool> prepared_nodes(const Tree& tree);

}  // namespace mlc
