"""The rows that have a target and a real peer, as an SVG bar chart."""

from __future__ import annotations

import math
from xml.sax.saxutils import escape

from peers.measure import OURS, Outcome

LEFT, RIGHT, TOP, PITCH = 290, 760, 52, 20
TICKS = (0.5, 1, 2, 4, 8, 16)


def position(ratio: float) -> float:
    clipped = min(max(ratio, TICKS[0]), TICKS[-1])
    return round(LEFT + (RIGHT - LEFT) * math.log(clipped / TICKS[0], TICKS[-1] / TICKS[0]), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(outcomes: list[Outcome]) -> str:
    bars = [
        (outcome.row.title, outcome.fastest, outcome.ratio)
        for outcome in outcomes
        if outcome.row.target
        and outcome.ratio
        and outcome.fastest
        and not outcome.fastest.startswith(f"{OURS} ")
    ]
    bottom, level = TOP + PITCH * len(bars), position(1)
    parts = [text(12, 20, "The fastest peer's time over zt's: to the right of 1, zt is faster")]
    for tick in TICKS:
        parts.append(
            f'<path d="M{position(tick)} {TOP - 4}V{bottom}" stroke="{"#555" if tick == 1 else "#ddd"}"/>'
        )
        parts.append(text(position(tick), TOP - 10, f"{tick:g}", "middle"))
    for index, (title, peer, ratio) in enumerate(bars):
        y, end, color = TOP + PITCH * index, position(ratio), "#2b7bba" if ratio >= 1 else "#d9822b"
        parts.append(f'<path d="M{level} {y + 3}H{end}v14H{level}z" fill="{color}"/>')
        parts += [
            text(LEFT - 10, y + 14, title, "end"),
            text(max(end, level) + 6, y + 14, f"{ratio:.2f} ({peer})"),
        ]
    size = f'width="{RIGHT + 120}" height="{bottom + 12}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
