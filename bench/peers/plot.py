"""Draws score against time as an SVG."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

WIDTH, HEIGHT = 720, 440
LEFT, RIGHT, TOP, BOTTOM = 70, 690, 50, 380
INK, GRID, MEASURED = "#333", "#e2e2e2", "#0b62a4"


@dataclass(frozen=True)
class Point:
    name: str
    time: float
    """In units of A."""
    score: float
    quoted: bool = False


def text(x: float, y: float, words: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str = GRID) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def marker(x: float, y: float, *, quoted: bool) -> str:
    paint = f'fill="white" stroke="{INK}"' if quoted else f'fill="{MEASURED}" stroke="{MEASURED}"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" stroke-width="1.5" {paint}/>'


class Axes:
    """Whole decades of time, and scores from a round figure up to 1."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.first = math.floor(math.log10(min(p.time for p in points) / 1.2))
        self.last = math.ceil(math.log10(max(p.time for p in points) * 1.2))
        span = 1 - min(p.score for p in points)
        self.step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2) if span <= 8 * step)
        self.steps = math.floor(span / self.step) + 1

    def x(self, time: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(time) - self.first) / (self.last - self.first)

    def y(self, score: float) -> float:
        return TOP + (BOTTOM - TOP) * (1 - score) / (self.steps * self.step)

    def draw(self) -> Iterator[str]:
        for i in range(self.steps + 1):
            score = 1 - i * self.step
            yield line(LEFT, self.y(score), RIGHT, self.y(score))
            yield text(LEFT - 8, self.y(score) + 4, f"{score:.2f}", "end")
        ticks = [n * 10.0**decade for decade in range(self.first, self.last) for n in (1, 2, 5)]
        for time in [*ticks, 10.0**self.last]:
            yield line(self.x(time), TOP, self.x(time), BOTTOM)
            yield text(self.x(time), BOTTOM + 18, f"{time:g}")
        yield line(LEFT, BOTTOM, RIGHT, BOTTOM, INK)
        title = "time on one core, in units of A (ACTS seeding the pixels of the same event)"
        yield text((LEFT + RIGHT) / 2, BOTTOM + 44, title)
        middle = (TOP + BOTTOM) / 2
        yield text(-middle, 20, "TrackML score on the pixel hits", extra=' transform="rotate(-90)"')


def score_against_time(points: Sequence[Point]) -> str:
    axes = Axes(points)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
        f' font-family="sans-serif" font-size="13" fill="{INK}">',
        "<title>Score against time</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        *axes.draw(),
        marker(LEFT + 5, 24, quoted=False),
        text(LEFT + 16, 28, "measured", "start"),
        marker(LEFT + 115, 24, quoted=True),
        text(LEFT + 126, 28, "quoted, not run here", "start"),
    ]
    for p in points:
        x, y = axes.x(p.time), axes.y(p.score)
        name_y, figures_y = (y + 21, y + 36) if y < BOTTOM - 45 else (y - 26, y - 11)
        parts += [
            marker(x, y, quoted=p.quoted),
            text(x, name_y, p.name),
            text(x, figures_y, f"{p.score:.3f}, {p.time:.2g} A", extra=' font-size="11"'),
        ]
    return "\n".join([*parts, "</svg>\n"])
