// NumPy's arrays as the engine sees them. Only arrays.cpp and result_memory.cpp use NumPy's C interface.

#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/small_array.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace nb = nanobind;

namespace mlc::python {

/// An array that kernels can use where it lies: of one of our types, in this machine's byte order, and
/// aligned. It borrows from the Python object.
struct Array {
  PyObject* object = nullptr;
  void* data = nullptr;
  DType dtype = DType::Float64;
  std::span<const intptr_t> shape;
  std::span<const intptr_t> byte_strides;
  bool is_writable = false;

  /// A stride that is never used may be anything, so it counts as 0.
  int64_t byte_stride(size_t axis) const { return shape[axis] > 1 ? byte_strides[axis] : 0; }
};

/// All of an array that a kernel is compiled for.
struct Form {
  DType dtype = DType::Float64;
  Shape shape;
  Strides strides;

  bool describes(const Array& array) const;
};

/// Must come before all else here.
void import_numpy();

/// Its `object` is null if it is no such array.
Array find_array(nb::handle object);
/// Throws unless it is one.
Array require_array(nb::handle object);
/// One for each item of a tuple, from this place on.
SmallArray<Array> find_arrays(const nb::tuple& objects, size_t first = 0);
Form form_of(const Array& array);
/// Whether it may be written, and no two of its elements share memory.
bool can_be_output(const Array& array);

/// An array with unset elements, which owns them. The strides must leave no gaps.
nb::object new_array(const Form& form);

/// Of any NumPy array.
Shape shape_of(nb::handle array);
void* data_of(nb::handle array);

/// A view of any NumPy array, whose axis i becomes axis `targets[i]`. Axes with one target give their
/// diagonal.
nb::object rearranged(nb::handle array, const std::vector<int>& targets);

/// A NumPy scalar for an array of rank 0, and otherwise the array.
nb::object scalar_or_array(nb::object array);

/// A view of the CPU tensor in a DLPack capsule. Unlike NumPy's own function, it takes bfloat16.
nb::object from_dlpack(nb::handle capsule, bool is_writable);

}  // namespace mlc::python
