"""One cycle as a timeline: its tasks, the range of its finish, the alert time and the deadline."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from dqkit.core.status import Status
from dqkit.deadlines.clock import rounded
from dqkit.deadlines.runs import BROKEN, DONE, IS_BROKEN, TaskState
from dqkit.render import figures
from dqkit.render.look import COLORS

MOST_ROWS = 30
ALERT_LINE = {"color": COLORS[Status.WARNING], "width": 1.5, "dash": "dash"}
DEADLINE_LINE = {"color": COLORS[Status.CRITICAL], "width": 1.5}
_OTHER = "#8a94a6"

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class DrawnCycle:
    """What is drawn of a forecast."""

    tasks: pl.DataFrame
    cycle: datetime
    now: datetime
    alert_time: datetime
    deadline: datetime
    done: bool
    finish_p10: datetime | None
    finish_p90: datetime | None


def wall(at: datetime) -> datetime:
    """plotly knows no zones."""
    return at.replace(tzinfo=None, microsecond=0)


def timeline(forecast: DrawnCycle, title: str) -> figures.Figure:
    rows = _rows(forecast.tasks)
    if len(rows) < len(forecast.tasks):
        title += f", {len(rows)} of {len(forecast.tasks):,} tasks"
    drawn = figures.figure(
        title,
        height=170 + 26 * len(rows),
        data=[*_range_of_finish(forecast, len(rows)), *_bars(rows, forecast), *_marks(rows, forecast)],
        barmode="overlay",
        barcornerradius=3,
        showlegend=True,
        margin={"t": 78, "b": 64, "r": 24},
        xaxis={"type": "date", "tickformat": "%H:%M", "showgrid": True, "range": _span(forecast, rows)},
        yaxis={
            "tickvals": list(range(len(rows))),
            "ticktext": [figures.text(row["task"], 32) for row in rows],
            "range": [len(rows) - 0.4, -0.6],
            "showgrid": False,
            "fixedrange": True,
            "ticklabelstandoff": 8,
        },
    )
    if forecast.alert_time != forecast.deadline:
        upright(drawn, forecast.alert_time, "Alert", ALERT_LINE, "right")
    upright(drawn, forecast.deadline, "Due", DEADLINE_LINE, "left")
    if not forecast.done:
        upright(drawn, forecast.now, "Now", {"color": figures.INK, "width": 1, "dash": "dot"}, "center", 16)
    return drawn


def upright(
    drawn: figures.Figure, at: datetime, label: str, line: dict[str, Any], side: str, lift: int = 0
) -> None:
    place = {"yref": "paper", "y0": 0, "y1": 1}
    drawn.add_shape(type="line", x0=wall(at), x1=wall(at), line=line, **place)
    drawn.add_annotation(
        text=f"{label} {at:%H:%M}",
        x=wall(at),
        y=1,
        yref="paper",
        xanchor=side,
        yanchor="bottom",
        yshift=lift,
        showarrow=False,
        font={"color": line["color"], "size": 11},
    )


def _rows(tasks: pl.DataFrame) -> list[Row]:
    """Of many tasks: the broken ones, then the critical path, then those that finish last."""
    telling = tasks.with_row_index().sort(IS_BROKEN, "critical", "finish", descending=True, nulls_last=True)
    return telling.head(MOST_ROWS).sort("start", "index", nulls_last=True).to_dicts()


def _span(forecast: DrawnCycle, rows: list[Row]) -> list[datetime]:
    first = min(wall(at) for at in [forecast.cycle, *(row["start"] for row in rows)] if at)
    ends = [forecast.deadline, forecast.finish_p90, None if forecast.done else forecast.now]
    last = max(wall(at) for at in ends if at)
    return [first - (last - first) * 0.02, last + (last - first) * 0.08]


def _range_of_finish(forecast: DrawnCycle, height: int) -> Iterable[Row]:
    if forecast.done or not (forecast.finish_p10 and forecast.finish_p90):
        return
    low, high = wall(forecast.finish_p10), wall(forecast.finish_p90)
    yield {
        "type": "scatter",
        "name": f"Likely finish, {low:%H:%M} to {high:%H:%M}",
        "x": [low, high, high, low],
        "y": [-1, -1, height, height],
        "mode": "none",
        "fill": "toself",
        "fillcolor": figures.BAND,
        "hoverinfo": "skip",
        "legendrank": 4,
    }


def _bars(rows: list[Row], forecast: DrawnCycle) -> Iterable[Row]:
    """What has happened is solid, and what is forecast is pale."""
    parts: dict[tuple[bool, bool], list[tuple[int, datetime, datetime]]] = {}
    for place, row in enumerate(rows):
        if row["start"] is None:
            continue
        start, end = wall(row["start"]), wall(row["finish"] or forecast.now)
        begun = wall(forecast.now) if row["state"] == TaskState.RUNNING else start
        so_far = end if row["state"] in DONE else begun
        if row["state"] in (*DONE, TaskState.RUNNING):
            parts.setdefault((row["critical"], True), []).append((place, start, so_far))
        if end > so_far:
            parts.setdefault((row["critical"], False), []).append((place, so_far, end))
    for (critical, happened), bars in sorted(parts.items(), reverse=True):
        name = "Critical path" if critical else "Other tasks"
        # A marker's own opacity would not show in the legend.
        ink = figures.faint(figures.ACCENT if critical else _OTHER, 1 if happened else 0.42)
        yield {
            "type": "bar",
            "orientation": "h",
            "name": name if happened else f"{name}, forecast",
            "y": [place for place, _, _ in bars],
            "base": [start for _, start, _ in bars],
            "x": [max((end - start) / timedelta(milliseconds=1), 1) for _, start, end in bars],
            "width": 0.56,
            "marker": {"color": ink},
            "hovertext": [_about(rows[place]) for place, _, _ in bars],
            "hoverinfo": "text",
            "legendrank": 1,
        }


def _marks(rows: list[Row], forecast: DrawnCycle) -> Iterable[Row]:
    def marks(name: str, points: list[tuple[int, datetime]], **marker: Any) -> Iterable[Row]:
        if points:
            yield {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "y": [place for place, _ in points],
                "x": [wall(at) for _, at in points],
                "marker": marker,
                "hovertext": [_about(rows[place]) for place, _ in points],
                "hoverinfo": "text",
            }

    waiting = [(i, row) for i, row in enumerate(rows) if row["state"] not in (*DONE, TaskState.RUNNING)]
    latest = [(i, row["latest_start"]) for i, row in waiting if row["latest_start"]]
    broken = [(i, forecast.now) for i, row in waiting if row["state"] in BROKEN]
    yield from marks("Latest start", latest, symbol="diamond-open", size=8, color=figures.INK)
    yield from marks("Failed or blocked", broken, symbol="x", size=12, color=COLORS[Status.CRITICAL])


def _about(row: Row) -> str:
    lines = [f"<b>{figures.text(row['task'])}</b>, {row['state'].replace('_', ' ')}"]
    if row["start"] and row["finish"]:
        lines.append(
            f"{'Ran' if row['state'] in DONE else 'Forecast'} {row['start']:%H:%M} to {row['finish']:%H:%M}"
        )
    if row["usual"] is not None:
        lines.append(f"Usually takes {rounded(row['usual'])}")
    if row["margin"] is not None:
        lines.append(f"Latest start {row['latest_start']:%H:%M}")
    return "<br>".join(lines)
