"""`dq.suggest`: rules that follow a table's majority patterns, verified on all of its rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from dqkit.checks import judging
from dqkit.checks.report import Report, RuleRef
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError, MeasureError, SourceError
from dqkit.core.numbers import Unit
from dqkit.core.periods import Moment
from dqkit.explore.drafts import Draft, for_column, history, table, times
from dqkit.explore.profile import Columns, Profile, chosen_columns, profile
from dqkit.rules.base import Rule
from dqkit.rules.casts import TIMELIKE, require_type


class Suggestions(list[Rule]):
    """A list of rules, each with its reason as its `description`.

    `report` is their check on the data that they came from, without the rules on history.
    """

    def __init__(self, rules: Iterable[Rule], report: Report) -> None:
        super().__init__(rules)
        self.report = report

    def bad_rows(self, rule: RuleRef | None = None, *, limit: int | None = None) -> Any:
        """The rows that already break a suggested rule, or one of them."""
        return self.report.bad_rows(self[rule] if isinstance(rule, int) else rule, limit=limit)

    def to_python(self) -> str:
        """Code that rebuilds the rules, given `dq` and `r`."""
        return "".join(["rules = [\n", *(f"    {rule!r},\n" for rule in self), "]\n"])

    def _repr_html_(self) -> str:
        from dqkit.explore.suggest_view import as_html

        return as_html(self)

    def __repr__(self) -> str:
        from dqkit.explore.suggest_view import as_text

        return as_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def suggest(
    data: Any,
    *,
    over: str | None = None,
    columns: Columns = None,
    scope: str | None = None,
    at: Moment | None = None,
    timezone: str | None = None,
) -> Suggestions:
    """Suggest rules for a frame, file or SQL table, or from its `dq.profile`.

    `over` names a date column, and adds weak rules on history for `dq.backtest` or a monitor. With
    `columns`, only rules on those columns are suggested. The other options are as in `dq.check`.
    """
    if not isinstance(data, Profile):
        data = profile(data, columns=columns, scope=scope, at=at, timezone=timezone)
    elif (columns, scope, at, timezone) != (None,) * 4:
        raise DefinitionError("A profile has its own columns and scope. Give those options to dq.profile.")
    with data.scoped as scoped, np.errstate(all="ignore"):
        drafts = list(_drafts(data, over and _time_column(data, over)))
        rules = [draft.rule.replace(description=draft.reason) for draft in drafts]
        measurements = scoped.read(rules)
    kept: list[Rule] = []
    results: list[Result] = []
    for draft, rule, read in zip(drafts, rules, measurements, strict=True):
        if isinstance(value := read.values[0], SourceError):
            raise value
        if isinstance(value, Exception):
            continue
        if rule.threshold and rule.threshold.needs_history:
            kept.append(rule)
        elif _stands(draft, result := judging.judge(rule, read)):
            kept.append(rule)
            results.append(result)
    return Suggestions(kept, Report(results, data.table, scoped.at, scoped.partition, scoped=scoped))


def _time_column(profiled: Profile, over: str) -> str:
    (column,) = chosen_columns(profiled.scoped.schema, over)
    try:
        return require_type(column, TIMELIKE, "over=").name
    except MeasureError as error:
        raise DefinitionError(str(error)) from None


def _drafts(profiled: Profile, over: str | None) -> Iterator[Draft]:
    columns = [each for each in profiled.evidence if not each.doubt]
    keys, whole = table.keys(columns), len(profiled) == len(profiled.scoped.schema)
    if whole:
        yield from table.schema(columns)
        yield table.size(profiled.rows, varies=bool(over))
    yield from keys or (table.whole_rows(profiled.evidence) if whole else ())
    for each in columns:
        # A limit that suits the whole table is too tight for a single period of it.
        yield from (draft for draft in for_column(each) if not over or draft.rule.unit is Unit.VIOLATIONS)
    yield from times.orderings(columns)
    if over:
        yield from [history.volume(over)] if whole else ()
        yield from history.drafts(columns, over)


def _stands(draft: Draft, result: Result) -> bool:
    """Rows may break a row rule, up to a point. A limit on a metric that is already passed is just wrong."""
    if result.rule.unit is Unit.VIOLATIONS:
        return (result.share or 0) <= draft.tolerance
    return not result.status.failed or result.rule.kind == "row_count"
