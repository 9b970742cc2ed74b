"""A drop-in for numpy.einsum that compiles each contraction to machine code.

>>> from mlc_einsum import einsum
>>> einsum("ij,j->i", [[1, 2], [3, 4]], [10, 1])
array([12, 34])
"""

from typing import Any

import numpy

from ._einsum import einsum
from ._path_report import einsum_path
from ._plan import Plan, plan
from ._program import Program, program
from ._tensordot import tensordot, transpose
from ._threads import get_num_threads, set_num_threads

__all__ = [
    "Plan",
    "Program",
    "einsum",
    "einsum_path",
    "get_num_threads",
    "plan",
    "program",
    "set_num_threads",
    "tensordot",
    "transpose",
]

# Pickles and tracebacks name these by their public place.
Plan.__module__ = Program.__module__ = __name__


# quimb and cotengra ask their backend for these too, between the contractions.
_FROM_NUMPY = ("abs", "array", "asarray", "log10", "max", "reshape", "stack")


def __getattr__(name: str) -> Any:
    if name in _FROM_NUMPY:
        return getattr(numpy, name)
    if name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib.metadata import version  # Slow to import.

    return version("mlc-einsum")
