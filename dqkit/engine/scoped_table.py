"""One table, in one scope, at one time: where rules are measured and their rows are found."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

import polars as pl

from dqkit.core.errors import DqError, MeasureError, SourceError
from dqkit.core.numbers import Number
from dqkit.core.partitions import earliest_named, resolve, with_clock
from dqkit.core.schema import Column, Schema, Type
from dqkit.core.tables import Table, table_name
from dqkit.engine import derived, functions, scans
from dqkit.engine.diff import Diff
from dqkit.engine.diff.frames import FrameDiff
from dqkit.engine.frames import PolarsRunner
from dqkit.engine.reach import require_reach
from dqkit.engine.runner import Runner, Setting
from dqkit.expr import nodes as n
from dqkit.expr import scopes
from dqkit.expr.build import all_of, walk
from dqkit.expr.elements import lifted, rows_with
from dqkit.expr.matching import MatchCounts, Matching
from dqkit.rules.base import Rule
from dqkit.rules.plan import Called, GroupKey, Measurements, Plan
from dqkit.sources.base import PolarsSource, Source
from dqkit.sources.open import open_source

if TYPE_CHECKING:
    from dqkit.engine.sql.queries import Queries

Opener = Callable[[Table, Source], Source]
_SEARCHED_FOR_TWINS = 2_000
_TRIES = 3


def mentions_of(rules: Sequence[Rule], scope: str | None) -> list[object]:
    """The hint that a source takes of the columns that are about to be used."""
    return [scope, *(value for rule in rules for value in vars(rule).values())]


class ScopedTable:
    """`at` is aware and in the zone that naive times are read in. `within` narrows the scope further.

    `opener` opens the other tables that rules point at. Closing a scoped table lets go of its connections;
    it can still be used, and then opens them again.
    """

    has_changed = False
    """Whether it reads a later version of some file than it began with."""

    def __init__(
        self,
        source: Source,
        at: datetime,
        scope: str | None = None,
        *,
        within: n.Predicate | None = None,
        opener: Opener = open_source,
        fast_paths: bool = True,
    ) -> None:
        assert isinstance(at.tzinfo, ZoneInfo)
        self.source, self.at, self.zone, self.scope = source, at, at.tzinfo, scope
        self.partition = None if scope is None or scopes.is_whole_table(scope) else resolve(scope, at)
        """The scope with its partition expressions resolved."""
        scopes.check_scope(self.partition)
        self._within, self._opener, self._fast_paths = within, opener, fast_paths
        self._called: dict[tuple[int, str], Called] = {}
        self._others: dict[Table, Source] = {}

    @property
    def schema(self) -> Schema:
        return self.source.schema

    @cached_property
    def runner(self) -> Runner:
        meant = earliest_named(self.scope or "", self.at)
        text = self.partition and with_clock(self.partition, self.at)
        parts = scopes.bind_scope(text, self.schema, self.zone, meant), self._within
        scope = all_of(*(lifted(each) for each in parts if each))
        whole = self.moved(self.at, None)  # Not self: a cycle would keep the table in memory after the check.
        setting = Setting(scope, self.zone, lambda table: whole.other(table).runner)
        if isinstance(self.source, PolarsSource):
            return PolarsRunner(self.source, setting, self._fast_paths)
        from dqkit.engine.sql.runner import SqlRunner

        return SqlRunner(self.source, setting)  # type: ignore[arg-type]

    def moved(self, at: datetime, scope: str | None, within: n.Predicate | None = None) -> "ScopedTable":
        """The same table at another time or in another scope."""
        return self._of(self.source, at, scope, within)

    def narrowed(self, rows: n.Predicate | None) -> "ScopedTable":
        return self.moved(self.at, self.scope, all_of(self._within, rows))

    def other(self, table: Table, scope: str | None = None) -> "ScopedTable":
        if table not in self._others:
            try:
                self._others[table] = self._opener(table, self.source)
            except DqError as error:
                raise MeasureError(f"{table_name(table)} cannot be opened. {error.without_data}") from None
        return self._of(self._others[table], self.at, scope)

    def admit(self, rule: Rule) -> None:
        """Refuse a rule from a file that points at a table beyond this one's and the user's sources."""
        require_reach(rule, file=self.source.path, connection=self.source.connection)

    def read(self, rules: Sequence[Rule]) -> list[Measurements]:
        """Each rule's values. What goes wrong with a rule becomes its value, and is never raised."""
        planned = self._answered(rules, ())
        found = [
            each if isinstance(each, Measurements) else scans.measurements_of(each, self.emptiness)
            for each in planned
        ]
        for rule, measured in zip(rules, found, strict=True):
            if rule.kind in ("not_null", "not_blank"):
                measured.doubt = self.source.doubt_about_nulls
        return found

    def catch_up(self) -> None:
        """From now on, read the files as they are now."""
        sources = [self.source, *self._others.values()]
        self.source, *others = present = [source.present() for source in sources]
        if any(now is not before for now, before in zip(present, sources, strict=True)):
            self._others, self.has_changed = dict(zip(self._others, others, strict=True)), True
            self.__dict__.pop("runner", None)

    def read_split(self, rules: Sequence[Rule], split: tuple[n.Value, ...]) -> "SplitMeasurements":
        """The measurements for every value of `split` from one scan. Each rule must pass `can_split`."""
        return SplitMeasurements(self._answered(rules, split), len(split))

    def can_split(self, rule: Rule) -> bool:
        """Whether `read_split` gives this rule what `read` would give it on each part."""
        if not rule.splittable or rule.reads_clock:
            return False
        planned = self._planned(rule, ())
        asked = planned.measures if isinstance(planned, scans.Request) else ()
        return not any(map(derived.is_windowed, walk(*asked)))

    def problems(self, rule: Rule) -> n.Predicate | n.Query:
        """What picks a rule's problem rows."""
        self.admit(rule)
        picked = rule.problems(self)
        return picked if isinstance(picked, n.Query) else rows_with(self.written_where(rule), picked)

    def problem_rows(self, rule: Rule, limit: int | None = None) -> Iterator[pl.DataFrame]:
        picked = self.problems(rule)
        if isinstance(picked, n.Query):
            return self.queries.rows(picked, limit)
        return map(self.named, self.runner.select(self.schema.columns, picked, limit))

    def some_problem_rows(self, rule: Rule, limit: int) -> pl.DataFrame:
        """A few to look at. Duplicates stand beside their twins, where those come early enough."""
        picked = self.problems(rule)
        if not isinstance(picked, n.Repeated):
            return pl.concat(self.problem_rows(rule, limit))
        wanted = [*self.schema.columns, *picked.key, *picked.by]
        rows = pl.concat(self.runner.select(wanted, picked, max(limit, _SEARCHED_FOR_TWINS)))
        key, place = rows.columns[len(self.schema) :], pl.int_range(pl.len())
        order = rows.with_columns(place=place).select(
            alone=pl.len().over(key) == 1, first=pl.min("place").over(key)
        )
        return self.named(rows.sort(order.get_columns(), maintain_order=True).head(limit))

    def named(self, batch: pl.DataFrame) -> pl.DataFrame:
        """A batch that starts with the table's columns, as those alone under their own names."""
        names: dict[str, str] = {}
        for selected, name in zip(batch.columns, self.schema.names, strict=False):
            names[unused_name(name, names)] = selected
        return pl.DataFrame({name: batch.get_column(selected) for name, selected in names.items()})

    def where(self, rule: Rule) -> n.Predicate | None:
        """The rows that the rule is about."""
        return lifted(where) if (where := self.written_where(rule)) else None

    def written_where(self, rule: Rule) -> n.Condition | None:
        """As it was written, so that it may pick a list's elements."""
        return self.condition(rule.where) if rule.where else None

    def condition(self, text: str) -> n.Condition:
        return derived.condition(with_clock(resolve(text, self.at), self.at), self.source)

    def formula(self, text: str, name: str) -> Column:
        return derived.formula(name, self.condition(text), self.runner)

    def call(self, function: Callable[[Any], Any], rule: Rule) -> Called:
        """The answers are kept, so that the bad rows are those that were counted."""
        if (asked := (id(function), rule.metric_key)) not in self._called:
            derived.require_frame(self.source, "r.custom", "Use r.satisfies or r.sql, which run there.")
            where, groups = self.where(rule), rule.groups(self)
            if not (called := functions.call(function, self.source, self.runner, where, groups, self.named)):
                raise self.emptiness
            self._called[asked] = called
        return self._called[asked]

    def example(self, value: n.Value, where: n.Predicate | None) -> Any:
        found = pl.concat(self.runner.select([value], where, limit=1))
        return found.item() if found.height else None

    def measure(
        self, measures: Sequence[n.Measure], by: tuple[n.Value, ...] = ()
    ) -> tuple[list[list[Any]], dict[n.Measure, list[Any]]]:
        """The groups' keys and each measure's values, outside the shared scan. ROWS must be among them."""
        found = self.runner.measure(measures, by)
        return found.keys, found.values

    def diff_from(self, old: "ScopedTable", matching: Matching) -> Diff:
        if not any(isinstance(each.source, PolarsSource) for each in (old, self)):
            from dqkit.engine.diff.sql import SqlDiff, can_compare

            runners: Any = old.runner, self.runner
            if can_compare(runners[0], runners[1], matching):
                return SqlDiff(runners[0], runners[1], matching)
        return FrameDiff(old.runner, self.runner, matching, self.zone)

    def differences_from(self, old: Any, matching: Matching) -> MatchCounts:
        return self.diff_from(old, matching).tally()

    def size_in_bytes(self) -> int:
        pairs = scopes.partition_pairs(self.partition) if self.partition else []
        if pairs is None or self._within:
            raise MeasureError("table_size needs the whole table or a key=value scope, not a condition.")
        return self.runner.size_in_bytes([(self.schema.find(name), value) for name, value in pairs])

    def query_number(self, query: n.Query) -> Number:
        return self.queries.number(query)

    def query_count(self, query: n.Query) -> int:
        return self.queries.count(query)

    @property
    def queries(self) -> "Queries":
        from dqkit.engine.sql.queries import Queries

        return Queries(self.source, self.zone)

    @cached_property
    def emptiness(self) -> MeasureError:
        return no_rows(self.partition)

    def close(self) -> None:
        for source in (*self._others.values(), self.source):
            source.close()

    @property
    def detached(self) -> bool:
        return isinstance(self.source, _LeftBehind)

    def __reduce__(self) -> tuple[Any, ...]:
        """What was found goes through pickle. The rows and connections stay where they are."""
        return ScopedTable, (_LeftBehind(self.source.label, self.schema.names), self.at, self.scope)

    def __enter__(self) -> Self:
        if self.detached:
            raise SourceError(
                f"This copy came through pickle, and the rows of {self.source.label} did not. "
                "Take them in the process that read the table, or read it again here."
            )
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
        for source in (*self._others.values(), self.source) if error[0] is None else ():
            source.tell_of_damage()

    def _of(
        self, source: Source, at: datetime, scope: str | None, within: n.Predicate | None = None
    ) -> "ScopedTable":
        scoped = ScopedTable(
            source, at, scope, within=within, opener=self._opener, fast_paths=self._fast_paths
        )
        scoped._others = self._others
        return scoped

    def _answered(
        self, rules: Sequence[Rule], split: tuple[n.Value, ...]
    ) -> list[scans.Request | Measurements]:
        """Answers that may mix two versions of a file are all thrown away."""
        for tries_left in reversed(range(_TRIES)):
            self.source.expect(mentions_of(rules, self.partition))
            planned = self._attempted(rules, split)
            if not (tries_left and any(each.spoiled for each in (self.source, *self._others.values()))):
                break
            with suppress(DqError):
                self.catch_up()
        return planned

    def _attempted(
        self, rules: Sequence[Rule], split: tuple[n.Value, ...]
    ) -> list[scans.Request | Measurements]:
        planned = [self._planned(rule, split) for rule in rules]
        requests = [each for each in planned if isinstance(each, scans.Request)]
        try:
            if requests:
                scans.answer(self.runner, requests)
        except DqError as error:
            for request in requests:
                request.answer = (
                    error if isinstance(error, SourceError) else error.prefixed("The scope is wrong. ")
                )
        return planned

    def _planned(self, rule: Rule, split: tuple[n.Value, ...]) -> scans.Request | Measurements:
        started = perf_counter()
        try:
            self.admit(rule)
            plan = rule.plan(self)
            if isinstance(plan, Plan):
                return scans.Request.of(
                    rule, plan, self.written_where(rule), (*split, *rule.groups(self)), self.schema.is_flat
                )
        except DqError as error:
            plan = Measurements([error])
        except OverflowError as error:
            plan = Measurements([MeasureError(f"A number or time in the rule is out of range: {error}.")])
        plan.seconds = perf_counter() - started
        return plan


class _LeftBehind(Source):
    def __init__(self, label: str, names: Sequence[str]) -> None:
        self.label = label
        self.schema = Schema(Column(name, position, Type.OTHER) for position, name in enumerate(names))

    def __reduce__(self) -> tuple[Any, ...]:
        return _LeftBehind, (self.label, self.schema.names)


class SplitMeasurements:
    def __init__(self, planned: Sequence[scans.Request | Measurements], width: int) -> None:
        self._parts = [
            each if isinstance(each, Measurements) else scans.Slices(each, width) for each in planned
        ]
        self.keys = {key for part in self._parts if isinstance(part, scans.Slices) for key in part.positions}
        """The values of the split that have rows."""

    def at(self, key: GroupKey, partition: str | None) -> list[Measurements]:
        """What `read` gives on the rows with this key, even if there are none. Errors name `partition`."""
        emptiness = no_rows(partition)
        return [part if isinstance(part, Measurements) else part.at(key, emptiness) for part in self._parts]


def no_rows(partition: str | None) -> MeasureError:
    return MeasureError(f"There are no rows in {partition}." if partition else "The table has no rows.")


def unused_name(name: str, taken: Any) -> str:
    while name in taken:
        name += "_"
    return name
