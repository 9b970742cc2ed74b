#!/usr/bin/env python3
"""Time the STUR samples on mlc's JIT and as the C++ that mlc emits, and print how much faster the JIT is.

The C++ is serial, and compiled at -O3 -march=native -ffast-math. The JIT runs on one thread and on several.
Each time is the fastest call of some interleaved rounds, in float64.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples" / "stur"
FLAGS = ["-std=c++17", "-O3", "-march=native", "-ffast-math"]


def output_of(*command: str | Path, threads: int = 1) -> str:
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    run = subprocess.run(command, capture_output=True, text=True, env=environment)
    if run.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.stderr}")
    return run.stdout


def time_jit(command: list[str], threads: int) -> float:
    return float(json.loads(output_of(*command, "--json", threads=threads))["seconds"]["min"])


def time_executable(executable: Path, sizes: list[str]) -> float:
    printed = output_of(executable, *sizes)
    return float(re.findall(r"^fn: (\S+) s$", printed, re.MULTILINE)[0])


def race(name: str, sizes: dict[str, int], arguments: argparse.Namespace, folder: Path) -> list[float]:
    """The seconds of the C++, and of the JIT twice. `sizes` is in the order of the sample's symbols."""
    command = [str(arguments.mlc), "stur", str(SAMPLES / f"{name}.stur")]
    command += [f"--set={symbol}={size}" for symbol, size in sizes.items()]
    source = folder / f"{name}.cpp"
    output_of(*command, "--emit", "cpp", "--init-tensors", "--emit-to", source, threads=arguments.threads)
    executable = folder / name
    output_of(arguments.compiler, *FLAGS, source, "-o", executable)

    engines = [partial(time_executable, executable, [str(size) for size in sizes.values()])]
    engines += [partial(time_jit, command, threads) for threads in (1, arguments.threads)]
    rounds = [[time() for time in engines] for _ in range(arguments.rounds)]
    return [min(times) for times in zip(*rounds, strict=True)]


def print_row(heading: str, cells: list[str]) -> None:
    print(f"{heading:24}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def main() -> None:
    all_sizes: dict[str, dict[str, int]] = json.loads((SAMPLES / "sizes.json").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="TEXT", help="only samples with this in their name")
    parser.add_argument("--mlc", type=Path, default=ROOT / "build" / "release" / "mlc")
    parser.add_argument("--compiler", default=os.environ.get("CXX", "c++"))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    names = [name for name in all_sizes if any(text in name for text in arguments.filters or [""])]
    if not names:
        parser.error(f"no sample matches; there are {', '.join(all_sizes)}")
    if arguments.threads < 1 or arguments.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")

    jits = ["JIT on 1", f"JIT on {arguments.threads}"]
    print_row("", [f"{engine}, ms" for engine in ["C++", *jits]] + [f"C++/{jit}" for jit in jits])
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            seconds = race(name, all_sizes[name], arguments, Path(folder))
            ratios.append([seconds[0] / jit for jit in seconds[1:]])
            milliseconds = [f"{1000 * value:.3f}" for value in seconds]
            print_row(name, milliseconds + [f"{ratio:.2f}" for ratio in ratios[-1]])
    means = [f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)]
    print_row("geometric mean", [""] * (1 + len(jits)) + means)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"stur_race.py: {error}")
