"""The outcome of a race, as text and as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass, field

FORMAT_VERSION = 1
# A peer that takes this many times as long as the best one sits out the later rounds.
OUT_OF_REACH = 2.0


@dataclass
class Result:
    suite: str
    name: str
    threads: int
    flops: float = 0
    seconds: dict[str, float] = field(default_factory=dict)
    """Each engine's best median."""
    errors: dict[str, str] = field(default_factory=dict)
    disagreeing: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """Peers that wrote no result to compare."""

    @property
    def best_peer(self) -> str | None:
        """A wrong result may have come from less work, so its time does not count."""
        peers = self.seconds.keys() - {"mlc", *self.disagreeing}
        return min((self.seconds[peer], peer) for peer in peers)[1] if peers else None

    def is_contender(self, peer: str) -> bool:
        """Whether it might still turn out the best. The slow peers would take most of the race's time."""
        if peer in self.disagreeing:
            return False
        best = self.best_peer
        return best is None or self.seconds.get(peer, 0.0) <= OUT_OF_REACH * self.seconds[best]

    @property
    def ratio(self) -> float | None:
        """The best peer's time over mlc's."""
        if self.best_peer is None or "mlc" not in self.seconds:
            return None
        return self.seconds[self.best_peer] / self.seconds["mlc"]

    @property
    def is_sound(self) -> bool:
        return self.ratio is not None and "mlc" not in self.errors and not self.disagreeing


def geometric_mean(results: list[Result]) -> float | None:
    ratios = [result.ratio for result in results if result.ratio]
    return statistics.geometric_mean(ratios) if ratios else None


def format_heading(engines: list[str]) -> str:
    return f"{'case':24}" + "".join(f"{name + ' ms':>14}" for name in engines) + f"{'ratio':>8}  best peer"


def format_result(result: Result, engines: list[str]) -> str:
    times = [f"{result.seconds[name] * 1e3:.5g}" if name in result.seconds else "-" for name in engines]
    line = f"{result.name:24}" + "".join(f"{time:>14}" for time in times)
    if result.ratio:
        line += f"{result.ratio:7.2f}x  {result.best_peer}"
    for note, names in (("DISAGREES", result.disagreeing), ("unchecked", result.unchecked)):
        if names:
            line += f"  {note}: {', '.join(names)}"
    return line


def to_json(results: list[Result], cpu: str, rounds: int) -> str:
    cases = [asdict(result) | {"best_peer": result.best_peer, "ratio": result.ratio} for result in results]
    summary = {"version": FORMAT_VERSION, "cpu": cpu, "rounds": rounds}
    return json.dumps(summary | {"geometric_mean": geometric_mean(results), "cases": cases}, indent=1) + "\n"
