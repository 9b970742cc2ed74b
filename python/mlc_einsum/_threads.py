"""How many threads the jobs get."""

import operator
import os

from . import _core

# Threads do not survive a fork, and OpenMP would wait for them in the child.
os.register_at_fork(before=lambda: _core.dismiss_threads())


def set_num_threads(n: int) -> None:
    """Let later calls, from any thread, use up to `n` threads. Results do not depend on it, to the bit."""
    _core.set_default_threads(checked_threads(n))


def get_num_threads() -> int:
    """Return the most threads that a call uses. Unless it was set: OMP_NUM_THREADS, or the usable cores."""
    return _core.default_threads()


def checked_threads(count: int | None) -> int:
    if count is None:
        return get_num_threads()
    if not 1 <= operator.index(count) <= _core.MAX_THREADS:
        raise ValueError(f"the thread count must be from 1 to {_core.MAX_THREADS}, not {count}")
    return operator.index(count)
