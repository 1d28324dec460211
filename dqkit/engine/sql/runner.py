"""The runner for every SQL source."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.schema import SPANS, Column, Part
from dqkit.engine.runner import Measured, Runner, Setting, check_group_count
from dqkit.engine.sql import listed_keys
from dqkit.engine.sql.known_matches import find_known_matches
from dqkit.engine.sql.queries import limited, written
from dqkit.engine.sql.scan import Scan
from dqkit.engine.sql.statements import Statement, Statements
from dqkit.expr import nodes as n
from dqkit.expr.build import column_under, is_zoned, parts_of, type_of, walk
from dqkit.expr.conditions import with_names
from dqkit.expr.elements import grain_of
from dqkit.sources.sql import SqlSource
from dqkit.sources.sql.values import Row, as_python

LARGE_SCOPE = 300_000
"""The rows from which the fast paths pay for their extra statements."""


class SqlRunner(Runner):
    def __init__(self, source: SqlSource, setting: Setting) -> None:
        self.source, self.is_flat = source, source.schema.is_flat
        self._setting = setting
        self._database = source.database
        self.dialect = self._database.dialect(self._database.text, setting.zone)
        self._listed: dict[n.Unmatched | n.Repeated, n.Predicate] = {}
        self._statements: dict[n.Measure, str] = {}

    def measure_on(
        self, elements: Part | None, measures: Sequence[n.Measure], by: tuple[n.Value, ...]
    ) -> Measured:
        writer = Statements(self.dialect, self._scan, by)
        groups: dict[tuple[Any, ...], int] | None = None
        values: dict[n.Measure, list[Any]] = {}
        with self.connected():
            for statement, rows in self._answers(elements, measures, by):
                check_group_count(len(rows))
                cells = list(zip(*rows, strict=True)) or [()] * (len(by) + len(statement.measures))
                keys = [as_python(cells[i], type_of(each), is_zoned(each)) for i, each in enumerate(by)]
                found = list(zip(*keys, strict=True)) if by else [()] * len(rows)
                if groups is None:
                    groups = {key: place for place, key in enumerate(found)}
                for measure, taken in zip(statement.measures, cells[len(by) :], strict=True):
                    by_group = dict(zip(found, taken, strict=True))
                    values[measure] = writer.read(measure, [by_group.get(key) for key in groups])
        return Measured([[key[i] for key in groups or ()] for i in range(len(by))], values)

    def select(
        self, values: Sequence[n.Value], where: n.Predicate | None = None, limit: int | None = None
    ) -> Iterator[pl.DataFrame]:
        with self.connected():
            sql = self._selection(values, where) + limited(limit)
            yield from self._database.frames(sql, [_described(value) for value in values])

    def distinct(self, value: n.Value) -> pl.Series:
        parts = parts_of(value)
        with self.connected():
            found = pl.concat(self._database.frames(self._keys(value), list(map(_described, parts))))
        keys = [
            each.cast(pl.Float32) if self._is_single(part) else each
            for part, each in zip(parts, found, strict=True)
        ]
        return pl.DataFrame(keys).to_struct() if isinstance(value, n.Key) else keys[0]

    def column_for(self, formula: n.Condition) -> Column:
        from dqkit.engine.sql.conditions.reference import Reference

        return Reference(formula, self._setting.zone, self.dialect.runs_conditions).type_of_text(formula.sql)

    def size_in_bytes(self, partition: Sequence[tuple[Column, str]]) -> int:
        return self.source.size_in_bytes(partition)

    def describe(self, asked: Sequence[n.Measure | n.Query | n.Predicate]) -> str:
        # Every shared scan counts the rows, so that is told only when it is all that was asked.
        asked = [each for each in asked if each != n.ROWS] or asked
        return ";\n".join(dict.fromkeys(filter(None, map(self._statement, asked))))

    def _answers(
        self, elements: Part | None, measures: Sequence[n.Measure], by: tuple[n.Value, ...]
    ) -> Iterator[tuple[Statement, Sequence[Row]]]:
        scan = partial(self._scan, elements, (*measures, *by))
        statements = list(Statements(self.dialect, scan, by).taking(measures))
        # The log gets the plain statements, as the faster ones quote the data.
        self._statements |= {measure: each.sql for each in statements for measure in each.measures}
        if self._database.streamed_rows(f"SELECT 1 FROM {self._scan().source()}") >= LARGE_SCOPE:
            plain = [each for each in measures if not any(isinstance(node, n.Some) for node in walk(each))]
            scan = partial(scan, find_known_matches(self._database, scan, plain))
            statements = list(Statements(self.dialect, scan, by).taking(measures))
            return zip(
                statements, self._database.rows_together([each.sql for each in statements]), strict=True
            )
        return ((each, self._database.rows(each.sql)) for each in statements)

    def _statement(self, asked: n.Measure | n.Query | n.Predicate) -> str | None:
        try:
            if isinstance(asked, n.Query):
                return "\n".join(
                    filter(None, [asked.flags, written(asked, self._database, self.source.relation)])
                )
            if isinstance(asked, n.Measure):
                return self._statements.get(asked)
            return self._selection(self.source.schema.columns, asked)
        except MeasureError:
            return None

    @contextmanager
    def connected(self) -> Iterator[None]:
        self._database.keep_time(self._setting.zone.key)
        try:
            yield
        except MeasureError as error:
            columns = self.source.schema.columns
            quoted = error.quoted and with_names(error.quoted, columns)
            raise MeasureError(with_names(error.without_data, columns), quoted=quoted) from None

    def _scan(
        self,
        elements: Part | None = None,
        wanted: Sequence[n.Value | n.Measure] = (),
        known_matches: dict[n.Matches, list[str]] | None = None,
    ) -> Scan:
        scan = Scan(self.source, self.dialect, self._setting.scope, self._lookup)
        scan.known_matches = known_matches or {}
        return scan.on(elements, *wanted)

    def _selection(self, values: Sequence[n.Value], where: n.Predicate | None) -> str:
        wanted = [*values, *filter(None, [where])]
        scan = self._scan(grain_of(*wanted), wanted)
        shown = ", ".join(f"{scan.shown(value)} AS v{position}" for position, value in enumerate(values))
        test = "" if where is None else f" WHERE {scan.value(where)}"
        return f"SELECT {shown} FROM {scan.source()}{test}"

    def cleaned(self, values: Sequence[n.Value]) -> str:
        """A query for the scope's rows, as columns v0, v1… that compare exactly."""
        scan = self._scan()
        listed = ", ".join(f"{scan.value(value)} AS v{position}" for position, value in enumerate(values))
        return f"SELECT {listed} FROM {scan.source()}"

    def _keys(self, value: n.Value) -> str:
        scan = self._scan(grain_of(value), [value])
        keys = ", ".join(f"{scan.value(part)} AS k{at}" for at, part in enumerate(parts_of(value)))
        present = f"{scan.value(value)} IS NOT NULL"
        return f"SELECT DISTINCT {keys} FROM {scan.source()} WHERE {present}"

    def _is_single(self, value: n.Value) -> bool:
        return self.dialect.is_single(column_under(value))

    def _lookup(self, node: n.Unmatched | n.Repeated, may_join: bool) -> str | n.Predicate:
        if node in self._listed:
            return self._listed[node]
        if isinstance(node, n.Repeated):
            return self._listed.setdefault(node, self._repeats(node))
        other = self._setting.runner_for(node.table)
        if (
            may_join
            and isinstance(other, SqlRunner)
            and self._database.can_join(other.source.database)
            and [*map(self._is_single, parts_of(node.value))]
            == [*map(other._is_single, parts_of(node.other))]
        ):
            other.source.database.open()  # a frame's view lasts only while it is open
            return other._keys(node.other)
        listed = listed_keys.unmatched(node.value, self.distinct(node.value), other.distinct(node.other))
        return self._listed.setdefault(node, listed)

    def _repeats(self, node: n.Repeated) -> n.Predicate:
        parts = [
            n.AsNumber(each) if isinstance(each, Column) and each.type in SPANS else each
            for each in (*node.key, *node.by)
        ]
        found = pl.concat(self.select(parts, replace(node, spare_first=True))).fill_nan(None).unique()
        return listed_keys.one_of(parts, found.rows())


def _described(value: n.Value) -> Column:
    return column_under(value) or Column("", 0, type_of(value))
