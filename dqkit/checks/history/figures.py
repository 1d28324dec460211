"""A history's figures: rules' values with their limits, and the heat map of statuses."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any

from dqkit.checks.history.lines import Line
from dqkit.checks.judging import name_group
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.numbers import Number, Unit, format_value, plural
from dqkit.core.periods import moments_between, shift, stamp
from dqkit.core.status import Status
from dqkit.render import figures
from dqkit.render.figures import Figure, text
from dqkit.render.look import COLORS, SYMBOLS

if TYPE_CHECKING:
    from dqkit.checks.history.history import History

Trace = dict[str, Any]
_MOST_PANELS, _MOST_ROWS, _MOST_COLUMNS = 12, 60, 400
_PANEL, _GAP, _ROW = 120, 72, 24
_LINE: Trace = {"type": "scatter", "mode": "lines", "hoverinfo": "skip"}
_AXES = {Unit.SHARE: {"tickformat": ".3~%"}, Unit.BYTES: {"tickformat": "~s", "ticksuffix": "B"}}


def plot(history: "History", position: int | None, group: Any) -> Figure:
    positions = history.most_failing(_MOST_PANELS) if position is None else [position]
    alone = len(positions) == 1
    panel = 260 if alone else _PANEL
    height = len(positions) * (panel + _GAP) - _GAP
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for row, at in enumerate(positions):
        name, line = _of_group(history.lines[at], group)
        n, top = row + 1 if row else "", 1 - row * (panel + _GAP) / height
        traces += [trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in _traces(history, line, alone)]
        layout[f"xaxis{n}"] = _time_axis(history, history.periods) | {"anchor": f"y{n}"}
        layout[f"xaxis{n}"] |= {"matches": "x"} if row else {}
        layout[f"yaxis{n}"] = _value_axis(line) | {"domain": [max(top - panel / height, 0), top]}
        layout["shapes"] += _marks(history, line, f"y{n}")
        layout["annotations"].append(_heading(line, name, history.notes().get(at), top))
    seen: set[str] = set()
    for trace in traces:
        trace["legendgroup"], trace["showlegend"] = trace["name"], trace["name"] not in {*seen, "value"}
        seen.add(trace["name"])
    title = _title(history, len(positions) if position is None else len(history.lines))
    return figures.figure(
        title, height + 144, traces, margin={"t": 76, "b": 68}, hovermode="closest", **layout
    )


def heatmap(history: "History") -> Figure:
    positions, statuses = history.most_failing(_MOST_ROWS), list(Status)
    periods = history.periods
    if periods:
        first = max(periods[0], shift(periods[-1], history.every, 1 - _MOST_COLUMNS), key=stamp)
        periods = list(moments_between(first, periods[-1], history.every))
    column_of = {stamp(period): column for column, period in enumerate(periods)}
    cells: list[list[int | None]] = [[None] * len(periods) for _ in positions]
    hovers = [[""] * len(periods) for _ in positions]
    for row, at in enumerate(positions):
        line = history.lines[at]
        for record in line.frame.iter_rows(named=True):
            column = column_of.get(stamp(record["period"]))
            if column is not None and record.get("kind") != "test":
                cells[row][column] = Status(record["status"]).rank
                value = f"{record['status']}: {format_value(record['value'], line.rule.unit)}"
                hovers[row][column] = value + _about_run(record)
    x = [history.name_period(period) for period in periods]
    tints = [COLORS[status] if status.failed else figures.faint(COLORS[status], 0.3) for status in statuses]
    steps = [[(i + edge) / len(tints), tint] for i, tint in enumerate(tints) for edge in (0, 1)]
    grid: Trace = {"type": "heatmap", "x": x, "z": cells, "colorscale": steps}
    grid |= {"zmin": -0.5, "zmax": len(tints) - 0.5}
    grid |= {"showscale": False, "xgap": 1 if len(x) < 200 else 0, "ygap": 3, "hoverongaps": False}
    traces = [grid | {"hovertext": hovers, "hovertemplate": "%{x}<br>%{hovertext}<extra></extra>"}]
    for status in reversed(statuses):
        found = [
            (x[c], r) for r, row in enumerate(cells) for c, rank in enumerate(row) if rank == status.rank
        ]
        traces += _status_key(status, tints[status.rank], found) if found else []
    labels = [text(history.labels[at], 44) + " " for at in positions]
    rows = {"tickvals": list(range(len(labels))), "ticktext": labels, "range": [len(labels) - 0.5, -0.5]}
    axes = {"xaxis": _time_axis(history, periods) | {"showline": False}, "yaxis": rows | {"showgrid": False}}
    height = 116 + _ROW * len(labels)
    return figures.figure(_title(history, len(labels)), height, traces, margin={"b": 68}, **axes)


def _title(history: "History", shown: int) -> str:
    hidden = len(history.lines) - shown
    without = f", without {plural(hidden, 'quieter rule')}" if hidden else ""
    return f"{history.title}: {history.about()}{without}"


def _time_axis(history: "History", periods: Sequence[datetime]) -> dict[str, Any]:
    if not periods:
        return {"visible": False}
    axis = {"type": "date", "range": [_edge(history, periods[0], -1), _edge(history, periods[-1], 1)]}
    # Left to itself, plotly would label the hours between a few days.
    return axis | ({"tickvals": list(map(history.name_period, periods))} if len(periods) < 8 else {})


def _status_key(status: Status, tint: str, cells: Sequence[tuple[str, int]]) -> list[Trace]:
    """The legend's entry, and on failures a shape, so that colour is not all that tells them."""
    marker = {"symbol": figures.MARKERS[status] if status.failed else "square", "color": tint, "size": 10}
    key = {"type": "scatter", "mode": "markers", "hoverinfo": "skip", "name": status.value}
    x, y = zip(*cells, strict=True)
    shapes = key | {"x": x, "y": y, "marker": marker | {"color": "#fff", "size": 5}, "showlegend": False}
    return [key | {"x": [None], "y": [None], "marker": marker}, *([shapes] if status.failed else [])]


def _of_group(line: Line, group: Any) -> tuple[str | None, Line]:
    if not line.groups:
        return None, line
    if group is None:
        name = next(iter(line.groups))
        return f"{name}, of {plural(len(line.groups), 'group')}", line.groups[name]
    for name in (str(group), name_group(line.rule.by, group if isinstance(group, tuple) else (group,))):
        if name in line.groups:
            return name, line.groups[name]
    raise DefinitionError(f"There is no group {group!r}. {suggest_names(name, line.groups)}")


def _heading(line: Line, group: str | None, note: str | None, top: float) -> dict[str, Any]:
    threshold = line.rule.threshold
    about = " · ".join(filter(None, [group, note or (threshold.describe() if threshold else "")]))
    place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "bottom"}
    words = f"<b>{text(line.rule.label, 60)}</b>   {text(about, 100)}"
    return place | {"text": words, "showarrow": False, "yshift": 4}


def _value_axis(line: Line) -> dict[str, Any]:
    unit = line.rule.unit
    if unit in (Unit.VIOLATIONS, Unit.COUNT) and not any(line.frame["value"]):
        return {"range": [-0.15, 1], "tickvals": [0]}
    return {"nticks": 5} | _AXES.get(unit, {"ticksuffix": " h"} if unit is Unit.SECONDS else {})


def _traces(history: "History", line: Line, with_baselines: bool) -> Iterator[Trace]:
    records, unit = line.frame.to_dicts(), line.rule.unit
    x = [history.name_period(record["period"]) for record in records]

    def numbers(values: Any) -> list[float | None]:
        return [_drawn(value, unit) for value in values]

    def curve(name: str, y: Any, **style: Any) -> Trace:
        return _LINE | {"name": name, "x": x, "y": y, "line": style}

    values, low, expected, high = (numbers(line.frame[name]) for name in ("value", "low", "expected", "high"))
    yield from _passing_range(x, low, high)
    baselines: dict[str, list[Number | None]] = {}
    for row, result in enumerate(line.results_at(range(len(x))) if with_baselines else ()):
        for each in result.comparisons:
            baselines.setdefault(each.baseline, [None] * len(x))[row] = each.value
    for (name, levels), color in zip(baselines.items(), figures.PALETTE[1:] * 4, strict=False):
        yield curve(f"baseline {name}", numbers(levels), color=color, width=1, dash="dot")
    if not baselines and any(each is not None for each in expected):
        yield curve("expected", expected, color=figures.INK, width=1, dash="dot")
    tests = [record.get("kind") == "test" for record in records]
    real = [row for row, is_test in enumerate(tests) if not is_test]
    yield curve("value", [values[i] for i in real], color=figures.ACCENT, width=1.6) | {
        "x": [x[i] for i in real]
    }
    failed = line.failed()
    floor = min((each for each in (*values, *low) if each is not None), default=0)
    for status in line.counts:
        if not (rows := [row for row, record in enumerate(records) if record["status"] == status]):
            continue
        size = 9 if status.failed else 6 if status is Status.LEARNING else 4
        yield {
            "type": "scatter",
            "mode": "markers",
            "name": status.value,
            "x": [x[row] for row in rows],
            "y": [floor if values[row] is None else values[row] for row in rows],
            "marker": {"symbol": figures.MARKERS[status], "color": COLORS[status], "size": size},
            "cliponaxis": False,
            "legendrank": 10 - status.rank,
            "hovertext": [_hover(line, failed.get(row), records[row]) for row in rows],
            "hovertemplate": f"%{{x}}<br>{SYMBOLS[status]} %{{hovertext}}<extra></extra>",
        }


def _passing_range(x: list[str], low: list[float | None], high: list[float | None]) -> Iterator[Trace]:
    """A band where it has two ends, and a dashed limit where it has one."""
    outline: list[tuple[str | None, float | None]] = []
    closed = [a is not None and b is not None and a != b for a, b in zip(low, high, strict=True)]
    for is_band, stretch in groupby(range(len(x)), closed.__getitem__):
        if is_band and (rows := list(stretch)):
            outline += [*((x[i], high[i]) for i in rows), *((x[i], low[i]) for i in rows[::-1]), (None, None)]
    if outline:
        band = {"name": "passing range", "fill": "toself", "fillcolor": figures.BAND, "line": {"width": 0}}
        yield _LINE | band | dict(zip("xy", zip(*outline, strict=True), strict=True))
    ends = [None if band else b if a is None else a for a, b, band in zip(low, high, closed, strict=True)]
    if any(end is not None for end in ends):
        dashed = {"color": figures.INK, "width": 1, "dash": "dash"}
        yield _LINE | {"name": "limit", "x": x, "y": ends, "line": dashed}


def _marks(history: "History", line: Line, axis: str) -> Iterator[dict[str, Any]]:
    def mark(shape: str, x0: Any, x1: Any, words: str, **style: Any) -> dict[str, Any]:
        label: Trace = {
            "text": words,
            "textposition": "top left" if shape == "rect" else "end",
            "textangle": 0,
        }
        label |= {"font": {"size": 10}, "xanchor": "left", "yanchor": "top"}
        place = {"x0": x0, "x1": x1, "y0": 0, "y1": 1, "yref": f"{axis} domain", "layer": "below"}
        return {"type": shape, "label": label} | place | style

    if "incident" in line.frame.columns:
        for period in line.frame.filter("incident")["period"]:
            edges = _edge(history, period, -1), _edge(history, period, 1)
            yield mark("rect", *edges, "  incident", fillcolor=figures.GRID, line={"width": 0})
    for period in line.levels:
        edge = _edge(history, period, -1)
        yield mark("line", edge, edge, " new level", line={"color": figures.INK, "width": 1})


def _edge(history: "History", period: datetime, side: int) -> str:
    middle = period.replace(tzinfo=None)
    return str(middle + (shift(period, history.every, side).replace(tzinfo=None) - middle) / 2)


def _drawn(value: Number | None, unit: Unit) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    return float(f"{float(value) / (3_600 if unit is Unit.SECONDS else 1):.9g}")


def _hover(line: Line, failure: Result | None, record: dict[str, Any]) -> str:
    said = format_value(record["value"], line.rule.unit)
    if failure:
        told = failure.message_without_data
        said = told if told.startswith(said) or record["value"] is None else f"{said}, {told}"
    return "<br>".join(map(text, textwrap.wrap(said[:400], 60))) + _about_run(record)


def _about_run(record: dict[str, Any]) -> str:
    notes = [record.get("partition"), record.get("kind") == "test" and "a test run"]
    return "".join(f"<br>{text(note, 80)}" for note in notes if note)
