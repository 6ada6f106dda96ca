"""Draws grouped bars as SVG, with no background, in colours that show on white and on black."""

from __future__ import annotations

from html import escape
from typing import Dict

# The length of each series' bar, by group.
Panel = Dict[str, Dict[str, float]]

INK = "#777f89"
COLOURS = ["#2f81f7", "#8b949e", "#d98a1f", "#2a9d78", "#c070b0"]
LABELS_WIDTH = 125
BARS_WIDTH = 290
PANEL_GAP = 55
BAR_PITCH = 10
GROUP_GAP = 14
TOP = 82


def label(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{BAR_PITCH - 2}" fill="{colour}"/>'


def draw(title: str, panels: dict[str, Panel]) -> str:
    """Panels stand side by side, on one scale, with a line at 1. The first series has its values written."""
    groups = next(iter(panels.values()))
    series = list(next(iter(groups.values())))
    group_pitch = len(series) * BAR_PITCH + GROUP_GAP
    unit = BARS_WIDTH / max(max(values.values()) for panel in panels.values() for values in panel.values())
    width = LABELS_WIDTH + max(len(panels), 2) * (BARS_WIDTH + PANEL_GAP)
    bottom = TOP + len(groups) * group_pitch - GROUP_GAP / 2

    shapes = [label(LABELS_WIDTH, 18, title, 'font-size="14"')]
    x = LABELS_WIDTH
    for name, colour in zip(series, COLOURS):
        shapes += [bar(x, 34, 14, colour), label(x + 19, 42, name)]
        x += 42 + 7 * len(name)
    for row, group in enumerate(groups):
        middle = TOP + row * group_pitch + len(series) * BAR_PITCH / 2
        shapes.append(label(LABELS_WIDTH - 8, middle + 3, group, 'text-anchor="end"'))
    for column, (heading, panel) in enumerate(panels.items()):
        left = LABELS_WIDTH + column * (BARS_WIDTH + PANEL_GAP)
        shapes += [
            label(left, TOP - 12, heading, 'font-weight="bold"'),
            f'<path d="M{left + unit:.1f} {TOP - 5}V{bottom}" stroke="{INK}" stroke-dasharray="3"/>',
            label(left + unit, bottom + 14, "1", 'text-anchor="middle"'),
        ]
        for row, values in enumerate(panel.values()):
            top = TOP + row * group_pitch
            for index, (name, colour) in enumerate(zip(series, COLOURS)):
                shapes.append(bar(left, top + index * BAR_PITCH, values[name] * unit, colour))
            first = values[series[0]]
            shapes.append(
                label(left + max(first, 1) * unit + 5, top + 8, f"{first:.2f}", f'fill="{COLOURS[0]}"')
            )
    size = f'width="{width}" height="{bottom + 22:.0f}" viewBox="0 0 {width} {bottom + 22:.0f}"'
    style = f'font-family="sans-serif" font-size="12" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
    return "\n".join([opening, f"<title>{escape(title)}</title>", *shapes, "</svg>", ""])
