"""A still SVG of a figure, for where a notebook is read without plotly, such as on a code host.

It draws what dqkit's figures use: lines, fills, markers, horizontal bars, heat maps, and marks on them.
"""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from dqkit.render.look import GRID, INK, PALETTE
from dqkit.render.sketch_axes import Axis, position

Part = dict[str, Any]
Point = tuple[float, float]
_WIDTH, _LETTER, _MOST_POINTS = 920, 6.6, 20_000
_DASHES = {"dot": "2 3", "dash": "7 5"}
_ANCHORS = {"left": "start", "right": "end"}
_SHAPES = {"x": "m-3-3 6 6m0-6-6 6", "triangle": "m0-3 3 5.5h-6z", "diamond": "m0-3 3 3-3 3-3-3z"}


def sketch(traces: list[Part], layout: Part) -> str | None:
    """None for a figure that is very large, or to which a user has added what this cannot draw."""
    sizes = (len(each.get("x", ())) * len(each.get("z", [0])) for each in traces)
    if sum(sizes) > _MOST_POINTS or not all(map(_is_drawable, traces)):
        return None
    try:
        return _Sketch(traces, layout).svg()
    except (ValueError, TypeError):
        return None


class _Sketch:
    def __init__(self, traces: list[Part], layout: Part) -> None:
        self._traces, self._layout, self._height = traces, layout, layout.get("height", 320)
        labels = (len(_plain(each)) for each in layout.get("yaxis", {}).get("ticktext", ()))
        margin = {"t": 48, "b": 32} | layout.get("margin", {})
        self._left, self._right = max(64, max(labels, default=0) * _LETTER + 16), _WIDTH - 24
        self._top, self._bottom = margin["t"], self._height - max(margin["b"], 56)
        self._axes: dict[str, Axis] = {}
        self._last_curve: list[Point] = []

    def svg(self) -> str:
        panels = dict.fromkeys((each.get("xaxis", "x"), each.get("yaxis", "y")) for each in self._traces)
        parts = [
            _text(8, 22, self._layout.get("title", {}).get("text", ""), 'font-size="15" font-weight="600"'),
            *(part for x, y in panels for part in self._grid(self._axis(x), self._axis(y))),
            *map(self._shape, self._layout.get("shapes", ())),
            *(part for each in self._traces for part in self._trace(each)),
            *map(self._annotation, self._layout.get("annotations", ())),
            *self._legend(),
        ]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" viewBox="0 0 {_WIDTH} {self._height}" '
            f'font-family="system-ui, sans-serif" font-size="12" fill="{INK}">{"".join(parts)}</svg>'
        )

    def _axis(self, name: str) -> Axis:
        if name not in self._axes:
            side, options = name[0], self._layout.get(f"{name[0]}axis{name[1:]}", {})
            mine = (each for each in self._traces if each.get(f"{side}axis", side) == name)
            values = [value for each in mine for value in each.get(side, ())]
            start, end = (
                (self._left, self._right) if side == "x" else map(self._paper, options.get("domain", (0, 1)))
            )
            self._axes[name] = Axis(options, values, start, end)
        return self._axes[name]

    def _paper(self, share: float) -> float:
        return float(round(self._bottom - share * (self._bottom - self._top), 1))

    def _grid(self, x: Axis, y: Axis) -> Iterator[str]:
        for pixel, label in y.ticks(5):
            yield _path(f"M{x.start:g} {pixel:g}H{x.end:g}", GRID) * y.options.get("showgrid", True)
            yield _text(x.start - 6, pixel + 4, label, 'text-anchor="end"')
        for pixel, label in x.ticks(9):
            yield _text(pixel, y.start + 18, label, 'text-anchor="middle"')

    def _trace(self, trace: Part) -> Iterator[str]:
        x, y = self._axis(trace.get("xaxis", "x")), self._axis(trace.get("yaxis", "y"))
        if trace["type"] != "scatter":
            yield from (_cells if trace["type"] == "heatmap" else _bars)(trace, x, y)
            return
        pairs = zip(trace.get("x", ()), trace.get("y", ()), strict=False)
        stretches = [
            [(x.pixel(a), y.pixel(b)) for a, b in stretch]
            for drawn, stretch in groupby(pairs, lambda pair: None not in map(position, pair))
            if drawn
        ]
        points, mode = [point for stretch in stretches for point in stretch], trace.get("mode", "lines")
        if fill := trace.get("fill"):
            outlines = [[*points, *self._last_curve[::-1]]] if fill == "tonexty" else stretches
            yield _filled(_through(outlines), trace.get("fillcolor", GRID))
        if "lines" in mode:
            yield _line(_through(stretches), trace.get("line", {}))
        if "markers" in mode:
            yield _markers(points, trace.get("marker", {}))
        self._last_curve = points

    def _shape(self, shape: Part) -> str:
        x, name = self._axis("x"), shape.get("yref", "y")
        y = self._axis("y" if name == "paper" else name.removesuffix(" domain"))
        whole = {"paper": (self._bottom, self._top), "domain": (y.start, y.end)}.get(name.split()[-1])
        left, right = (x.pixel(shape[end]) for end in ("x0", "x1"))
        low, high = whole or (y.pixel(shape[end]) for end in ("y0", "y1"))
        label = _text(right, high + 10, shape.get("label", {}).get("text", ""), 'font-size="10" dx="3"')
        if shape.get("type") == "rect":
            return _filled(_box(left, right, low, high), shape.get("fillcolor", GRID)) + label
        return _line(f"M{left:g} {low:g}L{right:g} {high:g}", shape.get("line", {})) + label

    def _annotation(self, note: Part) -> str:
        on_paper = (
            self._left + note["x"] * (self._right - self._left) if note.get("xref") == "paper" else None
        )
        x = self._axis("x").pixel(note["x"]) if on_paper is None else on_paper
        y = self._paper(note["y"]) if note.get("yref") == "paper" else self._axis("y").pixel(note["y"])
        anchor = f'text-anchor="{_ANCHORS.get(note.get("xanchor", ""), "middle")}"'
        return _text(x, y - 4 - note.get("yshift", 0), note.get("text", "").replace("</b>", " ·"), anchor)

    def _legend(self) -> Iterator[str]:
        x, y = 16.0, self._height - 12
        for trace in sorted(self._traces, key=lambda each: each.get("legendrank", 1000)):
            if not trace.get("name") or not trace.get("showlegend", True):
                continue
            if "fill" in trace or trace["type"] == "bar":
                yield _filled(
                    _box(x, x + 16, y - 4, y + 4), trace.get("fillcolor") or _color(trace.get("marker", {}))
                )
            elif "markers" in trace.get("mode", ""):
                yield _markers([(x + 10, y)], trace.get("marker", {}))
            else:
                yield _line(f"M{x:g} {y}h16", trace.get("line", {}))
            yield _text(x + 21, y + 4, trace["name"])
            x += 36 + _LETTER * len(_plain(trace["name"]))


def _is_drawable(trace: Part) -> bool:
    return trace["type"] in ("scatter", "heatmap") or (
        trace["type"] == "bar" and trace.get("orientation") == "h"
    )


def _cells(trace: Part, x: Axis, y: Axis) -> Iterator[str]:
    """The cells of each colour as one dashed line per stretch. The scale has a step for each value."""
    width = (x.end - x.start) / max(len(trace["x"]), 1)
    stretches: dict[int, str] = {}
    for row, cells in enumerate(trace["z"]):
        for value, same in groupby(enumerate(cells), lambda cell: cell[1]):
            if value is not None and (columns := [column for column, _ in same]):
                drawn = f"M{x.start + columns[0] * width:.1f} {y.pixel(row):g}h{len(columns) * width:.1f}"
                stretches[value] = stretches.get(value, "") + drawn
    style = f'stroke-width="{abs(y.pixel(0) - y.pixel(0.4)) * 2.2:.1f}"'
    style += f' stroke-dasharray="{width - 1:.3f} 1"' * (width > 4)
    return (_path(path, trace["colorscale"][2 * value][1], style) for value, path in stretches.items())


def _bars(trace: Part, x: Axis, y: Axis) -> Iterator[str]:
    color = trace.get("marker", {}).get("color", PALETTE[0])
    for i, (length, row) in enumerate(zip(trace["x"], trace["y"], strict=True)):
        start = (position(trace["base"][i]) or 0) if "base" in trace else 0
        box = _box(x.pixel(start), x.pixel(start + length), y.pixel(row - 0.3), y.pixel(row + 0.3))
        yield _filled(box, color if isinstance(color, str) else color[i])
        if "text" in trace:
            yield _text(x.pixel(max(start, start + length)) + 4, y.pixel(row) + 4, trace["text"][i])


def _markers(points: Iterable[Point], marker: Part) -> str:
    name, size = str(marker.get("symbol", "circle")).split("-")[0], marker.get("size", 6)
    shape = _SHAPES.get(name) if size > 5 else None
    style = f'stroke-width="{2.5 if shape else size}" stroke-linejoin="round" stroke-linecap="round"'
    return _path(
        "".join(f"M{x:g} {y:g}{shape or 'h0'}" for x, y in points), _color(marker), style, bool(shape)
    )


def _line(path: str, line: Part) -> str:
    dashes = f' stroke-dasharray="{_DASHES[line["dash"]]}"' if line.get("dash") in _DASHES else ""
    width = line.get("width", 2)
    return (
        _path(path, _color(line), f'stroke-width="{width}" stroke-linejoin="round"{dashes}') if width else ""
    )


def _through(stretches: Iterable[list[Point]]) -> str:
    return "".join("M" + " ".join(f"{x:g} {y:g}" for x, y in stretch) for stretch in stretches if stretch)


def _box(left: float, right: float, low: float, high: float) -> str:
    return f"M{left:g} {low:g}H{right:g}V{high:g}H{left:g}z"


def _color(style: Part) -> str:
    return str(style.get("color", PALETTE[0]))


def _path(path: str, color: str, style: str = "", filled: bool = False) -> str:
    ink = html.escape(color)
    return f'<path d="{path}" fill="{ink if filled else "none"}" stroke="{ink}" {style}/>' if path else ""


def _filled(path: str, color: str) -> str:
    return f'<path d="{path}" fill="{html.escape(color)}"/>'


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{html.escape(_plain(words))}</text>' if words else ""


def _plain(words: str) -> str:
    """What plotly would show, without its markup, and without what XML cannot hold."""
    return "".join(filter(str.isprintable, html.unescape(re.sub("<[^>]*>", "", words)))).strip()
