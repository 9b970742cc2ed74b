"""Draws each case's ratio to the best peer as SVG: bars from 1x on a logarithmic axis, grouped by suite."""

import math
from dataclasses import dataclass
from html import escape

from racing.results import Result, geometric_mean

TIMES = "\N{MULTIPLICATION SIGN}"
WIDTH = 860
MARGIN = 24
ROW_HEIGHT = 17
AXIS_LEFT, AXIS_RIGHT = 230, 700
INK, QUIET, GRID, FASTER, SLOWER = "#1f2328", "#656d76", "#e3e6ea", "#2f6db5", "#c8452f"


@dataclass(frozen=True)
class Axis:
    """From one power of two to another."""

    least: int
    most: int

    def x(self, ratio: float) -> float:
        share = (math.log2(ratio) - self.least) / (self.most - self.least)
        return round(AXIS_LEFT + share * (AXIS_RIGHT - AXIS_LEFT), 1)

    def ticks(self) -> list[int]:
        step = math.ceil((self.most - self.least) / 8)
        return [power for power in range(self.least, self.most + 1) if power % step == 0]


def text(x: float, y: float, content: str, colour: str = INK, extra: str = "") -> str:
    return f'<text x="{x}" y="{y + 4}" fill="{colour}" {extra}>{escape(content)}</text>'


def draw_bar(result: Result, axis: Axis, y: int) -> list[str]:
    name = text(AXIS_LEFT - 50, y, result.name[:24], extra='text-anchor="end"')
    if not result.ratio or "mlc" in result.errors:
        return [name, text(axis.x(1) + 6, y, "no result", QUIET)]
    left, right = sorted([axis.x(1), axis.x(result.ratio)])
    ratio = f"{result.ratio:.2f}{TIMES}"
    colour = FASTER if result.ratio >= 1 else SLOWER
    return [
        name,
        f'<rect x="{left}" y="{y - 6}" width="{right - left:.1f}" height="12" fill="{colour}"/>',
        text(right + 6, y, ratio)
        if result.ratio >= 1
        else text(left - 6, y, ratio, extra='text-anchor="end"'),
        text(WIDTH - MARGIN, y, result.best_peer or "", QUIET, 'text-anchor="end"'),
    ]


def draw_suite(results: list[Result], axis: Axis, top: int) -> tuple[list[str], int]:
    """Return the shapes, and the bottom of the last."""
    mean = geometric_mean(results)
    title = results[0].suite + (f": geometric mean {mean:.2f}{TIMES}" if mean else "")
    shapes = [
        text(MARGIN, top, title, extra='font-weight="600"'),
        text(WIDTH - MARGIN, top, "best peer", QUIET, 'text-anchor="end" font-weight="600"'),
    ]
    bottom = top + 12 + ROW_HEIGHT * len(results)
    for power in axis.ticks():
        x = axis.x(2**power)
        label = f"{2**power}{TIMES}" if power >= 0 else f"1/{2**-power}{TIMES}"
        shapes.append(f'<path d="M{x} {top + 12}V{bottom}" stroke="{GRID if power else INK}"/>')
        shapes.append(text(x, bottom + 10, label, QUIET, 'text-anchor="middle"'))
    for row, result in enumerate(results):
        shapes += draw_bar(result, axis, top + 21 + ROW_HEIGHT * row)
    return shapes, bottom + 16


def draw_ratios(results: list[Result], cpu: str) -> str:
    powers = [math.log2(result.ratio) for result in results if result.ratio]
    axis = Axis(math.floor(min([0, *powers])), math.ceil(max([1, *powers])))
    threads = " or ".join(map(str, sorted({result.threads for result in results})))
    shapes = [
        text(
            MARGIN,
            24,
            "Speed of mlc over the best peer on each case",
            extra='font-size="14" font-weight="600"',
        ),
        text(MARGIN, 44, f"{cpu}; threads: {threads}", QUIET),
    ]
    bottom = 50
    for suite in dict.fromkeys(result.suite for result in results):
        drawn, bottom = draw_suite([result for result in results if result.suite == suite], axis, bottom + 22)
        shapes += drawn
    height = bottom + 14
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="12">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])
