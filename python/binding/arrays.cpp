#include "binding/arrays.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <string_view>

#define MLC_DEFINE_NUMPY_API
#include "binding/numpy_api.h"
#include "binding/result_memory.h"
#include "runtime/overlap.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::python {
namespace {

using Dimensions = std::array<npy_intp, NPY_MAXDIMS>;

PyArrayObject* as_ndarray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// Takes the result of a function of Python's C interface.
nb::object own(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

std::optional<DType> dtype_of(PyArrayObject* array) {
  const PyArray_Descr& type = *PyArray_DESCR(array);
  if (PyTypeNum_ISUSERDEF(type.type_num)) {
    const bool is_bfloat16 = std::string_view(type.typeobj->tp_name).ends_with("bfloat16");
    return is_bfloat16 ? std::optional(DType::BFloat16) : std::nullopt;
  }
  if (!PyTypeNum_ISNUMBER(type.type_num)) return std::nullopt;
  const npy_intp bytes = PyArray_ITEMSIZE(array);
  for (const DTypeFacts& facts : kDTypeTable) {
    if (facts.numpy_code.front() == type.kind && facts.bytes == bytes) return facts.dtype;
  }
  return std::nullopt;
}

nb::object numpy_type(std::string_view code) {
  const nb::object name = code == facts_of(DType::BFloat16).numpy_code
                              ? nb::module_::import_("ml_dtypes").attr("bfloat16")
                              : nb::object(nb::str(code.data(), code.size()));
  return nb::module_::import_("numpy").attr("dtype")(name);
}

nb::handle numpy_type(DType dtype) {
  static std::array<nb::handle, kAllDTypes.size()> known;
  nb::handle& type = known[static_cast<size_t>(dtype)];
  if (!type) type = numpy_type(facts_of(dtype).numpy_code).release();
  return type;
}

nb::object numpy_type(nb::dlpack::dtype type) {
  using enum nb::dlpack::dtype_code;
  constexpr std::array kKinds = {std::pair(Int, 'i'),    std::pair(UInt, 'u'),    std::pair(Float, 'f'),
                                 std::pair(Bfloat, 'V'), std::pair(Complex, 'c'), std::pair(Bool, 'b')};
  for (const auto& [code, kind] : kKinds) {
    if (type.code == static_cast<uint8_t>(code) && type.lanes == 1 && type.bits % 8 == 0)
      return numpy_type(concat(kind, type.bits / 8));
  }
  throw Failure(Cause::WrongType, concat("the tensor's elements, of ", type.bits,
                                         " bits and DLPack's type code ", type.code, ", are not supported"));
}

/// The arguments of NumPy's constructor. Without data, it allocates.
struct Blueprint {
  nb::handle type;
  size_t rank = 0;
  void* data = nullptr;
  bool is_writable = false;
  Dimensions shape;
  Dimensions byte_strides;

  Blueprint(nb::handle element_type, size_t axes) : type(element_type), rank(axes) {
    if (rank > shape.size())
      throw Failure(Cause::LimitExceeded, concat("NumPy's arrays cannot have ", rank, " axes"));
  }

  nb::object build() const {
    return own(PyArray_NewFromDescr(&PyArray_Type, reinterpret_cast<PyArray_Descr*>(type.inc_ref().ptr()),
                                    static_cast<int>(rank), shape.data(), byte_strides.data(), data,
                                    is_writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  }
};

nb::object kept_alive_by(nb::handle owner, nb::object view) {
  if (PyArray_SetBaseObject(as_ndarray(view), owner.inc_ref().ptr()) != 0) throw nb::python_error();
  return view;
}

}  // namespace

bool Form::describes(const Array& array) const {
  if (dtype != array.dtype || !std::ranges::equal(shape, array.shape)) return false;
  if (std::ranges::count(shape, 0) > 0) return true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] * element_bytes(dtype) != array.byte_strides[axis]) return false;
  }
  return true;
}

void import_numpy() {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

Array find_array(nb::handle object) {
  if (!PyArray_Check(object.ptr())) return {};
  PyArrayObject* const ndarray = as_ndarray(object);
  const std::optional<DType> dtype = dtype_of(ndarray);
  if (!dtype || !PyArray_ISALIGNED(ndarray) || !PyArray_ISNOTSWAPPED(ndarray)) return {};
  const auto rank = static_cast<size_t>(PyArray_NDIM(ndarray));
  const Array array{object.ptr(),
                    PyArray_DATA(ndarray),
                    *dtype,
                    {PyArray_DIMS(ndarray), rank},
                    {PyArray_STRIDES(ndarray), rank},
                    PyArray_ISWRITEABLE(ndarray) != 0};
  // To NumPy, a complex number is aligned if its parts are.
  for (size_t axis = 0; is_complex(*dtype) && axis < rank; ++axis) {
    if (array.byte_stride(axis) % element_bytes(*dtype) != 0) return {};
  }
  return array;
}

Array require_array(nb::handle object) {
  const Array array = find_array(object);
  ensure(array.object != nullptr, "arrays are converted before they reach the engine");
  return array;
}

SmallArray<Array> find_arrays(const nb::tuple& objects, size_t first) {
  return {objects.size() - first, [&](size_t number) { return find_array(objects[first + number]); }};
}

Form form_of(const Array& array) {
  Form form{array.dtype, {array.shape.begin(), array.shape.end()}};
  for (size_t axis = 0; axis < array.shape.size(); ++axis)
    form.strides.push_back(array.byte_stride(axis) / element_bytes(array.dtype));
  return form;
}

bool can_be_output(const Array& array) {
  if (!array.is_writable) return false;
  if (PyArray_ISONESEGMENT(as_ndarray(array.object))) return true;
  const Form form = form_of(array);
  return axes_nest(form.shape, form.strides);
}

nb::object new_array(const Form& form) {
  Blueprint blueprint(numpy_type(form.dtype), form.shape.size());
  int64_t bytes = element_bytes(form.dtype);
  for (size_t axis = 0; axis < blueprint.rank; ++axis) {
    blueprint.shape[axis] = form.shape[axis];
    blueprint.byte_strides[axis] = form.strides[axis] * element_bytes(form.dtype);
    bytes *= form.shape[axis];
  }
  if (bytes < ResultMemory::kLeastBytes) return blueprint.build();
  const ResultMemory in_force;
  return blueprint.build();
}

Shape shape_of(nb::handle array) {
  ensure(PyArray_Check(array.ptr()), "operands are arrays before they reach the engine");
  const npy_intp* const sizes = PyArray_DIMS(as_ndarray(array));
  return {sizes, sizes + PyArray_NDIM(as_ndarray(array))};
}

void* data_of(nb::handle array) { return PyArray_DATA(as_ndarray(array)); }

nb::object rearranged(nb::handle array, const std::vector<int>& targets) {
  PyArrayObject* const source = as_ndarray(array);
  Blueprint view(reinterpret_cast<PyObject*>(PyArray_DESCR(source)),
                 targets.empty() ? 0 : std::ranges::max(targets) + 1);
  view.data = PyArray_DATA(source);
  view.is_writable = PyArray_ISWRITEABLE(source) != 0;
  std::fill_n(view.byte_strides.begin(), view.rank, 0);
  for (int axis = 0; axis < std::ssize(targets); ++axis) {
    view.shape[targets[axis]] = PyArray_DIM(source, axis);
    view.byte_strides[targets[axis]] += PyArray_STRIDE(source, axis);
  }
  return kept_alive_by(array, view.build());
}

nb::object scalar_or_array(nb::object array) { return own(PyArray_Return(as_ndarray(array.release()))); }

nb::object from_dlpack(nb::handle capsule, bool is_writable) {
  using Tensor = nb::ndarray<nb::ro, nb::device::cpu>;
  auto tensor = std::make_unique<Tensor>(nb::cast<Tensor>(capsule, /*convert=*/false));
  const nb::object type = numpy_type(tensor->dtype());
  Blueprint view(type, tensor->ndim());
  view.data = const_cast<void*>(tensor->data());
  if (view.data == nullptr && tensor->size() > 0) throw Failure(Cause::WrongType, "the tensor has no data");
  // An empty tensor may have no address, and then this flag would ask for Fortran's order.
  view.is_writable = is_writable && view.data != nullptr;
  for (size_t axis = 0; axis < view.rank; ++axis) {
    view.shape[axis] = static_cast<npy_intp>(tensor->shape(axis));
    view.byte_strides[axis] = tensor->stride(axis) * static_cast<npy_intp>(tensor->itemsize());
  }
  const nb::capsule owner(tensor.release(), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return view.data == nullptr ? view.build() : kept_alive_by(owner, view.build());
}

}  // namespace mlc::python
