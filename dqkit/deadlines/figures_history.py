"""Forecasts beside what happened: cycle by cycle, and in the course of one cycle."""

from collections.abc import Iterable, Sequence
from datetime import datetime, time
from typing import Any

import polars as pl

from dqkit.core.status import Status
from dqkit.deadlines.figures import ALERT_LINE, DEADLINE_LINE, Row, upright, wall
from dqkit.deadlines.forecast import Forecast, Outlook
from dqkit.deadlines.promise import Promise
from dqkit.render import figures
from dqkit.render.look import COLORS

_CLOCK = {"type": "date", "tickformat": "%H:%M", "hoverformat": "%H:%M"}
_ONE_DAY = datetime(2000, 1, 1)

Times = Sequence[datetime | None]


def by_cycle(baseline: Promise, instances: pl.DataFrame) -> figures.Figure:
    """Each time is drawn on one common day or, for an hourly baseline, within one common hour."""
    rows, hourly = instances.to_dicts(), baseline.every == "1h"

    def origin(row: Row) -> datetime:
        return datetime.combine(row["cycle"], time(row["cycle"].hour if hourly else 0))

    def clock(name: str, chosen: list[Row] = rows) -> Times:
        return [row[name] and _ONE_DAY + (wall(row[name]) - origin(row)) for row in chosen]

    cycles = list(map(origin, rows))
    traces = [
        *_forecast(
            cycles, clock("forecast"), clock("forecast_p10"), clock("forecast_p90"), "Forecast at the start"
        ),
        *_promise(cycles, clock("alert_time"), clock("deadline")),
    ]
    for status, name in {
        Outlook.SAFE: "Finished",
        Outlook.LATE: "Late",
        Outlook.BREACHED: "Breached",
    }.items():
        ended = [row for row in rows if row["status"] == status and row["finish"]]
        traces += _points(name, list(map(origin, ended)), clock("finish", ended), status.looks_like)
    never = [row for row in rows if row["status"] == Outlook.BREACHED and not row["finish"]]
    traces += _points("Unfinished", list(map(origin, never)), clock("deadline", never), Status.ERROR)
    return figures.figure(
        f"Baseline {baseline.name}: forecast and actual finish",
        data=traces,
        hovermode="x unified",
        legend_traceorder="normal",
        margin={"b": 64},
        xaxis={"type": "date", "tickformat": "%-d %b %H:%M" if hourly else "%-d %b"},
        yaxis=_CLOCK | ({"tickprefix": "+"} if hourly else {}),
    )


def through_the_cycle(forecasts: Sequence[Forecast]) -> figures.Figure:
    last, times = forecasts[-1], [wall(each.now) for each in forecasts]

    def clock(name: str) -> Times:
        return [(at := getattr(each, name)) and wall(at) for each in forecasts]

    mean = {"color": figures.INK, "width": 1.5, "dash": "dot"}
    traces = [
        *_forecast(times, clock("finish"), clock("finish_p10"), clock("finish_p90"), "Forecast"),
        _line("Ten-cycle mean", times, clock("mean_finish"), mean),
        *_promise(times, clock("alert_time"), clock("deadline")),
    ]
    if last.done:
        traces += _points("Finished", times[-1:], clock("finish")[-1:], last.status.looks_like)
    drawn = figures.figure(
        f"Baseline {last.baseline.name}: the forecast finish during the cycle of {last.cycle:%Y-%m-%d %H:%M}",
        height=360,
        data=traces,
        hovermode="x unified",
        legend_traceorder="normal",
        margin={"t": 64, "b": 64},
        xaxis=_CLOCK,
        yaxis=_CLOCK,
    )
    if warned := next((each for each in forecasts if each.status is Outlook.AT_RISK), None):
        upright(drawn, warned.now, "At risk from", ALERT_LINE | {"dash": "dot"}, "center")
    return drawn


def _line(name: str, x: Times, y: Times, line: dict[str, Any], **more: Any) -> Row:
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": line, **more}


def _forecast(x: Times, middle: Times, low: Times, high: Times, name: str) -> Iterable[Row]:
    yield _line("10%", x, low, {"width": 0}, showlegend=False, hoverinfo="skip")
    yield _line("10% to 90%", x, high, {"width": 0}, fill="tonexty", fillcolor=figures.BAND, hoverinfo="skip")
    yield _line(name, x, middle, {"color": figures.ACCENT, "width": 2})


def _promise(x: Times, alert_times: Times, deadlines: Times) -> Iterable[Row]:
    if alert_times != deadlines:
        yield _line("Alert time", x, alert_times, ALERT_LINE | {"shape": "hvh"})
    yield _line("Deadline", x, deadlines, DEADLINE_LINE | {"shape": "hvh"})


def _points(name: str, x: Times, y: Times, looks_like: Status) -> list[Row]:
    size = 7 if looks_like is Status.PASSED else 11
    marker = {"color": COLORS[looks_like], "symbol": figures.MARKERS[looks_like], "size": size}
    return (
        [{"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y, "marker": marker}] if x else []
    )
