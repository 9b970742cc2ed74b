"""Einsums that are compiled once, and steered."""

import operator
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._paths import Path, read_optimize
from ._tensors import Array, as_output, as_resolved_array, like_operands
from ._threads import checked_threads
from ._types import (
    DType,
    as_carrier_in_place,
    check_cast,
    common_type,
    from_carrier,
    store,
    to_carrier,
)
from ._variant import Request, Variant, carrier_of_plan, compile_variant, form_of, row_major_form

# Adding a field to Request, with a default, keeps the version; changing or removing one raises it.
_PICKLE_VERSION = 1
_KEPT_VARIANTS = 8


class Plan:
    """A compiled einsum, as `plan` makes it. Many threads may call it at once.

    Arrays of the planned shapes but of other types or strides get code of their own when they are first met.
    A pickle holds the path, the constants and a schedule that was given or tuned, but no machine code.
    """

    def __init__(self, request: Request, tune_seconds: float = 0) -> None:
        self._threads = checked_threads(request.threads)
        self._planned = compile_variant(request, self._threads, None, tune_seconds)
        self._request = replace(
            request, path=self.path, schedule=self.schedule if tune_seconds else request.schedule
        )
        self._variants: dict[object, Variant] = {(request.dtype, tuple(request.forms), None): self._planned}
        # The last one that took its arguments as they were.
        self._plain: Variant | None = None

    def __call__(self, *arrays: Any, out: Any = None) -> Any:
        """Evaluate on the operands that are not constant, into `out` or a new row-major array."""
        request = self._request
        if len(arrays) != len(request.forms):
            raise TypeError(f"the plan takes {len(request.forms)} arrays, but was given {len(arrays)}")
        if out is None and request.beta != 0:
            raise ValueError("beta scales what out holds, so the plan needs out")
        result = self._plain.try_run(arrays, out) if self._plain else None
        if result is None:
            result = self._convert_and_run(arrays, out)
            return like_operands(result, arrays) if out is None else out
        return result if result.ndim > 0 or out is not None else result[()]

    @property
    def path(self) -> Path:
        """The pairs that are multiplied, as opt_einsum writes them."""
        return [tuple(step) for step in self._planned.contraction.path]

    @property
    def schedule(self) -> str:
        """How each step runs, as the text that `plan` takes."""
        return self._planned.contraction.schedule

    @property
    def flops(self) -> float:
        """Of one call, without the steps that depend only on constants."""
        return self._planned.contraction.flops

    def explain(self) -> str:
        """Return each step with its schedule, and its loops in pseudocode."""
        lines = []
        for number, (operation, flops, schedule, loops) in enumerate(self._planned.contraction.steps(), 1):
            details = [f"{flops:,.0f} FLOP", f"schedule: {schedule}", *loops]
            lines += [f"Step {number}: {operation}", *(f"  {detail}" for detail in details), ""]
        return "\n".join(lines[:-1])

    def dump(self, folder: str | os.PathLike[str]) -> None:
        """Write each kernel's machine code and manifest.json into a folder, in place of an earlier dump."""
        self._planned.contraction.dump(os.fsencode(folder))

    def __repr__(self) -> str:
        return f"<Plan {self._request.expression!r} in {self._request.dtype}, {self.flops:.3g} FLOP>"

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, **vars(self._request)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = dict(state)
        if (version := fields.pop("version")) != _PICKLE_VERSION:
            raise ValueError(
                f"the plan was pickled in version {version}, and this mlc reads {_PICKLE_VERSION}"
            )
        request = Request(**fields)
        try:
            Plan.__init__(self, request)
        except ValueError:  # Another CPU may not allow the schedule.
            Plan.__init__(self, replace(request, schedule=""))

    def _convert_and_run(self, values: tuple[Any, ...], out: Any) -> Array:
        request = self._request
        arrays = [as_resolved_array(value, f"array {number}") for number, value in enumerate(values)]
        for number, (array, (_, shape, _)) in enumerate(zip(arrays, request.forms, strict=True)):
            if array.shape != shape:
                raise ValueError(f"array {number} has shape {array.shape}, but the plan is for {shape}")
        target = None if out is None else as_output(out)
        fixed = request.dtype if request.is_dtype_fixed else None
        own_dtype = _type_of([*arrays, *request.constants.values()], fixed, request.alpha, request.beta)
        dtype = own_dtype if target is None else self._type_with_output(own_dtype, target)
        carrier = carrier_of_plan(dtype, [array.shape for array in [*arrays, *request.constants.values()]])
        stored = tuple(to_carrier(array, dtype, carrier) for array in arrays)

        direct = as_carrier_in_place(target, dtype, carrier)
        is_in_place = direct is not None
        if target is not None and not is_in_place and request.beta != 0:
            check_cast("out, which beta scales,", target.dtype, dtype, "same_kind")
            direct = target.astype(carrier, order="C")
        variant = self._variant_for(dtype, stored, direct)
        result = variant.try_run(stored, direct)
        assert result is not None
        if result.dtype == dtype == own_dtype and all(map(operator.is_, stored, values)) and direct is out:
            self._plain = variant
        result = from_carrier(result, dtype)
        if target is not None and not is_in_place:
            store(result, target)
        return result

    def _type_with_output(self, dtype: DType, out: Array) -> DType:
        if out.shape != (shape := tuple(self._planned.contraction.shape)):
            raise ValueError(f"out has shape {out.shape}, but the plan gives {shape}")
        check_cast("the result", dtype, out.dtype, "same_kind")
        return dtype if self._request.is_dtype_fixed else np.promote_types(dtype, out.dtype)

    def _variant_for(self, dtype: DType, arrays: Sequence[Array], out: Array | None) -> Variant:
        forms = [form_of(array) for array in arrays]
        out = None if out is None or out.flags.c_contiguous else out  # As a new result is.
        key = (dtype, tuple(forms), None if out is None else out.strides)
        if (variant := self._variants.get(key)) is not None:
            return variant
        request = replace(self._request, dtype=dtype, forms=forms)
        if request.schedule:
            with suppress(ValueError):  # It was made for other types or strides.
                variant = compile_variant(request, self._threads, out)
        variant = variant or compile_variant(replace(request, schedule=""), self._threads, out)
        # Replaced as a whole, since other threads may be reading it.
        self._variants = dict([*self._variants.items(), (key, variant)][-_KEPT_VARIANTS:])
        return variant


def plan(
    expr: str,
    *arrays_or_shapes: Any,
    constants: Iterable[int] = (),
    conj: Iterable[int] = (),
    alpha: complex = 1,
    beta: complex = 0,
    threads: int | None = None,
    memory_limit: int | None = None,
    optimize: Any = True,
    schedule: str | None = None,
    tune: float | None = None,
    dtype: DTypeLike | None = None,
) -> Plan:
    """Compile `out = alpha * einsum(expr, ...) + beta * out` ahead of its calls.

    Parameters
    ----------
    expr
        Subscripts, or a tree.
    *arrays_or_shapes
        For each operand, an array like those that will come, or a shape: a tuple or list of integers.
    constants
        The numbers of the operands that stay the same. They are given here and not in the calls, and what
        depends only on them is done now. They are not copied, and must not change while the plan lives.
    conj
        The numbers of the operands that are conjugated.
    alpha, beta
        Unless `beta` is 0, each call needs `out`.
    threads
        The most that a call uses. By default, `get_num_threads()` as it is now.
    memory_limit
        The most bytes of working memory. Larger intermediates are computed in slices.
    optimize
        As for `einsum`.
    schedule
        How the steps run, such as `"lanes(j); tile(i=4, j=16)"`. The planner chooses what it leaves open.
    tune
        Time schedules for about so many seconds, and keep the fastest.
    dtype
        The type to compute in. By default, that to which NumPy promotes the operands and `out`; shapes
        alone are planned for float64.
    """
    if not isinstance(expr, str) or not isinstance(schedule, str | None):
        raise TypeError("expr and schedule must be strings")
    count = len(arrays_or_shapes)
    arrays = {
        number: as_resolved_array(value, f"operand {number}")
        for number, value in enumerate(arrays_or_shapes)
        if not _is_shape(value)
    }
    shapes = [
        arrays[number].shape if number in arrays else tuple(map(int, value))
        for number, value in enumerate(arrays_or_shapes)
    ]
    constant = _operand_numbers("constants", constants, count)
    if missing := [number for number in constant if number not in arrays]:
        raise ValueError(f"operand {missing[0]} is constant, so it must be an array and not a shape")
    if not 0 <= (tune or 0) <= _core.MAX_TUNING_SECONDS:
        raise ValueError(f"the time for tuning must be from 0 seconds to a day, not {tune}")
    if memory_limit is not None and not 0 <= memory_limit < 2**60:
        raise ValueError(f"the memory limit must be from 0 to 2**60 bytes, not {memory_limit}")

    fixed = None if dtype is None else np.dtype(dtype)
    common = _type_of(list(arrays.values()) or [np.empty(0, fixed)], fixed, complex(alpha), complex(beta))
    carrier = carrier_of_plan(common, shapes)
    forms = [
        form_of(to_carrier(arrays[number], common, carrier))
        if number in arrays
        else row_major_form(carrier, shapes[number])
        for number in range(count)
        if number not in constant
    ]
    request = Request(
        expression=expr,
        forms=forms,
        constants={number: arrays[number] for number in constant},
        dtype=common,
        is_dtype_fixed=dtype is not None,
        conjugated=_operand_numbers("conj", conj, count),
        alpha=complex(alpha),
        beta=complex(beta),
        threads=threads,
        memory_limit=None if memory_limit is None else int(memory_limit),
        path=read_optimize(optimize, expr, shapes).path,
        schedule=schedule or "",
    )
    return Plan(request, tune or 0)


def _type_of(arrays: Sequence[Array], fixed: DType | None, alpha: complex, beta: complex) -> DType:
    dtype = common_type(arrays, None, fixed, "same_kind")
    if dtype.kind == "b" and (alpha != 1 or beta not in (0, 1)):
        raise TypeError("booleans cannot be scaled; give a dtype")
    return np.promote_types(dtype, np.complex64) if fixed is None and (alpha.imag or beta.imag) else dtype


def _is_shape(value: object) -> bool:
    return isinstance(value, tuple | list) and all(isinstance(size, int | np.integer) for size in value)


def _operand_numbers(option: str, numbers: Iterable[int], count: int) -> list[int]:
    given = list(numbers)
    if any(isinstance(number, bool) or not hasattr(number, "__index__") for number in given):
        raise TypeError(f"{option} takes the numbers of operands, such as (0, 2), not {given}")
    if strays := [number for number in given if not -count <= number < count]:
        raise ValueError(f"{option}: there is no operand {strays[0]} among {count}, counted from 0")
    return sorted({int(number) % count for number in given})
