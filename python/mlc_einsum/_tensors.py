"""What users pass, as NumPy arrays over the same memory; and results, as what users expect back."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Array = NDArray[Any]

_DLPACK_CPU = 1
_DLPACK_PINNED = 3


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_lazy_conjugate(value: Any) -> bool:
    """PyTorch conjugates a tensor by setting a flag."""
    return is_torch(value) and bool(value.is_conj())


def as_array(value: Any, name: str) -> Array:
    """`name` is for messages. Of a lazy conjugate, this gives the elements as they are stored."""
    if is_torch(value):
        return _from_torch(value, name)
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack_device__"):
        return np.asarray(value)
    if value.__dlpack_device__()[0] not in (_DLPACK_CPU, _DLPACK_PINNED):
        raise TypeError(
            f"{name} is not in the CPU's memory, and mlc runs only there; copy it to the CPU first"
        )
    return _core.from_dlpack(value.__dlpack__(), False)


def as_resolved_array(value: Any, name: str) -> Array:
    """Copies a lazy conjugate."""
    return as_array(value.resolve_conj() if is_torch(value) else value, name)


def as_output(out: Any) -> Array:
    if not isinstance(out, np.ndarray) and not is_torch(out):
        raise TypeError(f"out must be a NumPy array or a PyTorch tensor, not {type(out).__name__}")
    array = as_array(out, "out")
    if is_torch(out) and array.size > 0 and (out.is_conj() or out.is_neg() or out.data_ptr() == 0):
        raise ValueError("out is a lazy conjugate, negation or zero, which cannot be written")
    if array.size > 0 and not array.flags.writeable:
        raise ValueError("out is read-only")
    if is_torch(out) and not out.is_inference():
        # A backward pass that needs its old values must fail.
        sys.modules["torch"].autograd.graph.increment_version(out)
    return array


def like_operands(result: Array, operands: Iterable[object]) -> Any:
    """A PyTorch tensor if an operand is one. Otherwise the array, or for rank 0 a NumPy scalar."""
    if any(map(is_torch, operands)):
        return to_torch(result)
    return result if result.ndim > 0 else result[()]


def to_torch(array: Array) -> Any:
    torch = sys.modules["torch"]
    if array.size == 0 and not array.flags.writeable:
        array = array.copy()
    if array.dtype.type.__name__ == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _from_torch(tensor: Any, name: str) -> Array:
    torch = sys.modules["torch"]
    if tensor.requires_grad or torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise TypeError(
            f"{name} requires a gradient, which mlc cannot give; if you need none, pass tensor.detach()"
        )
    if not tensor.is_cpu:
        raise TypeError(
            f"{name} is on the device {tensor.device}, and mlc runs only on the CPU; pass tensor.cpu()"
        )
    if tensor.layout != torch.strided:
        raise TypeError(f"{name} has the layout {tensor.layout}; pass tensor.to_dense()")
    stored = (tensor.conj() if tensor.is_conj() else tensor).resolve_neg()
    if stored.data_ptr() == 0:  # Autograd's zeros have no memory.
        stored = stored.clone()
    return _core.from_dlpack(torch.utils.dlpack.to_dlpack(stored), True)
