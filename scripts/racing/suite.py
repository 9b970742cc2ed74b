"""Reads the cases of a suite."""

import itertools
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

Spec = dict[str, Any]

# What every engine can do: no touches, and no files of the suite's own.
RACEABLE_KEYS = {"name", "expr", "dims", "shapes", "dtype", "path", "threads", "reps"}
LEAST_FACTOR = 1.01


@dataclass(frozen=True)
class Case:
    suite: str
    name: str
    spec: Spec


def read_cases(suite: Path, filters: list[str], threads: int | None = None) -> Iterator[Case]:
    """Yield each point of each case whose name contains or matches a filter; with no filter, all.

    `threads` replaces those of each case, swept or not.
    """
    content = json.loads(suite.read_bytes())
    if not isinstance(content, dict) or not all("expr" in spec for spec in content.get("cases", [{}])):
        raise ValueError(f"{suite} is not a suite of cases that each have an expr")
    for spec in content["cases"]:
        name = spec.get("name", spec["expr"])
        if filters and not any(text in name or fnmatchcase(name, text) for text in filters):
            continue
        if unraceable := sorted(spec.keys() - RACEABLE_KEYS):
            raise ValueError(f"{name}: a race cannot honour {', '.join(unraceable)}")
        for titles, point in sweep_points(spec | {"threads": threads} if threads else spec):
            yield Case(suite.stem, " ".join([name, *titles]), point)


def sweep_points(spec: Spec) -> Iterator[tuple[list[str], Spec]]:
    """Yield each point's swept values as "KEY=VALUE", and its spec, in the order of `mlc bench`."""
    dims = spec["dims"] if isinstance(spec.get("dims"), dict) else {}
    sizes = sweeps_among(dims)
    settings = sweeps_among({key: spec.get(key) for key in ("dtype", "threads")})
    for swept_sizes, swept_settings in itertools.product(combinations(sizes), combinations(settings)):
        titles = [f"{re.sub(' *[=,] *', '=', key)}={size}" for key, size in swept_sizes.items()]
        titles += [f"{key}={value}" for key, value in swept_settings.items()]
        yield titles, spec | swept_settings | ({"dims": dims | swept_sizes} if swept_sizes else {})


def sweeps_among(values: dict[str, Any]) -> dict[str, list[Any]]:
    return {
        key: value if isinstance(value, list) else numbers_in_range(value)
        for key, value in sorted(values.items())
        if isinstance(value, list | dict)
    }


def combinations(sweeps: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(sweeps, values, strict=True)) for values in itertools.product(*sweeps.values())]


def numbers_in_range(bounds: dict[str, Any]) -> list[int]:
    if not {"from", "to"} <= bounds.keys():
        raise ValueError(f"the range {json.dumps(bounds)} needs both from and to")
    first, last = int(bounds["from"]), int(bounds["to"])
    if "factor" not in bounds:
        return list(range(first, last + 1, int(bounds.get("step", 1))))
    factor = float(bounds["factor"])
    if first < 1 or factor < LEAST_FACTOR:
        raise ValueError(f"the range {json.dumps(bounds)} needs from >= 1 and factor >= {LEAST_FACTOR}")
    rounded = (math.floor(first * factor**power + 0.5) for power in itertools.count())
    return sorted(set(itertools.takewhile(lambda number: number <= last, rounded)))
