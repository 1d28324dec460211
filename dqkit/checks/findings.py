"""What a check found, and what its policy makes of that. `Report` adds the ways to look at it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from dqkit.checks.lookup import RuleChoice, find_rule
from dqkit.checks.policy import DEFAULT_POLICY, Policy
from dqkit.checks.result import Result
from dqkit.core.errors import DqError
from dqkit.core.status import Status, worst
from dqkit.engine.scoped_table import ScopedTable
from dqkit.rules.other_tables import without_live_tables

RuleRef = RuleChoice | Result


@dataclass(frozen=True, eq=False)
class Findings:
    """`partition` is the resolved scope. `scoped` is the live source, which a stored report lacks."""

    results: Sequence[Result]
    table: str
    at: datetime
    partition: str | None = None
    policy: Policy = DEFAULT_POLICY
    seconds: float = 0.0
    scoped: ScopedTable | None = field(default=None, kw_only=True)
    monitor: str | None = field(default=None, kw_only=True)
    run_id: str | None = field(default=None, kw_only=True)
    period: datetime | None = field(default=None, kw_only=True)
    notes: Sequence[str] = field(default=(), kw_only=True)
    """What was left out in reading the table, such as a last row of totals."""
    remarks: tuple[str, ...] = field(default=(), kw_only=True)
    """News that is no rule's, such as rows that came late to an earlier period."""

    def __post_init__(self) -> None:
        if self.scoped and not self.notes:
            object.__setattr__(self, "notes", tuple(self.scoped.source.notes))

    @property
    def unjudged(self) -> bool:
        """Every rule is disabled or has no threshold, so no data could have failed."""
        return bool(self.results) and self.status in (Status.SKIPPED, Status.MEASURED)

    @property
    def ok(self) -> bool:
        """Something was judged, and no rule is critical or in error."""
        failed = any(result.status in (Status.CRITICAL, Status.ERROR) for result in self.results)
        return not (failed or self.unjudged)

    @property
    def blocked(self) -> bool:
        """Data that nothing judged is not known to be good, just as with a strong rule in error."""
        if self.unjudged:
            return "strong:error" in self.policy.block_on
        return any(map(self.policy.blocks, self.results))

    @property
    def status(self) -> Status:
        return worst(result.status for result in self.results)

    @property
    def failures(self) -> list[Result]:
        """The warnings, errors and critical results, the worst first."""
        return [result for result in self.ranked() if result.status.failed]

    @property
    def counts(self) -> dict[Status, int]:
        return dict(Counter(result.status for result in sorted(self.results, key=lambda r: -r.status.rank)))

    def ranked(self) -> list[Result]:
        """The results with what blocks first, then by status, then in the rules' order."""
        return sorted(self.results, key=lambda result: (not self.policy.blocks(result), -result.status.rank))

    def result(self, rule: RuleRef) -> Result:
        """By rule, name, label or position."""
        if isinstance(rule, Result):
            return rule
        return self.results[find_rule([each.rule for each in self.results], rule)]

    __getitem__ = result

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __bool__(self) -> bool:
        """So that `assert report` cannot pass on bad data."""
        return not self.blocked

    def __getstate__(self) -> dict[str, Any]:
        """The rules' frames and connections stay behind with the table's own."""
        results = [replace(each, rule=without_live_tables(each.rule)) for each in self.results]
        return self.__dict__ | {"results": results}

    def live(self) -> ScopedTable:
        if self.scoped is None:
            hint = f" For the rows that it kept, use ws.problem_rows({self.run_id!r})." if self.run_id else ""
            raise DqError(f"This report has no open table to read rows from.{hint}")
        self.scoped.catch_up()
        return self.scoped
