"""All that a schedule owes a workspace, in one call: the runs that are due, their alerts, and a watch."""

from collections.abc import Iterable
from datetime import timedelta

from dqkit.alerting.holding import alerts_together
from dqkit.checks.progress import Progress
from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment
from dqkit.definitions import Context
from dqkit.monitoring.due import chosen_monitors, run_due
from dqkit.monitors.runs import Runs
from dqkit.watching.watcher import watch


def run_all(
    ws: Context,
    at: Moment | None = None,
    *,
    monitors: str | Iterable[str] | None = None,
    tags: str | Iterable[str] | None = None,
    per_source: int = 4,
    timeout: str | timedelta = "15m",
    progress: Progress = None,
) -> Runs:
    """Run each monitor that has no run yet in the period that holds `at`, alert, and watch once.

    `monitors` are names or globs, and a monitor needs one of the `tags`. A source takes `per_source` runs at
    a time. A run that outlasts `timeout` is an error. Recent periods that were missed are checked too.
    """
    if per_source < 1 or (seconds := parse_duration(timeout).total_seconds()) <= 0:
        raise DefinitionError("per_source must be at least 1, and timeout more than 0.")
    runs = Runs()
    chosen = chosen_monitors(ws, monitors, tags, runs)
    with alerts_together(ws) as batch:
        run_due(ws, chosen, at, runs, batch=batch, per_source=per_source, seconds=seconds, progress=progress)
    runs.sort(key=lambda run: run.monitor)
    look = watch(ws, once=True)
    runs.watched = [line for line in look.lines if line not in look.problems]
    runs.problems |= {"watch": " ".join(look.problems)} if look.problems else {}
    return runs
