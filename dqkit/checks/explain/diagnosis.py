"""Working out the causes of a run's failures, within a time limit."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from math import inf
from time import monotonic

from dqkit.checks.explain import explain_on, repeats
from dqkit.checks.result import Result
from dqkit.core.causes import Cause
from dqkit.core.errors import DqError, SourceError
from dqkit.core.status import Status
from dqkit.engine.scoped_table import ScopedTable
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.rules.kinds.completeness import RowCount

SECONDS = 10.0
_MOST_EXPLAINED = 3


def diagnosed(
    results: Sequence[Result],
    scoped: ScopedTable | None,
    period: datetime,
    rows: int | None,
    error: SourceError | None,
) -> list[Result]:
    """`rows` were in scope, and `error` is why the table could not be read."""
    failed = [at for at, result in enumerate(results) if result.status.failed]
    found: dict[int, Cause | None] = {}
    if rows == 0:
        said = f"No rows arrived ({scoped.partition})" if scoped and scoped.partition else "There are no rows"
        said = error.without_data if error else said
        # What does not go by the rows, as a schema does not, has a cause of its own.
        found = {at: Cause(said, "empty") for at in failed if error or results[at].rule.scoped}
    elif error:
        unread = (at for at in failed if results[at].status is Status.ERROR)
        found = dict.fromkeys(unread, Cause(error.without_data, "unreadable"))
    elif scoped and (asked := [at for at in failed if _needs_a_scan(results[at])]):
        asked.sort(key=lambda at: (results[at].rule.severity != "strong", -results[at].status.rank))
        deadline = monotonic() + SECONDS

        def explain_each() -> None:
            for at in asked[:_MOST_EXPLAINED]:
                if monotonic() < deadline:
                    found[at] = _cause_of(scoped, results[at], period, deadline)

        _within_the_limit(scoped, explain_each)
    return [
        replace(each, causes=(cause,)) if (cause := found.get(at)) else each
        for at, each in enumerate(results)
    ]


def _needs_a_scan(result: Result) -> bool:
    rule = result.rule
    measured_by_rows = rule.sliceable and rule.kind != "custom" and not isinstance(rule, Anomalies)
    return measured_by_rows and result.status is not Status.ERROR


def _cause_of(scoped: ScopedTable, result: Result, period: datetime, deadline: float) -> Cause | None:
    cause = None
    try:
        with suppress(DqError):
            explained = explain_on(scoped, result, period)
            cause = explained.cause if _made_it_fail(explained.change, result) else None
        usual = result.high if result.expected is None else result.expected
        if not cause and isinstance(result.rule, RowCount) and not scoped.partition and not result.by_group:
            # A whole table has no earlier partition, but it has what was expected of it.
            rise = float(result.value or 0) - usual if usual is not None else 0
            cause = repeats.cause(repeats.count(scoped, result.rule), rise, "rise") if rise > 0 else None
    except Exception:  # The verdict must be recorded whatever becomes of its explanation.
        logging.getLogger("dqkit").warning("%r could not be explained.", result.rule.label, exc_info=True)
    # What was cut short may have missed the real cause.
    return cause if monotonic() < deadline else None


def _made_it_fail(change: float | None, result: Result) -> bool:
    """A value that was as far past its limit before has changed for some other reason."""
    if change is None or result.value is None:
        return True
    value = float(result.value)
    low, high = -inf if result.low is None else result.low, inf if result.high is None else result.high
    beyond = value - min(max(value, low), high)
    return not beyond or change / beyond >= 0.5


def _within_the_limit(scoped: ScopedTable, work: Callable[[], None]) -> None:
    """A database's statements are cancelled. polars cannot be, and is left to finish by itself."""
    if (database := getattr(scoped.source, "database", None)) is None:
        worker = threading.Thread(target=work, name="dqkit-explain", daemon=True)
        worker.start()
        worker.join(SECONDS)
        return
    done: Future[None] = Future()
    timer = threading.Timer(SECONDS, database.cancel_until, [done])
    timer.start()
    try:
        work()
    finally:
        done.set_result(None)
        timer.cancel()
        timer.join()
