"""Forecasts from the workspace's own task runs, and each baseline's instances."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit import store
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, instant, moment, period_of, zone
from dqkit.deadlines import Baseline
from dqkit.deadlines.advice import Advice
from dqkit.deadlines.clock import DAY_MINUTES, clock_of
from dqkit.deadlines.cycle_runs import CYCLES_TO_READ
from dqkit.deadlines.forecast import Forecast, Outlook, outlook
from dqkit.deadlines.forecaster import Forecaster
from dqkit.definitions import Context, given_or_saved
from dqkit.pipelines.graphs import baselines_on, pipeline_of
from dqkit.pipelines.records import runs_of

if TYPE_CHECKING:
    from dqkit.render.figures import Figure

_TIMES = ("finish", "forecast", "forecast_p10", "forecast_p90", "alert_time", "deadline", "warned_at")


def forecast_of(
    ws: Context, baseline: str | Baseline, now: Moment | None = None, *, cycle: Moment | None = None
) -> Forecast:
    """Where a cycle stands, by default the current one. An earlier `now` shows what was known then.

    A `cycle` that was watched keeps the deadline that it had.
    """
    forecaster, at = forecaster_of(ws, baseline, now, cycle)
    found = forecaster.at(at, cycle)
    watched = store.events.watched_cycles(ws.database, found.baseline.name, found.cycle) if cycle else {}
    known = watched.get(period_of_cycle(found))
    if not known or instant(known.deadline) > instant(at):
        return found
    if (known.alert_time, known.deadline) == (instant(found.alert_time), instant(found.deadline)):
        return found
    return forecaster_of(ws, _as_promised(found, known), now, cycle)[0].at(at, cycle)


def _as_promised(found: Forecast, known: Any) -> Baseline:
    baseline, cycle = found.baseline, found.cycle
    deadline = known.deadline.astimezone(cycle.tzinfo)
    days = (deadline.date() - cycle.date()).days
    clock = clock_of(days * DAY_MINUTES + deadline.hour * 60 + deadline.minute)
    due = clock if isinstance(baseline.due, str) else baseline.due | {cycle.hour: clock}
    margin = f"{(known.deadline - known.alert_time).total_seconds():.0f}s"
    return Baseline.from_data(baseline.given() | {"due": due, "margin": margin})


def suggest_deadline(ws: Context, baseline: str | Baseline, now: Moment | None = None) -> Advice:
    """A deadline and margin from the history. The baseline need not be saved."""
    forecaster, at = forecaster_of(ws, baseline, now)
    return forecaster.advice(at)


def instances(
    ws: Context, baseline: str | Baseline, now: Moment | None = None, *, last: int = 30
) -> pl.DataFrame:
    """A row for each of the last cycles: how it ended, and the forecast as it began.

    A watched cycle keeps the deadline that it had, and `warned_at` says when it first looked bad.
    """
    if last < 1:
        raise DefinitionError(f"last is {last}. Give at least 1.")
    forecaster, at = forecaster_of(ws, baseline, now, more_cycles=last)
    first = min(forecaster.cycles.first or at, at, key=instant)
    cycles = [each for each in forecaster.cycles.between(first, at) if instant(each) <= instant(at)]
    watched, rows = store.events.watched_cycles(ws.database, forecaster.baseline.name, first), []
    for cycle in cycles[-last:]:
        before, after = forecaster.at(cycle, cycle), forecaster.at(at, cycle)
        known = watched.get(period_of_cycle(after))
        promise = known if known and instant(known.deadline) <= instant(at) else after
        alert_time, deadline = promise.alert_time, promise.deadline
        status = outlook(at, alert_time, deadline, after.finish, after.done, bool(after.obstacles))
        estimates = (before.finish, before.finish_p10, before.finish_p90)
        times = (
            after.finish if after.done else None,
            *estimates,
            alert_time,
            deadline,
            known and known.warned_at,
        )
        rows.append((instant(cycle), status.value, *(each and instant(each) for each in times)))
    time = pl.Datetime("us", forecaster.timezone.key)
    schema = pl.Schema({"cycle": time, "status": pl.String(), **dict.fromkeys(_TIMES, time)})
    frame = pl.DataFrame(rows, schema=schema, orient="row")
    return frame.with_columns(margin=pl.col("alert_time") - pl.col("finish"))


def plot_instances(
    ws: Context, baseline: str | Baseline, now: Moment | None = None, *, last: int = 30
) -> "Figure":
    """Forecast against actual finish, cycle by cycle, as a plotly figure."""
    from dqkit.deadlines.figures_history import by_cycle

    chosen = given_or_saved(ws, Baseline, baseline)
    return by_cycle(chosen, instances(ws, chosen, now, last=last))


def plot_replay(ws: Context, baseline: str | Baseline, cycle: Moment, now: Moment | None = None) -> "Figure":
    """How the forecast moved during one cycle, as a plotly figure."""
    from dqkit.deadlines.figures_history import through_the_cycle

    forecaster, at = forecaster_of(ws, baseline, now, cycle)
    return through_the_cycle(forecaster.replayed(at, cycle))


def forecaster_of(
    ws: Context,
    baseline: str | Baseline,
    now: Moment | None,
    cycle: Moment | None = None,
    more_cycles: int = 0,
) -> tuple[Forecaster, datetime]:
    chosen = given_or_saved(ws, Baseline, baseline)
    pipeline = pipeline_of(ws, chosen)
    timezone = zone(chosen.timezone or pipeline.timezone)
    at = moment(ws.now() if now is None else now, timezone)
    until = min(at, at if cycle is None else moment(cycle, timezone), key=instant)
    cycles = store.task_runs.last_cycles(
        ws.database, pipeline.name, until, CYCLES_TO_READ[chosen.every] + more_cycles
    )
    runs = runs_of(ws, pipeline, cycles[0] if cycles else until, at + timedelta(days=2))
    others = [each for each in baselines_on(ws, pipeline) if each.name != chosen.name]
    return Forecaster(chosen, pipeline, runs, others), at


def note_instance(ws: Context, forecast: Forecast, known: Any) -> None:
    troubled = forecast.status not in (Outlook.SAFE, Outlook.UNKNOWN)
    row = {
        "baseline": forecast.baseline.name,
        "period": period_of_cycle(forecast),
        "alert_time": forecast.alert_time,
        "deadline": forecast.deadline,
        "warned_at": (known and known.warned_at) or (forecast.now if troubled else None),
        "done": forecast.done,
    }
    store.events.note_cycle(ws.database, row)


def period_of_cycle(forecast: Forecast) -> datetime:
    return instant(period_of(forecast.cycle, forecast.baseline.every))
