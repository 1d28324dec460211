"""Rules' plans merged into shared scans, and each rule's measurements picked out of them again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from dqkit.core.errors import DqError, MeasureError, SourceError
from dqkit.core.numbers import Number, Unit
from dqkit.core.schema import lists_around
from dqkit.engine.runner import Measured, Runner
from dqkit.expr import nodes as n
from dqkit.expr.build import measure_within
from dqkit.expr.elements import every, grain_of, lifted, rows_with
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey, Measurements, Plan


@dataclass(slots=True)
class Request:
    """A rule's plan with its `where` folded in. `measures` are its rows, its needs, then its skipped rows."""

    rule: Rule
    plan: Plan
    by: tuple[n.Value, ...]
    measures: list[n.Measure]
    answer: Measured | DqError | None = None
    seconds: float = 0.0

    @classmethod
    def of(
        cls, rule: Rule, plan: Plan, where: n.Predicate | None, by: tuple[n.Value, ...], is_flat: bool = False
    ) -> "Request":
        asked = (n.ROWS, *plan.needs, *([n.Count(plan.skips)] if plan.skips else []))
        if not is_flat and any(map(grain_of, [*asked[1:], *by, *filter(None, [where])])):
            return cls(rule, plan, by, _with_elements(rule, plan, where, by))
        return cls(rule, plan, by, [measure_within(where, each) for each in asked])


def _with_elements(
    rule: Rule, plan: Plan, where: n.Predicate | None, by: tuple[n.Value, ...]
) -> list[n.Measure]:
    """A row rule counts the rows that have a bad element. To any other, the elements are the rows."""
    grain, skips = grain_of(*by), plan.skips

    def within(measure: n.Measure) -> n.Measure:
        return measure_within(where and lifted(where, grain_of(measure, *by)), measure)

    match plan.needs:
        case [n.Count(broken)] if broken and rule.unit is Unit.VIOLATIONS:
            needs: list[n.Measure] = [n.Count(rows_with(where, broken, grain))]
            if skips and (inside := grain_of(skips)) and inside not in lists_around(grain):
                skips = n.Missing(lists_around(inside)[0].parent)
        case _:
            needs = list(map(within, plan.needs))
            grain = grain if n.ROWS in plan.needs else grain_of(*plan.needs, *by)
    return [within(n.Count(every(grain))), *needs, *([within(n.Count(skips))] if skips else [])]


def answer(runner: Runner, requests: Sequence[Request]) -> None:
    """One scan for each way of grouping, in which equal measures are taken once."""
    scans: dict[tuple[n.Value, ...], list[Request]] = {}
    for request in requests:
        scans.setdefault(request.by, []).append(request)
    for sharing in scans.values():
        _answer_or_bisect(runner, sharing)


def _answer_or_bisect(runner: Runner, requests: Sequence[Request]) -> None:
    measures = dict.fromkeys([n.ROWS, *(each for request in requests for each in request.measures)])
    started = perf_counter()
    outcome: Measured | DqError
    try:
        outcome = runner.measure(list(measures), requests[0].by)
    except (MeasureError, SourceError) as error:
        if isinstance(error, MeasureError) and (half := len(requests) // 2):
            _answer_or_bisect(runner, requests[:half])
            _answer_or_bisect(runner, requests[half:])
            return
        outcome = error
    seconds = perf_counter() - started
    for request in requests:
        request.answer, request.seconds = outcome, seconds


def measurements_of(request: Request, emptiness: MeasureError) -> Measurements:
    """`emptiness` is what a rule that needs rows reports if the scope has none."""
    measured = request.answer
    assert measured is not None
    if isinstance(measured, DqError):
        return Measurements([measured], seconds=request.seconds)
    return _from_columns(request, measured.keys, _columns_of(request, measured), emptiness)


def _columns_of(request: Request, measured: Measured) -> list[list[Any]]:
    return [measured.values[each] for each in (n.ROWS, *request.measures)]


def _from_columns(
    request: Request, keys: list[list[Any]], columns: list[list[Any]], emptiness: MeasureError
) -> Measurements:
    rows, *columns = columns
    if request.rule.needs_rows and not any(rows):
        return Measurements([emptiness], [0], seconds=request.seconds)
    if not columns[0] or (keys and not all(columns[0])):
        present = [i for i, rows in enumerate(columns[0]) if rows]
        keys, columns = (_picked(part, present) for part in (keys, columns))
        if not present:
            keys, columns = [], [[None if isinstance(each, n.Aggregate) else 0] for each in request.measures]
    skipped = columns.pop() if request.plan.skips else [0] * len(columns[0])
    values = _finished(request.plan, columns)
    state = request.plan.state and request.plan.state(*(column[0] for column in columns))
    return Measurements(
        values, columns[0], skipped, keys, "", tuple(request.measures[1:]), request.seconds, state
    )


class Slices:
    """A request that was answered by period and group, to be read one period at a time."""

    def __init__(self, request: Request, width: int) -> None:
        self._request, self._width = request, width
        self.positions: dict[GroupKey, list[int]] = {}
        if isinstance(request.answer, Measured):
            for position, key in enumerate(zip(*request.answer.keys[:width], strict=True)):
                self.positions.setdefault(key, []).append(position)
            self._columns = _columns_of(request, request.answer)
            self._request = replace(request, seconds=request.seconds / max(len(self.positions), 1))

    def at(self, key: GroupKey, emptiness: MeasureError) -> Measurements:
        if not isinstance(whole := self._request.answer, Measured):
            return measurements_of(self._request, emptiness)
        positions = self.positions.get(key, [])
        keys, columns = (_picked(part, positions) for part in (whole.keys[self._width :], self._columns))
        return _from_columns(self._request, keys, columns, emptiness)


def _picked(columns: list[list[Any]], positions: list[int]) -> list[list[Any]]:
    return [[column[i] for i in positions] for column in columns]


def _finished(plan: Plan, columns: list[list[Any]]) -> list[Number | DqError]:
    if plan.finish is None:
        return columns[1]
    values: list[Number | DqError] = []
    for measured in zip(*columns, strict=True):
        try:
            values.append(plan.finish(*measured))
        except DqError as error:
            values.append(error.with_traceback(None))
    return values
