#!/usr/bin/env python3
"""Print a suite of random contractions for `mlc bench`, to find the shapes that are furthest from the roof.

Tensors have rank 1 to 8, prime, tiny and power-of-two extents, any layout and any type.
"""

import argparse
import json
import math
import random
import string
from typing import Any

TINY = [2, 3, 4, 5, 6, 7]
PRIMES = [11, 13, 17, 23, 31, 37, 53, 67, 101, 131, 257, 509, 1009, 4099, 100003]
POWERS_OF_TWO = [8, 16, 32, 64, 128, 256, 512, 1024, 4096, 65536]
ELEMENT_BYTES = {"float32": 4, "float64": 8, "complex64": 8, "complex128": 16}
# The tensors, of A, B and C, that an m, an n, a k and a batch label belong to.
KINDS = [(0, 2), (1, 2), (0, 1), (0, 1, 2)]
MAX_RANK = 8
# Cases take about this long on a machine of 300 GFLOPS and 30 GB/s.
SECONDS = (0.0005, 0.02)


def draw_case(rng: random.Random) -> dict[str, Any] | None:
    dtype = rng.choice(list(ELEMENT_BYTES))
    labels = string.ascii_lowercase[: rng.randint(1, 11)]
    extents = {label: rng.choice(rng.choice([TINY, PRIMES, POWERS_OF_TWO])) for label in labels}
    kinds = dict(zip(labels, rng.choices(KINDS, weights=[3, 3, 3, 1], k=len(labels)), strict=True))
    tensors = [[label for label in labels if tensor in kinds[label]] for tensor in range(3)]
    if not all(1 <= len(tensor) <= MAX_RANK for tensor in tensors):
        return None
    for tensor in tensors:
        rng.shuffle(tensor)

    shapes = [[extents[label] for label in tensor] for tensor in tensors]
    size = ELEMENT_BYTES[dtype]
    float32_flops = math.prod(extents.values()) * size * (1 if "complex" in dtype else 0.5)
    seconds = max(float32_flops / 300e9, sum(map(math.prod, shapes)) * size / 30e9)
    if not SECONDS[0] <= seconds <= SECONDS[1]:
        return None
    return {"expr": "{},{}->{}".format(*map("".join, tensors)), "shapes": shapes[:2], "dtype": dtype}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    cases: list[dict[str, Any]] = []
    while len(cases) < arguments.count:
        if case := draw_case(rng):
            cases.append({"name": f"random-{len(cases)}", **case})
    print(json.dumps({"about": f"Random contractions from seed {arguments.seed}.", "cases": cases}, indent=1))


if __name__ == "__main__":
    main()
