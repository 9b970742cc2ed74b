#pragma once

#include "loops/tensors.h"

namespace mlc::ir {

/// Appends the block that computes a tensor T. A reduction that is the whole value updates T itself. One that
/// is a part of it becomes a tensor `T.sum` or `T.max` with a block before T's, if it depends only on T's
/// axes and is safe to compute everywhere. Any other is computed into a local, just where it is used.
void append_tensor(const TensorDefinition& tensor, const Uses& uses, Program& program);

/// Appends a statement that was built by hand. Its reductions are computed where they are used.
void append_statement(const Stmt& stmt, const Uses& uses, Program& program);

}  // namespace mlc::ir
