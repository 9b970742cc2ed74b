#pragma once

#include <nanobind/nanobind.h>

namespace mlc::python {

/// Adds the classes for STUR programs, unless the build lacks isl.
void define_programs(nanobind::module_& module);

}  // namespace mlc::python
