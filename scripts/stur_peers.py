#!/usr/bin/env python3
"""Time three STUR samples against what a user would otherwise run. Needs NumPy, SciPy and PyTorch.

Each time is the fastest call of some interleaved rounds, and the ratio is the median over the rounds.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

from stur_race import ROOT, SAMPLES, time_jit

Timer = Callable[[], float]
SIZES: dict[str, dict[str, int]] = json.loads((SAMPLES / "sizes.json").read_text())


def program_timer(path: Path, sizes: dict[str, int], dtype: str, arguments: argparse.Namespace) -> Timer:
    command = [str(arguments.mlc), "stur", str(path), "--dtype", dtype]
    return partial(
        time_jit, command + [f"--set={name}={size}" for name, size in sizes.items()], arguments.threads
    )


def call_timer(call: Callable[[], object]) -> Timer:
    return lambda: min(timeit.repeat(call, number=1, repeat=20))


def attention_of_pytorch(sizes: dict[str, int]) -> Timer:
    import torch

    query, key, value = (torch.randn(1, sizes["HEADS"], sizes["LENGTH"], sizes["WIDTH"]) for _ in range(3))
    attention = torch.nn.functional.scaled_dot_product_attention
    return call_timer(partial(attention, query, key, value, is_causal=True))


def gbmv_of_scipy(sizes: dict[str, int]) -> Timer:
    import numpy as np
    from scipy.linalg.blas import dgbmv

    n, below, above = sizes["N"], sizes["BELOW"], sizes["ABOVE"]
    random = np.random.default_rng(0)
    band, vector, result = random.random((n, below + above + 1)).T, random.random(n), np.zeros(n)
    return call_timer(partial(dgbmv, n, n, below, above, 1.0, band, vector, y=result, overwrite_y=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlc", type=Path, default=ROOT / "build" / "release" / "mlc")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")
    # The peers read it when they are imported.
    os.environ["OMP_NUM_THREADS"] = str(arguments.threads)

    print(f"{'':22}{'ms':>8}  {'against':30}{'ms':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        product = Path(folder) / "product.stur"
        product.write_text("y(n, j) := x(n, k) * W(k, j)\n")
        races: list[tuple[str, str, str, Callable[[dict[str, int]], Timer]]] = [
            (
                "dense_layer",
                "float32",
                "the bare product",
                lambda sizes: program_timer(product, sizes, "float32", arguments),
            ),
            ("causal_attention", "float32", "scaled_dot_product_attention", attention_of_pytorch),
            ("matvec_band_storage", "float64", "dgbmv", gbmv_of_scipy),
        ]
        for name, dtype, peer, make_timer in races:
            timers = [
                program_timer(SAMPLES / f"{name}.stur", SIZES[name], dtype, arguments),
                make_timer(SIZES[name]),
            ]
            rounds = [[time() for time in timers] for _ in range(arguments.rounds)]
            own, other = (1000 * min(times) for times in zip(*rounds, strict=True))
            ratio = statistics.median(first / second for first, second in rounds)
            print(f"{name:22}{own:8.2f}  {peer:30}{other:8.2f}{ratio:8.2f}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ImportError) as error:
        sys.exit(f"stur_peers.py: {error}")
