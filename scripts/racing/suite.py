"""Reads the cases of a suite."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

Spec = dict[str, Any]

# What every engine can do: no touches, and no files of the suite's own.
RACEABLE_KEYS = {"name", "expr", "dims", "shapes", "dtype", "path", "threads", "reps"}


@dataclass(frozen=True)
class Case:
    suite: str
    name: str
    spec: Spec


def read_cases(suite: Path, filters: list[str]) -> Iterator[Case]:
    """Yield each point of each case whose name contains or matches a filter; with no filter, all."""
    content = json.loads(suite.read_bytes())
    if not isinstance(content, dict) or not all("expr" in spec for spec in content.get("cases", [{}])):
        raise ValueError(f"{suite} is not a suite of cases that each have an expr")
    for spec in content["cases"]:
        name = spec.get("name", spec["expr"])
        if filters and not any(text in name or fnmatchcase(name, text) for text in filters):
            continue
        if unraceable := sorted(spec.keys() - RACEABLE_KEYS):
            raise ValueError(f"{name}: a race cannot honour {', '.join(unraceable)}")
        for swept in sweep_points(spec.get("dims")):
            title = " ".join([name, *(f"{label}={size}" for label, size in swept.items())])
            yield Case(suite.stem, title, {**spec, "dims": spec["dims"] | swept} if swept else spec)


def sweep_points(dims: object) -> Iterator[dict[str, int]]:
    sweeps = {}
    for label, size in sorted(dims.items()) if isinstance(dims, dict) else []:
        if isinstance(size, list):
            sweeps[label] = size
        elif isinstance(size, dict):
            sweeps[label] = list(range(size["from"], size["to"] + 1, size.get("step", 1)))
    for sizes in itertools.product(*sweeps.values()):
        yield dict(zip(sweeps, sizes, strict=True))
