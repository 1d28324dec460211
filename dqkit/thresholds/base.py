"""What every threshold is: a pure function from a value, and perhaps its past, to a verdict."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal

from dqkit.core.definition import Definition
from dqkit.core.numbers import Number, Unit
from dqkit.core.periods import Cycle, instant
from dqkit.core.status import Status

MANY_ROWS = 20
"""A load that always had so many is not empty, or missing a whole column, by chance."""
Direction = Literal["absolute", "rise", "drop"]
PERIODS_TO_ACCEPT = 14
"""A weak rule takes a new level after so many critical periods in a row."""


@dataclass(frozen=True, slots=True)
class Past:
    """The periods before `period` that may serve as a baseline, oldest first, aware and in one zone.

    All times are those of the data, and its runs come `lag` periods later.
    """

    period: datetime
    every: Cycle
    times: Sequence[datetime]
    values: Sequence[Number]
    rows: Sequence[int | None] = ()
    """How many rows stand behind each value, if the metric is a share or an average."""
    set_aside: Sequence[tuple[datetime, Number]] = ()
    """The critical periods, which are no baseline."""
    lag: int = 0
    false_alarms: Sequence[datetime] = ()
    """The periods that failed, and that people then called usual."""
    of_all_rows: bool = False
    """Whether a 0 is an empty load. Closed days are not among the periods, so it is then no pattern."""

    @property
    def end(self) -> int:
        """Where `period` stands among the times: nothing from there on is a baseline."""
        return self.index(self.period)

    def index(self, at: datetime) -> int:
        """The number of times before `at`."""
        return bisect_left(self.times, instant(at), key=instant)


@dataclass(frozen=True, slots=True)
class BaselineVerdict:
    """A value against one baseline, which is `learning` and has no value if it is not on record."""

    baseline: str
    status: Status
    value: Number | None = None
    change: float | None = None
    period: datetime | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """`low` to `high` is the range that passes, where there is one. `reason` continues "<value>, …"."""

    status: Status
    reason: str = ""
    low: float | None = None
    expected: float | None = None
    high: float | None = None
    comparisons: tuple[BaselineVerdict, ...] = ()


@dataclass(frozen=True, slots=True)
class Band:
    """`low` to `high` passes, and values beyond the critical ends are critical. `basis` says why."""

    low: float
    expected: float
    high: float
    critical_low: float
    critical_high: float
    basis: str


NOT_FINITE = Verdict(Status.CRITICAL, "which is not a finite number")


class Threshold(Definition):
    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Threshold"]]] = {}
    needs_history: ClassVar[bool] = True

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" in cls.__dict__:
            cls.kinds[cls.kind] = cls

    def judge(self, value: Number, unit: Unit, rows: int | None = None, past: Past | None = None) -> Verdict:
        """`rows` is how many the value was measured on. `past` is given if `needs_history`."""
        raise NotImplementedError

    def describe(self) -> str:
        """A few words for a report's "expected" column."""
        raise NotImplementedError

    def check_unit(self, unit: Unit) -> None:
        """Raise ValueError if this threshold makes no sense for a metric of that unit."""

    def earliest_needed(self, period: datetime, every: Cycle) -> datetime:
        """How far back `past` must reach. It also holds what may stand in for a missing period."""
        return period

    def to_data(self) -> dict[str, Any]:
        return {"kind": self.kind} | super().to_data()


def as_threshold(expect: Any) -> Any:
    """A threshold from its short text, its YAML mapping, or itself."""
    if expect is None or isinstance(expect, Threshold):
        return expect
    if isinstance(expect, str):
        return Threshold.kinds["fixed"].from_data({"normal": expect})
    if not isinstance(expect, Mapping):
        raise ValueError(f"{expect!r} is not a threshold. Write it like '= 5', '< 1%' or 'between 1 and 5'.")
    fields = dict(expect)
    kind = fields.pop("kind", "fixed")
    if not isinstance(kind, str) or kind not in Threshold.kinds:
        raise ValueError(f"{kind!r} is not a kind of threshold. Choose from {', '.join(Threshold.kinds)}.")
    return Threshold.kinds[kind].from_data(fields)
