"""The functions beside einsum that a backend of opt_einsum needs."""

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ._einsum import einsum
from ._subscripts import write_expression
from ._tensors import as_array, is_torch


def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    """Sum the product of `a` and `b` over pairs of axes, as numpy.tensordot does.

    `axes` is a count, for so many last axes of `a` and first ones of `b`; or the axes of `a` and those of
    `b`. The result has the other axes of `a` and then those of `b`, in row-major order.
    """
    a, b = _with_shape(a), _with_shape(b)
    if np.iterable(axes):
        of_a, of_b = (tuple(map(operator.index, side if np.iterable(side) else [side])) for side in axes)
    else:
        of_a, of_b = tuple(range(-axes, 0)), tuple(range(axes))
    summed_a, summed_b = [a.shape[axis] for axis in of_a], [b.shape[axis] for axis in of_b]
    if summed_a != summed_b:
        raise ValueError(f"the summed axes have the sizes {summed_a} in a, but {summed_b} in b")
    result = einsum(_expression(len(a.shape), len(b.shape), of_a, of_b), a, b, order="C")
    return result if is_torch(result) else np.asarray(result)


def transpose(a: Any, axes: Sequence[int] | None = None) -> Any:
    """Return a view whose axis i is axis `axes[i]` of `a`, or with all reversed, as numpy.transpose does."""
    if is_torch(a):
        return a.permute(tuple(reversed(range(a.ndim)) if axes is None else map(operator.index, axes)))
    return as_array(a, "a").transpose(axes)


def _with_shape(value: Any) -> Any:
    return value if hasattr(value, "shape") else np.asarray(value)


@lru_cache(maxsize=1024)
def _expression(rank_a: int, rank_b: int, of_a: tuple[int, ...], of_b: tuple[int, ...]) -> str:
    partners = {axis_b % rank_b: axis_a % rank_a for axis_a, axis_b in zip(of_a, of_b, strict=True)}
    if len(set(partners.values())) < len(of_a):
        raise ValueError(f"an axis is summed twice in {of_a} and {of_b}")
    labels_b = [partners.get(axis, rank_a + axis) for axis in range(rank_b)]
    kept = [label for label in [*range(rank_a), *labels_b] if label not in partners.values()]
    return write_expression([range(rank_a), labels_b], kept)
