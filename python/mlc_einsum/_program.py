"""STUR programs: sums of products on diagonal, banded, triangular and symmetric tensors."""

import operator
import warnings
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._paths import Shape
from ._tensors import Array, as_resolved_array, like_operands
from ._threads import checked_threads
from ._types import DType

_KEPT_SIZES = 16


class Program:
    """A STUR program, as `program` makes it. It is compiled for each set of sizes that it meets."""

    def __init__(
        self, text: str, dtype: DTypeLike | None, threads: int | None, schedule: str, only_computation: bool
    ) -> None:
        if not hasattr(_core, "Program"):
            raise RuntimeError("STUR needs isl 0.25 or later; install it, and build mlc again")
        if dtype is not None and np.dtype(dtype) not in (np.float32, np.float64):
            raise TypeError(f"STUR programs run in float32 or float64, not {np.dtype(dtype)}")
        self._arguments = (text, dtype, threads, schedule, only_computation)
        self._parsed = _core.Program(text)
        self._dtype = dtype
        self._compile = lru_cache(_KEPT_SIZES)(
            partial(_compile, self._parsed, checked_threads(threads), schedule, only_computation)
        )
        for warning in self._parsed.warnings:
            warnings.warn(warning, stacklevel=3)

    @property
    def inputs(self) -> list[str]:
        """The tensors that a call needs."""
        return self._parsed.inputs

    @property
    def outputs(self) -> list[str]:
        """The tensors that a call returns."""
        return self._parsed.outputs

    @property
    def symbols(self) -> list[str]:
        """The sizes. A call names those that the shapes of its inputs do not tell."""
        return self._parsed.symbols

    def __call__(self, /, **arguments: Any) -> dict[str, Any]:
        """Evaluate on the inputs and symbols, which are given by name. Returns the outputs by name."""
        inputs, symbols = self.inputs, self.symbols
        if strays := [name for name in arguments if name not in inputs and name not in symbols]:
            raise TypeError(
                f"the program needs no {strays[0]!r}; its inputs are {inputs}, and its symbols {symbols}"
            )
        if missing := [name for name in inputs if name not in arguments]:
            raise TypeError(f"the program's inputs {missing} are missing")
        arrays = {name: as_resolved_array(arguments[name], repr(name)) for name in inputs}
        dtype = self._type_for(arrays)
        shapes = tuple((name, array.shape) for name, array in arrays.items())
        sizes = tuple((name, _checked_size(name, arguments[name])) for name in symbols if name in arguments)
        sized = self._compile(shapes, sizes, dtype == np.float32)

        # A run leaves structural zeros alone, so pages that hold nothing else are never touched.
        results = {name: np.zeros(shape, dtype) for name, shape in sized.results.items()}
        sized.run({name: np.require(array, dtype, ["C", "A"]) for name, array in arrays.items()} | results)
        return {name: like_operands(results[name], arguments.values()) for name in self.outputs}

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, self._arguments

    def _type_for(self, arrays: dict[str, Array]) -> DType:
        for name, array in arrays.items():
            if not np.can_cast(array.dtype, np.float64, "same_kind"):
                raise TypeError(f"{name!r} is {array.dtype}, but STUR programs take real numbers")
        if self._dtype is not None:
            return np.dtype(self._dtype)
        # A Python number takes the type of the arrays beside it.
        types = [array.dtype for array in arrays.values() if array.ndim > 0]
        is_single = any(each.kind not in "biu" for each in types) and all(
            np.can_cast(each, np.float32) for each in types
        )
        return np.dtype(np.float32 if is_single else np.float64)


def program(
    text: str,
    *,
    dtype: DTypeLike | None = None,
    threads: int | None = None,
    schedule: str | None = None,
    only_computation: bool = False,
) -> Program:
    """Read a STUR program. Call the result with its inputs and symbols by name, to get a dict of its outputs.

    Parameters
    ----------
    text
        The rules and declarations.
    dtype
        float32 or float64. By default float32 if that holds the inputs and one is a float, and otherwise
        float64.
    threads
        The most that a call uses. By default, `get_num_threads()` as it is now.
    schedule
        Steps for the loops of some tensors, such as `"y: parallel(i)"`.
    only_computation
        Compute the unique elements of the outputs, and do not copy them to the redundant ones.
    """
    if not isinstance(text, str):
        raise TypeError(f"the program must be a string, not {type(text).__name__}")
    return Program(text, dtype, threads, schedule or "", bool(only_computation))


def _compile(
    parsed: "_core.Program",
    threads: int,
    schedule: str,
    only_computation: bool,
    shapes: tuple[tuple[str, Shape], ...],
    sizes: tuple[tuple[str, int], ...],
    is_float32: bool,
) -> "_core.SizedProgram":
    sized = parsed.compile(dict(shapes), dict(sizes), is_float32, threads, schedule, only_computation)
    for warning in sized.warnings:
        warnings.warn(warning, stacklevel=3)
    return sized


def _checked_size(name: str, value: Any) -> int:
    if not 0 <= operator.index(value) <= _core.MAX_SYMBOL:
        raise ValueError(f"the symbol {name!r} must be from 0 to {_core.MAX_SYMBOL}, not {value}")
    return operator.index(value)
