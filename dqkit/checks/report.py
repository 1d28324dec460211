"""The results of one check or run, and the ways to look at them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.checks import rows as row_finder
from dqkit.checks.exports import as_json, as_page
from dqkit.checks.findings import Findings
from dqkit.checks.findings import RuleRef as RuleRef
from dqkit.checks.peeking import Peek
from dqkit.checks.presenting import as_html, as_text, why_blocked
from dqkit.checks.result import Result, numbers
from dqkit.core.documents import PathLike
from dqkit.core.errors import Blocked, DefinitionError, DqError
from dqkit.core.numbers import Unit
from dqkit.engine.scoped_table import ScopedTable
from dqkit.rules.base import Rule

if TYPE_CHECKING:
    import pandas as pd

    from dqkit.checks.explain import Explanation

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Report(Findings):
    """The results of one check or run, and the rows behind them."""

    def raise_if_blocked(self) -> "Report":
        __tracebackhide__ = True
        if self.blocked:
            raise Blocked(why_blocked(self), self)
        return self

    def bad_rows(self, rule: RuleRef | None = None, *, limit: int | None = None) -> Any:
        """The rows that break any row rule, or one rule's problem rows, with a `broken_rules` column."""
        if limit is not None and limit < 0:
            raise DefinitionError("limit is the most rows to return, so it cannot be negative.")
        chosen = None if rule is None else self.result(rule).rule
        if chosen and not chosen.has_problem_rows:
            raise DefinitionError(f"{chosen.label!r} measures the table as a whole, so it has no bad rows.")
        with self.live() as scoped:
            return row_finder.bad_rows(scoped, [chosen] if chosen else self._broken(scoped), limit)

    def split(self, *, broken_rules: bool = False) -> tuple[Any, Any]:
        """The good rows and the bad. A duplicate's first copy is good.

        With `broken_rules`, the bad rows have a column of that name, which lists the rules that each breaks.
        """
        for result in self._row_results():
            if result.category == "strong:error" and result.rows != 0:
                raise DqError(
                    f"No row is known to be good while {result.rule.label!r} is in error: {result.message}"
                )
        with self.live() as scoped:
            return row_finder.split(scoped, self._broken(scoped), broken_rules)

    def explain(
        self, rule: RuleRef, *, against: Any = None, by: str | Iterable[str] | None = None
    ) -> "Explanation":
        """The segments that account for a metric's change, or hold most of a row rule's violations.

        `against` is a baseline such as '7d', a scope, or another table. `by` names the columns to try.
        """
        from dqkit.checks.explain import explain

        return explain(self, self.result(rule), against=against, by=by)

    def to_polars(self) -> pl.DataFrame:
        """One row per rule, in order."""
        records = [self._record(result) for result in self.results]
        types = {"value": pl.Float64, "rows": pl.Int64, "share": pl.Float64, "expect": pl.String}
        frame = pl.DataFrame([record | {"value": None} for record in records], schema_overrides=types)
        return frame.with_columns(numbers("value", [result.value for result in self.results]))

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_polars().to_pandas()

    def to_dict(self) -> dict[str, Any]:
        results = [
            self._record(result)
            | {
                "code": repr(result.rule),
                **({"cause": result.cause} if result.cause else {}),
                "groups": None if result.groups is None else result.groups.to_dicts(),
            }
            for result in self.results
        ]
        about = {"table": self.table, "partition": self.partition, "at": self.at.isoformat()}
        run: dict[str, Any] = {"monitor": self.monitor, "run_id": self.run_id} if self.monitor else {}
        run |= {"remarks": list(self.remarks)} if self.remarks else {}
        return {
            "version": FORMAT_VERSION,
            **about,
            **run,
            "ok": self.ok,
            "blocked": self.blocked,
            "results": results,
            **({"notes": list(self.notes)} if self.notes else {}),
        }

    def to_json(self) -> str:
        return as_json(self.to_dict())

    def to_html(self, path: PathLike | None = None, *, peek: Peek = True) -> str | None:
        """One page that works offline, written to `path` or else returned.

        It shows a few bad rows, with the table's key and the columns that their rule reads. `peek` names
        more columns, or is "all" for whole rows, or False for no rows.
        """
        return as_page(path, f"Data quality: {self.monitor or self.table}", as_html(self, peek))

    def _repr_html_(self) -> str:
        return as_html(self, peek=True, most_passing=40)

    def __repr__(self) -> str:
        return as_text(self)

    def _broken(self, scoped: ScopedTable) -> list[Rule]:
        """The row rules that some row breaks. In a file that has changed, that may be any of them."""
        results = self._row_results()
        return [each.rule for each in results if each.value or (scoped.has_changed and each.value == 0)]

    def _row_results(self) -> list[Result]:
        return [result for result in self.results if result.rule.unit is Unit.VIOLATIONS]

    def _record(self, result: Result) -> dict[str, Any]:
        rule = result.rule
        return {
            "rule": rule.label,
            "kind": rule.kind,
            "status": result.status.value,
            "value": result.value,
            "expect": rule.threshold.describe() if rule.threshold else None,
            "rows": result.rows,
            "share": result.share,
            "skipped": result.skipped,
            "severity": rule.severity,
            "blocks": self.policy.blocks(result),
            "dimension": rule.quality_dimension,
            "message": result.message,
        }
