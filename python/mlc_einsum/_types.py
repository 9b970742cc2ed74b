"""NumPy's element types, on an engine that has fewer.

A type that the engine lacks is computed in a *carrier*. Integers wrap, so a wider or a signed one gives the
same low bits. A boolean sum is true if any term is, so floats count the true terms.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._tensors import Array

DType = np.dtype[Any]

_OWN_CARRIERS = ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
_CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")


def check_casting(casting: object) -> None:
    if casting not in _CASTINGS:
        error = ValueError if isinstance(casting, str) else TypeError
        raise error(f"casting must be one of {_CASTINGS}, not {casting!r}")


def check_cast(name: str, source: Array | DType, target: DType, casting: Any) -> None:
    if not np.can_cast(source, target, casting):
        source_type = source.dtype if isinstance(source, np.ndarray) else source
        raise TypeError(f"{name} cannot be cast from {source_type} to {target} by the rule '{casting}'")


def common_type(arrays: Sequence[Array], out: Array | None, dtype: DType | None, casting: str) -> DType:
    """The type that NumPy computes in. Raises unless `casting` allows the ways into and out of it."""
    if dtype is None:
        # NumPy 1 looks at the values of scalars, but not at that of `out`.
        dtype = np.result_type(*arrays) if out is None else np.result_type(*arrays, out.dtype)
    for number, array in enumerate(arrays):
        if array.dtype != dtype:
            check_cast(f"operand {number}", array, dtype, casting)
    if out is not None:
        check_cast("the result", dtype, out.dtype, casting)
        check_cast("out", out.dtype, dtype, casting)  # NumPy reads it as well.
    return dtype


def is_left_to_numpy(dtype: DType) -> bool:
    """Objects and long doubles, for which no CPU has vectors."""
    return dtype.char in "OgG"


def carrier_of(dtype: DType, sizes: Sequence[int]) -> str | None:
    """Its name. None for booleans if operands of these sizes may give more terms than floats count."""
    if dtype.kind != "b":
        return _carrier_of_numbers(dtype)
    bits = sum(math.log2(size) for size in sizes if size > 0)
    return "float32" if bits < 127 else "float64" if bits < 1023 else None


@lru_cache(maxsize=64)
def _carrier_of_numbers(dtype: DType) -> str:
    if dtype.kind in "iu":
        return "int64" if dtype.itemsize == 8 else "int32"
    if dtype.name not in _OWN_CARRIERS:
        raise TypeError(f"mlc cannot compute in the type {dtype}")
    return dtype.name


def to_carrier(array: Array, dtype: DType, carrier: str) -> Array:
    """An operand as the engine can read it: the same memory, wherever kernels can widen its elements."""
    if array.dtype != dtype and not np.can_cast(array.dtype, dtype):
        array = _converted(array, dtype)
    array = _reinterpreted(array, carrier)
    # Any byte but 0 is true, and some libraries write 255.
    if array.dtype.kind == "b" and _distinct(array).view(np.uint8).max(initial=0) <= 1:
        array = array.view(np.uint8)
    return array if _core.can_read(array, carrier) else _converted(array, carrier)


def as_carrier_in_place(out: Array | None, dtype: DType, carrier: str) -> Array | None:
    """`out` as the engine writes it, or None if the result must go through a temporary."""
    view = _reinterpreted(out, carrier) if out is not None and out.dtype == dtype else None
    return view if _core.can_write(view, carrier) else None


def from_carrier(result: Array, dtype: DType) -> Array:
    if result.dtype == dtype:
        return result
    is_twin = dtype.kind == "u" and dtype.isnative and dtype.itemsize == result.itemsize
    return result.view(dtype) if is_twin else result.astype(dtype)


def store(result: Array, out: Array) -> None:
    if result.shape != out.shape:
        raise ValueError(f"out has shape {out.shape}, but the expression gives {result.shape}")
    np.copyto(out, result, casting="unsafe")


def _reinterpreted(array: Array, carrier: str) -> Array:
    """Unsigned integers as the carrier, if that has their size."""
    is_twin = array.dtype.kind == "u" and array.dtype.isnative and carrier == f"int{8 * array.itemsize}"
    return array.view(carrier) if is_twin else array


def _converted(array: Array, dtype: DTypeLike) -> Array:
    """An axis that is broadcast stays so."""
    converted = _distinct(array).astype(dtype)
    return converted if converted.shape == array.shape else np.broadcast_to(converted, array.shape)


def _distinct(array: Array) -> Array:
    """With one index along each axis that is broadcast."""
    if 0 not in array.strides:
        return array
    return array[tuple(slice(None if stride else 1) for stride in array.strides)]
