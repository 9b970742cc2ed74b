// Arguments that are not row-major.

#pragma once

#include <map>

#include "api/loops/internals.h"
#include "runtime/overlap.h"

namespace mlc::loops::detail {

/// The strides of such arguments, by their place among a program's inputs and outputs.
using Layout = std::map<size_t, Strides>;

Reach reach_of(const ir::Array& array, const Strides& strides);

/// Whether two views share no element because, at some period in memory, each keeps to its own part. That is
/// so of the column blocks of a matrix, and of the even and odd elements of a vector.
bool interleave(const ir::Array& one, const Strides& one_strides, const ir::Array& other,
                const Strides& other_strides, int64_t bytes_between_starts);

void copy_elements(const ir::Array& array, const void* from, const Strides& from_strides, void* to,
                   const Strides& to_strides);

/// The nest, ready to be compiled for this layout. It takes each view by the address of its lowest element.
ir::Program program_for(const Layout& layout, const NestState& nest, const Sizes& sizes,
                        const Machine& machine);

}  // namespace mlc::loops::detail
