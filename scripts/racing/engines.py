"""An engine is a command that takes a spec file and prints a report, as `mlc einsum --json --spec` does.

Each run is a process of its own, so no engine's idle threads or memory are in the way of the next.
"""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from racing.suite import Spec

# Huge pages, and freed memory kept for the next call: page faults would halve the peers' speed.
ALLOCATOR_TUNING = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=68719476736"
}
# These would hold OpenBLAS to kernels for an older CPU.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "TBLIS_NUM_THREADS")


class EngineError(Exception):
    """An engine could not do a case."""


@dataclass(frozen=True)
class Engine:
    name: str
    command: list[str]
    timeout: float | None = None
    """The seconds that one run may take."""
    tunes_allocator: bool = True

    def run(self, spec: Spec, folder: Path) -> dict[str, Any]:
        """Return the report, which is the last line printed."""
        spec_file = folder / "spec.json"
        spec_file.write_text(json.dumps(spec))
        with subprocess.Popen(
            [*self.command, str(spec_file)],
            env=environment(spec["threads"]) | (ALLOCATOR_TUNING if self.tunes_allocator else {}),
            preexec_fn=lambda: confine_to_cores(spec["threads"]),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired as error:
                raise EngineError(f"it takes more than {self.timeout:g} s") from error
            finally:
                # The whole group: a wrapper's children would go on using the cores in the next one's turn.
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0:
            raise EngineError(f"exit {process.returncode}: {last_line(stderr)}")
        try:
            report: dict[str, Any] = json.loads(last_line(stdout))
        except ValueError as error:
            raise EngineError("its last line is not JSON") from error
        return report

    def time(self, spec: Spec, folder: Path) -> float:
        match self.run(spec, folder):
            case {"seconds": {"median": float(median) | int(median)}} if median > 0:
                return float(median)
        raise EngineError("its report has no seconds.median above 0")


def mlc_engine(executable: str) -> Engine:
    return Engine("mlc", [executable, "einsum", "--json", "--spec"])


def python_peer(name: str) -> Engine:
    return Engine(name, [sys.executable, str(Path(__file__).with_name("peer.py")), name])


def environment(threads: int) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    return inherited | dict.fromkeys(THREAD_VARIABLES, str(threads))


def confine_to_cores(count: int) -> None:
    """JAX has no setting for its threads, but counts the cores that it may use."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
