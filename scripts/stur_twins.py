#!/usr/bin/env python3
"""Time STUR programs against their dense twins, which are the same without `:U` and `:R`.

The programs are the samples that declare a structure, and random ones. Each time is the fastest call of some
interleaved rounds, in float64.
"""

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from stur_race import ROOT, SAMPLES, time_jit

MIRROR = "(p = j) * (q = i)"
# The :U and the :R of a matrix.
PATTERNS = {
    "diagonal": ("(i = j)", ""),
    "lower": ("(j <= i)", ""),
    "upper": ("(i <= j)", ""),
    "band": ("(i - 4 <= j <= i + 4)", ""),
    "wide band": ("(i - N / 4 <= j <= i + N / 4)", ""),
    "blocks": ("(i / 16 = j / 16)", ""),
    "arrow": ("(i = 0) + (j = 0) + (i = j)", ""),
    "chequered": ("((i + j) % 2 = 0)", ""),
    "symmetric": ("(j <= i)", f"(i < j) * {MIRROR}"),
    "skew": ("(i < j)", f"-1 * (j < i) * {MIRROR}"),
    "toeplitz": ("(j = 0)", "(0 < j <= i) * (p = i - j) * (q = 0)"),
}
RULES = [
    "y(i) := A(i, j) * x(j)",
    "y(j) := A(i, j) * x(i)",
    "s() := x(i) * A(i, j) * x(j)",
    "y(i) := A(i, j) * B(j, k) * x(k)",
    "C(i, j) := A(i, j) + B(i, j)",
    "C(i, j) := A(i, j) * X(i, j)",
    "C(i, j) := tanh(A(i, j)) + X(j, i)",
    "C(i, j) := A(i, k) * X(k, j)",
    "C(i, j) := X(i, k) * A(k, j)",
    "C(i, j) := A(i, k) * B(k, j)",
    "C(i, j) := A(k, i) * A(k, j)",
    "C(i, j) := X(k, i) * A(k, l) * X(l, j)",
    "C(i, j) := A(i, k) * B(k, l) * A(l, j)",
    "C(i, j) := relu(A(i, k) * X(k, j) + x(j))",
]
SIZES = [48, 100, 200, 400, 1000]

Case = tuple[str, str, dict[str, int]]


def sample_cases() -> Iterator[Case]:
    for name, sizes in json.loads((SAMPLES / "sizes.json").read_text()).items():
        text = (SAMPLES / f"{name}.stur").read_text()
        if ":U" in text and ":P" not in text:
            yield name, text, sizes


def random_case(seed: int) -> Case:
    draw = random.Random(seed)
    rule, size = draw.choice(RULES), draw.choice(SIZES)
    lines, names = ["symbols: N", rule], []
    for matrix in "AB":
        if f"{matrix}(" not in rule:
            continue
        names.append(draw.choice(list(PATTERNS)))
        unique, redundant = PATTERNS[names[-1]]
        lines += [f"{matrix}:D(i, j) := (i < N) * (j < N)", f"{matrix}:U(i, j) := {unique}"]
        lines += [f"{matrix}:R(i, j, p, q) := {redundant}"] if redundant else []
    lines += ["X:D(i, j) := (i < N) * (j < N)"] if "X(" in rule else []
    return f"{rule}; {', '.join(names)}; N = {size}", "\n".join(lines) + "\n", {"N": size}


def race(case: Case, arguments: argparse.Namespace, folder: Path) -> list[float]:
    """The seconds of the program, and of its twin."""
    _, text, sizes = case
    commands = []
    for name, source in [("structured", text), ("dense", re.sub(r".*:[UR]\(.*\n", "", text))]:
        (folder / name).write_text(source)
        commands.append([str(arguments.mlc), "stur", str(folder / name)])
        commands[-1] += [f"--set={symbol}={size}" for symbol, size in sizes.items()]
    rounds = [[time_jit(command, arguments.threads) for command in commands] for _ in range(arguments.rounds)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlc", type=Path, default=ROOT / "build" / "release" / "mlc")
    parser.add_argument("--count", type=int, default=60, help="random programs")
    parser.add_argument("--seed", type=int, default=0, help="of the first of them")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")

    seeds = range(arguments.seed, arguments.seed + arguments.count)
    ratios = []
    print(f"{'':80}{'µs':>12}{'twin, µs':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for case in [*sample_cases(), *map(random_case, seeds)]:
            own, twin = race(case, arguments, Path(folder))
            ratios.append(own / twin)
            print(f"{case[0]:80}{1e6 * own:12.2f}{1e6 * twin:12.2f}{ratios[-1]:8.2f}", flush=True)
    slower = sum(ratio > 1.1 for ratio in ratios)
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean {mean:.2f}, worst {max(ratios):.2f}; {slower} of {len(ratios)} above 1.1")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"stur_twins.py: {error}")
