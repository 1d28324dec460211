"""What a baseline's alerts say. They hold no text from a task's error, which might quote data."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from dqkit.alerts import Notice
from dqkit.alerts.notice import Level
from dqkit.core.errors import DqError
from dqkit.core.periods import instant, period_of
from dqkit.deadlines.forecast import Forecast, Outlook
from dqkit.deadlines.promise import Promise

_LEVELS: dict[Outlook, Level] = {
    Outlook.SAFE: "recovered",
    Outlook.AT_RISK: "warning",
    Outlook.LATE: "warning",
    Outlook.BREACHED: "critical",
}


def baseline_notice(forecast: Forecast) -> Notice | None:
    """The all-clear waits for the 90% bound, so that alerts do not flap."""
    close_call = forecast.finish_p90 and instant(forecast.finish_p90) > instant(forecast.alert_time)
    if forecast.status is Outlook.UNKNOWN or (forecast.status is Outlook.SAFE and close_call):
        return None
    baseline, period = forecast.baseline, period_of(forecast.cycle, forecast.baseline.every)
    # Each stage has its own allowance of alerts, so that warnings in the evening cannot use up the night's.
    begun = instant(forecast.now) >= instant(forecast.cycle)
    stage = "finished" if forecast.done else "running" if begun else "ahead"
    return Notice(
        title=forecast.headline,
        lines=tuple(forecast.lines),
        level=_LEVELS[forecast.status],
        topic=f"baseline:{baseline.name}:{period.isoformat()}",
        period=period,
        problems=(f"{forecast.status} {stage}",),
        once=forecast.done and forecast.status is not Outlook.SAFE,
        owner=baseline.owner,
        payload={"forecast": forecast.to_data()},
    )


def unwatchable_notice(baseline: Promise, error: DqError, now: datetime) -> Notice:
    return Notice(
        title=f"Baseline {baseline.name} cannot be watched",
        lines=(error.without_data,),
        level="error",
        topic=f"baseline:{baseline.name}",
        period=period_of(now, "1d"),
        once=True,
        owner=baseline.owner,
    )


def event_topic(event: int, owner: str | None) -> str:
    """Baselines of one owner share an event's alerts, and another owner gets their own."""
    return f"event:{event}:{owner or ''}"


def event_notice(
    event: Mapping[str, Any], tightest: Forecast, owner: str | None, task_owner: str | None
) -> Notice:
    recovered = event["state"] == "recovered"
    end = "has succeeded" if event["kind"] == "error" else "is no longer running"
    return Notice(
        title=f"Task {event['task']} {end}" if recovered else event["message"],
        lines=(
            f"Event {event['id']}, in the pipeline {event['pipeline']}. {tightest.headline}.",
            *tightest.lines,
        ),
        level="recovered" if recovered else "error" if event["kind"] == "error" else "warning",
        topic=event_topic(event["id"], owner),
        period=tightest.cycle,
        problems=(event["kind"],),
        owner=owner,
        task_owner=task_owner,
        payload={name: event[name] for name in ("kind", "pipeline", "task", "baseline")}
        | {"event": event["id"]},
    )
