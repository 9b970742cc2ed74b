"""The machine code of a plan, of which it has one variant for each set of types and strides."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import _core
from ._paths import Path, Shape
from ._tensors import Array
from ._types import DType, carrier_of, is_left_to_numpy, to_carrier

# The name of the type, the shape, and the strides in elements.
Form = tuple[str, Shape, tuple[int, ...]]


@dataclass(frozen=True)
class Request:
    """All that a plan is made from, and all that its pickle holds."""

    expression: str
    forms: list[Form]
    """Of the operands that are not constant."""
    constants: dict[int, Array]
    dtype: DType
    is_dtype_fixed: bool
    conjugated: list[int]
    alpha: complex
    beta: complex
    threads: int | None
    memory_limit: int | None
    path: Path
    schedule: str


class Variant(NamedTuple):
    """With the constants as it reads them."""

    contraction: "_core.Contraction"
    constants: dict[int, Array]

    def try_run(self, arrays: tuple[Any, ...], out: Any) -> Array | None:
        return self.contraction.try_run(_merged(self.constants, arrays) if self.constants else arrays, out)


def compile_variant(request: Request, threads: int, out: Array | None, tune_seconds: float = 0) -> Variant:
    shapes = [shape for _, shape, _ in request.forms] + [array.shape for array in request.constants.values()]
    carrier = carrier_of_plan(request.dtype, shapes)
    constants = {
        number: to_carrier(array, request.dtype, carrier) for number, array in request.constants.items()
    }
    steering = _core.Steering(
        conjugated=request.conjugated,
        constant=list(constants),
        alpha=request.alpha,
        beta=request.beta,
        threads=threads,
        memory_limit=request.memory_limit,
        path=request.path,
        schedule=request.schedule,
        tune_seconds=tune_seconds,
    )
    forms = _merged({number: form_of(array) for number, array in constants.items()}, request.forms)
    contraction = _core.Contraction(
        request.expression, forms, carrier, None if out is None else form_of(out), steering
    )
    contraction.prepare(_merged(constants, [None] * len(request.forms)))
    return Variant(contraction, constants)


def carrier_of_plan(dtype: DType, shapes: Sequence[Shape]) -> str:
    carrier = None if is_left_to_numpy(dtype) else carrier_of(dtype, [math.prod(shape) for shape in shapes])
    if carrier is None:
        raise TypeError(f"this contraction in {dtype} cannot be compiled as a whole; use einsum")
    return carrier


def form_of(array: Array) -> Form:
    strides = (
        stride // array.itemsize if size > 1 else 0
        for size, stride in zip(array.shape, array.strides, strict=True)
    )
    return array.dtype.name, array.shape, tuple(strides)


def row_major_form(name: str, shape: Shape) -> Form:
    strides = (math.prod(shape[axis + 1 :]) if size > 1 else 0 for axis, size in enumerate(shape))
    return name, shape, tuple(strides)


def _merged(constants: dict[int, Any], others: Iterable[Any]) -> tuple[Any, ...]:
    """`constants` ascend."""
    operands = list(others)
    for number, constant in constants.items():
        operands.insert(number, constant)
    return tuple(operands)
