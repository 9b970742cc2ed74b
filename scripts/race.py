#!/usr/bin/env python3
"""Race mlc against NumPy, PyTorch, JAX, TBLIS and any other engine on a suite.

Run it with a Python that has NumPy, opt_einsum and the peers. docs/benchmarks.md gives the method, and the
protocol by which another engine joins. The exit status is 1 if mlc fails a case or a result disagrees.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from racing.chart import draw_ratios
from racing.contest import run_contest
from racing.engines import Engine, mlc_engine, python_peer
from racing.results import Result, format_heading, format_result, geometric_mean, to_json
from racing.suite import read_cases

PYTHON_PEERS = ["numpy", "torch", "jax", "tblis"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def external_engine(text: str) -> Engine:
    name, _, command = text.partition("=")
    if not command or name == "mlc":
        raise argparse.ArgumentTypeError("expected NAME=COMMAND, with a name other than mlc")
    return Engine(name, shlex.split(command))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", type=Path, help="suites in the format of mlc bench")
    add("--mlc", default=str(Path(__file__).parents[1] / "build/release/mlc"), help="the executable")
    add(
        "--python",
        action="store_true",
        help="time the module mlc_einsum, and leave all allocators at their defaults",
    )
    add("--peers", nargs="*", choices=PYTHON_PEERS, default=PYTHON_PEERS, help="default: all four")
    add("--engine", action="append", default=[], type=external_engine, metavar="NAME=COMMAND")
    add("--filter", action="append", default=[], help="as for mlc bench")
    add("--threads", type=positive, help="default: the case's own, or all cores")
    add("--rounds", type=positive, default=3, help="default: 3")
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="for a run of a peer; default: 300")
    add("--no-compare", action="store_true", help="only time the engines, which takes half as long")
    add("--json", type=Path, metavar="FILE", help="write all times; updated after each case")
    add("--plot", type=Path, metavar="FILE", help="draw the ratios as SVG; updated after each case")
    return parser.parse_args()


def race(arguments: argparse.Namespace) -> list[Result]:
    mlc = mlc_engine(arguments.mlc)
    peers = [python_peer(name) for name in arguments.peers] + arguments.engine
    peers = [replace(peer, timeout=arguments.timeout, tunes_allocator=not arguments.python) for peer in peers]
    module = replace(python_peer("mlc"), tunes_allocator=False) if arguments.python else None
    cases = [
        case for suite in arguments.suites for case in read_cases(suite, arguments.filter, arguments.threads)
    ]
    if not cases or not peers:
        raise ValueError("there is no case to run, or no peer to race")
    cpu = json.loads(subprocess.check_output([arguments.mlc, "info", "--json"]))["cpu"]

    names = [engine.name for engine in [mlc, *peers]]
    print(format_heading(names), flush=True)
    results: list[Result] = []
    for case in cases:
        threads = case.spec.get("threads") or os.cpu_count() or 1
        results.append(
            run_contest(case, mlc, peers, threads, arguments.rounds, not arguments.no_compare, module)
        )
        print(format_result(results[-1], names), flush=True)
        if arguments.json:
            arguments.json.write_text(to_json(results, cpu, arguments.rounds), encoding="utf-8")
        if arguments.plot:
            arguments.plot.write_text(draw_ratios(results, cpu), encoding="utf-8")
    return results


def main() -> int:
    try:
        results = race(parse_arguments())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"race: error: {error}", file=sys.stderr)
        return 2
    for suite in dict.fromkeys(result.suite for result in results):
        if mean := geometric_mean([result for result in results if result.suite == suite]):
            print(f"{suite}: geometric mean {mean:.2f}x the speed of the best peer")
    return 0 if all(result.is_sound for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
