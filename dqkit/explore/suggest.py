"""`dq.suggest`: rules that follow a table's majority patterns, verified on all of its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from dqkit.checks import judging
from dqkit.checks.backtest import Backtest
from dqkit.checks.report import Report, RuleRef
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.numbers import Unit, plural
from dqkit.core.periods import Moment, parse_cycle
from dqkit.explore.drafts import Draft, for_column, monitor, table, times
from dqkit.explore.evidence import Evidence
from dqkit.explore.profile import Columns, Profile, profile
from dqkit.explore.suggest_view import SuggestionsView, in_sentences
from dqkit.explore.timing import Timing, timing_of
from dqkit.explore.trial import as_rate, try_out
from dqkit.rules.base import Rule
from dqkit.rules.files import MOST_RULES


class Suggestions(list[Rule]):
    """A list of rules, each with its reason as its `description`.

    `report` is their check on the data that they came from, without the rules on history. With `over=`,
    `dirt` has the faults that the table already has, and `past` what the rules say of its last periods.
    """

    def __init__(
        self,
        rules: Iterable[Rule],
        report: Report,
        dirt: Sequence[Result] = (),
        past: Backtest | None = None,
    ) -> None:
        super().__init__(rules)
        self.report, self.dirt, self.past = report, dirt, past

    @cached_property
    def findings(self) -> list[str]:
        """The dirt in plain sentences, the commonest first."""
        return in_sentences(self.report, self.dirt)

    def bad_rows(self, rule: RuleRef | None = None, *, limit: int | None = None) -> Any:
        """The rows that already break a suggested rule, or one of them."""
        return self.report.bad_rows(self[rule] if isinstance(rule, int) else rule, limit=limit)

    def to_python(self) -> str:
        """Code that rebuilds the rules, given `dq` and `r`."""
        return "".join(["rules = [\n", *(f"    {rule!r},\n" for rule in self), "]\n"])

    def _repr_html_(self) -> str:
        return self._view().as_html()

    def __repr__(self) -> str:
        return self._view().as_text()

    def _view(self) -> SuggestionsView:
        user = "dq.Monitor or dq.backtest" if self.past else "dq.check or dq.save_rules"
        advice = f"This is a list of rules: give it to {user}, or print its to_python() and edit the code."
        return SuggestionsView(
            plural(len(self), "suggested rule"), self, self.report, self.findings, self.past, advice
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def suggest(
    data: Any,
    *,
    over: str | None = None,
    every: str | None = None,
    columns: Columns = None,
    scope: str | None = None,
    at: Moment | None = None,
    timezone: str | None = None,
) -> Suggestions:
    """Suggest rules for a frame, file or SQL table, or from its `dq.profile`.

    `over` names a date column, and gives a monitor's few rules, tried on each period of `every` by it. With
    `columns`, only rules on those columns are suggested. The other options are as in `dq.check`.
    """
    if not isinstance(data, Profile):
        data = profile(data, columns=columns, scope=scope, at=at, timezone=timezone)
    elif (columns, scope, at, timezone) != (None,) * 4:
        raise DefinitionError("A profile has its own columns and scope. Give those options to dq.profile.")
    if over is not None:
        return for_monitor(data, timing_of(data, over, parse_cycle(every) if every else None))
    if every:
        raise DefinitionError("every= is the length of a period, so name the date column with over= too.")
    verified = _verified(data, _drafts(data, by_period=False))
    return Suggestions([result.rule for _, result in verified], _report(data, [each for _, each in verified]))


def for_monitor(profiled: Profile, timing: Timing | None) -> Suggestions:
    """Rules for each period of a date column or, without one, for the whole table from run to run."""
    verified = _verified(profiled, _drafts(profiled, by_period=True))
    general, over = [draft for draft, _ in verified], timing.column if timing else None
    drafts = list(monitor.drafts(_nameable(profiled), general, over, profiled.is_whole))
    verified += _verified(profiled, [each for each in drafts if each.rule.kind == "undated_rows"])
    rules, past = [draft.described() for draft in drafts], None
    if timing:
        past = try_out(profiled.scoped, rules, timing)
        rules = past.rules
    else:
        broken = {result.rule: result for _, result in verified if result.status.failed}
        rules = [
            each for rule in rules for each in (as_rate(rule, [broken[rule]]) if rule in broken else [rule])
        ]
    results = [result for _, result in verified if result.rule in rules and not result.status.failed]
    dirt = [
        replace(result, rule=result.rule.replace(severity="weak"))
        for _, result in verified
        if result.status.failed and result.share and result.rule not in rules
    ]
    return Suggestions(rules, _report(profiled, [*results, *dirt]), dirt, past)


def _nameable(profiled: Profile) -> list[Evidence]:
    return [each for each in profiled.evidence if not each.doubt]


@np.errstate(all="ignore")
def _drafts(profiled: Profile, by_period: bool) -> list[Draft]:
    columns = _nameable(profiled)
    of_rows = [each for each in columns if not each.is_in_list]
    drafts = table.keys(of_rows)
    if profiled.is_whole:
        unique = drafts or table.whole_rows([each for each in profiled.evidence if not each.is_in_list])
        drafts = [*table.schema(columns), table.size(profiled.rows, varies=by_period), *unique]
    for each in columns:
        drafts += (draft for draft in for_column(each) if not by_period or draft.rule.unit is Unit.VIOLATIONS)
    return [*drafts, *times.orderings(of_rows)]


def _verified(profiled: Profile, drafts: list[Draft]) -> list[tuple[Draft, Result]]:
    """Those that stand on all the rows. Of more than a check takes, weak ones on the last columns go."""
    kept = sorted(range(len(drafts)), key=lambda place: drafts[place].rule.severity == "weak")[:MOST_RULES]
    drafts = [drafts[place] for place in sorted(kept)]
    rules = [draft.described() for draft in drafts]
    with profiled.scoped as scoped:
        measurements = scoped.read(rules)
    verified = []
    for draft, rule, read in zip(drafts, rules, measurements, strict=True):
        if isinstance(value := read.values[0], SourceError):
            raise value
        if not isinstance(value, Exception) and _stands(draft, result := judging.judge(rule, read)):
            verified.append((draft, result))
    return verified


def _report(profiled: Profile, results: list[Result]) -> Report:
    scoped = profiled.scoped
    return Report(results, profiled.table, scoped.at, scoped.partition, scoped=scoped)


def _stands(draft: Draft, result: Result) -> bool:
    """Rows may break a row rule, up to a point. A limit on a metric that is already passed is just wrong."""
    if result.rule.unit is Unit.VIOLATIONS:
        return (result.share or 0) <= draft.tolerance
    return not result.status.failed or result.rule.kind == "row_count"
