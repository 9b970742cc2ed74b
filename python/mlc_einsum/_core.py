"""The extension module, which is loaded when it is first used. _core.pyi describes it.

By then a program has imported PyTorch if it is going to, and the loader gives us PyTorch's OpenMP instead of
our own. The idle threads of two runtimes would take the cores from each other.
"""

import importlib
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

_FORKED_WITHOUT_EXEC = 0x40


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    globals()[name] = value = getattr(_load(), name)
    return value


@cache
def _load() -> ModuleType:
    may_hang = _has_inherited_openmp()
    native = importlib.import_module("._native", __package__)
    if may_hang:
        native.forgo_threads()
    return native


def _has_inherited_openmp() -> bool:
    """Whether we come after a fork, too late to dismiss the threads that GCC's OpenMP would wait for."""
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        return flags & _FORKED_WITHOUT_EXEC != 0 and b"/libgomp" in Path("/proc/self/maps").read_bytes()
    except OSError:
        return False
