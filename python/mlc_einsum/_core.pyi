"""The extension module, from python/binding. Types go by the engine's names, such as "float32"."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]
_Shape = Sequence[int]
_Path = Sequence[Sequence[int]]
_Form = tuple[str, _Shape, Sequence[int]]

MAX_SYMBOL: int
MAX_THREADS: int
MAX_TUNING_SECONDS: float

def from_dlpack(capsule: object, is_writable: bool, /) -> _Array: ...
def can_read(array: _Array, result: str, /) -> bool: ...
def can_write(array: _Array | None, result: str, /) -> bool: ...
def try_plain_call(arguments: tuple[Any, ...], out: object, order: object) -> Any: ...
def einsum(
    expression: str,
    operands: tuple[_Array, ...],
    out: _Array | None,
    dtype: str,
    order: str,
    conjugated: Sequence[int],
    path: _Path,
    memory_limit: int | None,
) -> _Array: ...
def try_view(expression: str, array: _Array, /) -> _Array | None: ...
def describe_network(
    expression: str, shapes: Sequence[_Shape], /
) -> tuple[list[list[int]], list[int], list[str], list[int]]: ...
def find_path(expression: str, shapes: Sequence[_Shape], dtype: str, given: _Path, /) -> list[list[int]]: ...
def set_default_threads(count: int, /) -> None: ...
def default_threads() -> int: ...
def dismiss_threads() -> None: ...
def forgo_threads() -> None: ...

class Steering:
    def __init__(
        self,
        conjugated: Sequence[int],
        constant: Sequence[int],
        alpha: complex,
        beta: complex,
        threads: int,
        memory_limit: int | None,
        path: _Path,
        schedule: str,
        tune_seconds: float,
    ) -> None: ...

class Contraction:
    shape: list[int]
    path: list[list[int]]
    schedule: str
    flops: float
    def __init__(
        self, expression: str, inputs: Sequence[_Form], dtype: str, out: _Form | None, steering: Steering
    ) -> None: ...
    def prepare(self, operands: tuple[_Array | None, ...], /) -> None: ...
    def try_run(self, operands: tuple[Any, ...], out: object) -> _Array | None: ...
    def steps(self) -> list[tuple[str, float, str, list[str]]]: ...
    def dump(self, folder: bytes, /) -> None: ...

class SizedProgram:
    results: dict[str, list[int]]
    warnings: list[str]
    def run(self, tensors: dict[str, _Array], /) -> None: ...

class Program:
    symbols: list[str]
    inputs: list[str]
    outputs: list[str]
    warnings: list[str]
    def __init__(self, text: str, /) -> None: ...
    def compile(
        self,
        inputs: dict[str, tuple[int, ...]],
        symbols: dict[str, int],
        is_float32: bool,
        threads: int,
        schedule: str,
        only_computation: bool,
        /,
    ) -> SizedProgram: ...
