"""A library as an engine of the race: peer.py numpy|torch|jax|tblis|mlc SPEC.json

Each peer gets its path in advance, and delivers a new, C-contiguous result.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Steps = list[tuple[int, ...]]
Evaluate = Callable[[], Array]
Contract = Callable[..., Array]


def random_array(shape: list[int], dtype: str, seed: int) -> Array:
    """Uniform from -1 to 1, or small integers. Made in place: an operand may take much of the memory."""
    if np.issubdtype(dtype, np.integer):
        return np.random.default_rng(seed).integers(-100, 100, shape, np.dtype(dtype))
    array = np.empty(shape, dtype)
    parts = array.reshape(-1).view(array.real.dtype)
    np.random.default_rng(seed).random(out=parts, dtype=parts.dtype)
    parts *= 2
    parts -= 1
    return array


def step_by_step(
    expr: str, path: Steps, operands: list[Array], prepare_step: Callable[[str, list[int]], Contract]
) -> Evaluate:
    """`prepare_step` gets each step's expression and output shape.

    Each step is spelled anew from "a", since a network may have more labels than an engine has letters.
    """
    import opt_einsum

    shapes = [operand.shape for operand in operands]
    plan = opt_einsum.contract_path(expr, *shapes, shapes=True, optimize=path)[1]
    steps = []
    for positions, _, step_expr, *_ in plan.contraction_list:
        shape = [plan.size_dict[label] for label in step_expr.partition("->")[2]]
        steps.append((positions, prepare_step(opt_einsum.parser.alpha_canonicalize(step_expr), shape)))

    def evaluate() -> Array:
        pending = list(operands)
        for positions, contract in steps:
            pending.append(contract(*[pending.pop(position) for position in positions]))
        return pending[0]

    return evaluate


def prepare_numpy(expr: str, path: Steps, operands: list[Array]) -> Evaluate:
    def prepare_step(step_expr: str, _shape: list[int]) -> Contract:
        return partial(np.einsum, step_expr, optimize=True)

    contract: Evaluate = partial(np.einsum, expr, *operands, optimize=["einsum_path", *path])
    if not expr.isascii():
        contract = step_by_step(expr, path, operands, prepare_step)

    def evaluate() -> Array:
        result = np.asarray(contract(), order="C")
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


def prepare_tblis(expr: str, path: Steps, operands: list[Array]) -> Evaluate:
    import pytblis

    def prepare_step(step_expr: str, shape: list[int]) -> Contract:
        inputs, _, output = step_expr.partition("->")
        if "," not in inputs:
            return partial(pytblis.transpose_add, step_expr)
        left, right = inputs.split(",")
        if (set(left) ^ set(right)) - set(output):
            # TBLIS's product skips the sum over a label that only one factor has. This does it beforehand.
            return partial(pytblis.contract, step_expr, allow_partial_trace=True)

        # The bare product, since the wrapper parses and checks on every call.
        def multiply(first: Array, second: Array) -> Array:
            product = np.empty(shape, first.dtype)
            pytblis.mult(first, second, product, left, right, output, alpha=1.0, beta=0.0)
            return product

        return multiply

    return step_by_step(expr, path, operands, prepare_step)


def prepare_mlc(expr: str, _path: Steps, operands: list[Array]) -> Evaluate:
    """As a user calls it, so it finds its own path."""
    import mlc_einsum

    evaluate: Evaluate = partial(mlc_einsum.einsum, expr, *operands, order="C")
    is_view = np.may_share_memory(evaluate(), operands[0])
    return partial(mlc_einsum.plan(expr, *operands), *operands) if is_view else evaluate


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
    prepare = {
        "numpy": prepare_numpy,
        "torch": prepare_torch,
        "jax": prepare_jax,
        "tblis": prepare_tblis,
        "mlc": prepare_mlc,
    }
    evaluate = prepare[peer](spec["expr"], [tuple(step) for step in spec["path"]], operands)
    if "output" in spec:
        np.save(spec["output"], np.asarray(evaluate()))
        print("{}")
    else:
        print(json.dumps({"seconds": {"median": median_seconds(evaluate)}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
