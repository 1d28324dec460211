"""What is true of a period as a whole, and so of every rule in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from dqkit.checks import judging
from dqkit.checks.history.timeline import Point, Timeline, looks_back
from dqkit.checks.result import Result
from dqkit.core.numbers import Unit
from dqkit.core.periods import Cycle
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.plan import Measurements
from dqkit.thresholds.closing import LearnedCalendar
from dqkit.thresholds.days_off import told_closed

REPEATED_HOUR = "the clocks went back, and the table cannot tell the two hours apart"


@dataclass(frozen=True, slots=True)
class Circumstances:
    """`closed` continues "the table is closed …". `uneven` says why the rows are not one whole period's."""

    closed: str | None = None
    empty: bool = False
    uneven: str | None = None

    def judge(
        self, timeline: Timeline, rule: Rule, measurements: Measurements, period: datetime, query: str = ""
    ) -> tuple[Result, Point | None]:
        """As `Timeline.judge`. A period that is unlike the others is neither compared nor a baseline."""
        if self.closed and self.empty:
            said = f"No rows, as the table is closed {self.closed}."
            value = 0 if rule.additive else None
            return Result(rule, Status.PASSED, said, value, 0, query=query, closed=True), None
        why = self.uneven or (self.closed and f"the table is usually closed {self.closed}")
        has_state = measurements.state is not None
        if not why or (has_state and not rule.scoped):
            return timeline.judge(rule, measurements, period, query)
        if has_state:
            return Result(rule, Status.LEARNING, f"Not judged, as {why}", rows=measurements.rows[0]), None
        if not rule.needs_history:
            result = judging.judge(rule, measurements, None, query)
            # A bad row is bad in any period, but a size or an age may be the period's doing.
            sized = rule.unit in (Unit.COUNT, Unit.BYTES, Unit.SECONDS) or rule.kind == "sum"
            if not result.status.failed or not (self.empty or (sized and result.status is not Status.ERROR)):
                return result, None if looks_back(rule) else result.value
        unjudged = rule.model_copy(update={"expect": None})
        result = judging.judge(unjudged, measurements, None, query)
        if result.status is Status.ERROR and not self.empty:
            return replace(result, rule=rule), None
        said = f"{result.message.rstrip('.')}; not judged, as {why}"
        return replace(result, rule=rule, status=Status.LEARNING, message=said), None


def closed_at(
    period: datetime,
    every: Cycle,
    empty: bool,
    told: tuple[str, ...] | None,
    learned: Callable[[], LearnedCalendar],
) -> str | None:
    """`period` is the data's. Weeks and months are never closed."""
    if every not in ("1h", "1d"):
        return None
    return told_closed(told, period.date()) if told else learned().closed(period.replace(tzinfo=None), empty)
