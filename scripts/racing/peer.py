"""NumPy, PyTorch or JAX as an engine of the race: peer.py numpy|torch|jax SPEC.json

Each peer gets its path in advance, and delivers a new, C-contiguous result.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Steps = list[tuple[int, ...]]
Evaluate = Callable[[], Array]


def random_array(shape: list[int], dtype: str, seed: int) -> Array:
    """Uniform from -1 to 1, made in place: an operand may take much of the memory."""
    array = np.empty(shape, dtype)
    parts = array.reshape(-1).view(array.real.dtype)
    np.random.default_rng(seed).random(out=parts, dtype=parts.dtype)
    parts *= 2
    parts -= 1
    return array


def prepare_numpy(expr: str, path: Steps, operands: list[Array]) -> Evaluate:
    def evaluate() -> Array:
        result = np.asarray(np.einsum(expr, *operands, optimize=["einsum_path", *path]), order="C")
        return result.copy() if np.may_share_memory(result, operands[0]) else result

    return evaluate


def prepare_torch(expr: str, path: Steps, operands: list[Array]) -> Evaluate:
    import opt_einsum
    import torch

    tensors = [torch.from_numpy(operand) for operand in operands]
    shapes = [operand.shape for operand in operands]
    # torch.einsum takes no path, so a network is handed to it a pair at a time.
    network = opt_einsum.contract_expression(expr, *shapes, optimize=path, use_blas=False)

    def evaluate() -> Array:
        whole = network(*tensors, backend="torch") if len(tensors) > 2 else torch.einsum(expr, *tensors)
        result = whole.contiguous()
        return result.clone() if result.data_ptr() == tensors[0].data_ptr() else result

    return evaluate


def prepare_jax(expr: str, path: Steps, operands: list[Array]) -> Evaluate:
    import jax

    jax.config.update("jax_enable_x64", True)
    arrays = [jax.numpy.array(operand) for operand in operands]
    compiled = jax.jit(lambda *inputs: jax.numpy.einsum(expr, *inputs, optimize=path))
    return lambda: compiled(*arrays).block_until_ready()


def median_seconds(evaluate: Evaluate) -> float:
    """As mlc does: one warm-up, then about 0.3 s and at least 3 repetitions."""
    evaluate()
    samples: list[float] = []
    deadline = time.perf_counter() + 0.3
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        evaluate()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def main(peer: str, spec_file: str) -> None:
    spec = json.loads(Path(spec_file).read_text())
    if "inputs" in spec:
        operands = [np.load(name) for name in spec["inputs"]]
    else:
        operands = [random_array(shape, spec["dtype"], seed) for seed, shape in enumerate(spec["shapes"])]
    prepare = {"numpy": prepare_numpy, "torch": prepare_torch, "jax": prepare_jax}[peer]
    evaluate = prepare(spec["expr"], [tuple(step) for step in spec["path"]], operands)
    if "output" in spec:
        np.save(spec["output"], np.asarray(evaluate()))
        print("{}")
    else:
        print(json.dumps({"seconds": {"median": median_seconds(evaluate)}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
