"""Watching: forecasts, events, overdue monitors, and the alerts that they owe."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from time import sleep

from dqkit import store
from dqkit.alerting.outbox import notify
from dqkit.alerting.overdue import alert_overdue
from dqkit.alerting.sender import send_alerts
from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import plural
from dqkit.core.periods import Moment, instant, period_of, zone
from dqkit.deadlines import Baseline
from dqkit.deadlines.forecast import Forecast
from dqkit.deadlines.notices import baseline_notice, unwatchable_notice
from dqkit.definitions import Context, last_changed, last_good, load, load_pipeline, names_of, try_load
from dqkit.incidents.tracking import end_unwatched
from dqkit.monitoring.problem_rows import tidy
from dqkit.store.database import StorageError
from dqkit.watching.events import update_events
from dqkit.watching.forecasts import forecaster_of, note_instance

_DAYS_BACK = timedelta(days=2)
_AHEAD = timedelta(hours=6)


@dataclass(repr=False)
class Watch:
    """One look. `forecasts` holds the cycles that are open, or have ended since the last look."""

    now: datetime
    forecasts: list[Forecast] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    overdue: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a baseline could not be watched."""
    sent: int = 0

    @property
    def lines(self) -> list[str]:
        def line(forecast: Forecast) -> str:
            verb = "finished" if forecast.done else "should finish"
            finish = f", {verb} at {forecast.clock(forecast.finish)}" if forecast.finish else ""
            due = forecast.clock(forecast.deadline)
            return f"{forecast.headline}: cycle {forecast.cycle:%Y-%m-%d %H:%M}, due at {due}{finish}."

        overdue = [f"Monitor {name} is overdue." for name in self.overdue]
        return [*map(line, self.forecasts), *self.events, *overdue, *self.problems]

    def __repr__(self) -> str:
        when, sent = self.now.astimezone(zone()), plural(self.sent, "alert")
        return "\n  ".join([f"Watched at {when:%Y-%m-%d %H:%M}, {sent} sent.", *self.lines])


def watch(
    ws: Context,
    *,
    once: bool = False,
    every: str | timedelta = "1m",
    now: Moment | None = None,
    report: Callable[[Watch], object] | None = None,
) -> Watch:
    """Look once, or until interrupted. `report` gets each look. No alert repeats after a restart."""
    if (pause := parse_duration(every).total_seconds()) < 1:
        raise DefinitionError(f"every={every!r} is too often. Give at least 1s.")
    if now is not None and not once:
        raise DefinitionError("A fixed time makes sense for one look only. Add once=True, or --once.")
    while True:
        try:
            look = _look(ws, now)
            if report:
                report(look)
            if once:
                return look
        except StorageError as error:
            if once:
                raise
            logging.getLogger("dqkit").error("%s Trying again in %s.", error, every)
        sleep(pause)


def _look(ws: Context, now: Moment | None) -> Watch:
    names = names_of(ws, Baseline)
    changed = {name: last_changed(ws, Baseline, name) for name in names}
    look = Watch(ws.now(now))
    by_cycle: dict[tuple[str, datetime], list[Forecast]] = defaultdict(list)
    watched = []
    for name in names:
        try:
            if (loaded := load(ws, Baseline, name)).enabled:
                watched += _open_cycles(ws, loaded, look.now, changed[name] or look.now)
        except DefinitionError as error:
            look.problems.append(f"Baseline {name} cannot be watched. {error}")
            baseline = last_good(ws, Baseline, name)
            if baseline and baseline.enabled and baseline.alerting:
                # The fault in a file may be a secret that it spells out.
                cause = error if try_load(ws, Baseline, name) else DefinitionError("Its file does not load.")
                notice = unwatchable_notice(baseline, cause, look.now.astimezone(zone(baseline.timezone)))
                notify(ws, notice, baseline.subscriptions, now=look.now)
    with ws.database.transaction():
        for forecast, known in watched:
            look.forecasts.append(forecast)
            by_cycle[str(forecast.baseline.pipeline), instant(forecast.cycle)].append(forecast)
            note_instance(ws, forecast, known)
            if forecast.baseline.alerting and (told := baseline_notice(forecast)):
                notify(ws, told, forecast.baseline.subscriptions, now=look.now)
        for (pipeline, _), forecasts in by_cycle.items():
            look.events += update_events(ws, load_pipeline(ws, pipeline), forecasts)
    end_unwatched(ws)
    look.overdue = alert_overdue(ws, look.now)
    look.sent = send_alerts(ws, None if now is None else look.now)
    tidy(ws)
    return look


def _open_cycles(
    ws: Context, baseline: Baseline, now: datetime, changed: datetime
) -> list[tuple[Forecast, object]]:
    """Today's and the two previous days' cycles that have begun, and the next one if it is near."""
    forecaster, at = forecaster_of(ws, baseline, now)
    cycles = forecaster.cycles.between(period_of(at - _DAYS_BACK, "1d"), at + _AHEAD)
    begun = sum(instant(each) <= now for each in cycles)
    known, found = store.events.watched_cycles(ws.database, baseline.name, at - _DAYS_BACK), []
    for cycle in cycles[: begun + 1]:
        row = known.get(instant(period_of(cycle, baseline.every)))
        deadline = instant(forecaster.baseline.deadline(cycle))
        before_any_run = instant(cycle) < instant(forecaster.cycles.first or at)
        # A deadline that passed before the promise was made, or a replay's first run, is no breach.
        unpromised = deadline <= changed <= now or (deadline <= now and before_any_run and changed > now)
        too_far = cycle.date() > at.date() and instant(cycle) > now + _AHEAD
        if not (row.done if row else unpromised or too_far):
            found.append((forecaster.at(at, cycle), row))
    return found
