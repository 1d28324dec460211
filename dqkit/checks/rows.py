"""The rows behind a report, read again from its source."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.engine.scoped_table import ScopedTable, unused_name
from dqkit.expr import nodes as n
from dqkit.expr.build import any_of
from dqkit.rules.base import Rule

BROKEN_RULES = "broken_rules"


def bad_rows(scoped: ScopedTable, rules: Sequence[Rule], limit: int | None = None) -> Any:
    """Each row that one of the rules picks, once, with the labels of all that pick it."""
    picks = [(rule.label, scoped.problems(rule)) for rule in rules]
    predicates = [(label, pick) for label, pick in picks if not isinstance(pick, n.Query)]
    queries = [(label, pick) for label, pick in picks if isinstance(pick, n.Query)]
    where = any_of(pick for _, pick in predicates) if predicates else None
    found = _Marked(scoped, predicates, where, limit if predicates else 0, by_position=not queries)
    name = unused_name(BROKEN_RULES, scoped.schema.names)
    if not queries:
        return found.take(pl.repeat(True, found.marks.height, eager=True), name)
    rows = found.rows.with_columns(found.labels().alias(name)) if predicates else None
    for label, query in queries:
        rows = _merged(rows, pl.concat(scoped.queries.rows(query, limit)), label, name)
    assert rows is not None
    return as_users_frame(scoped, rows if limit is None else rows.head(limit))


def split(scoped: ScopedTable, rules: Sequence[Rule], labelled: bool = False) -> tuple[Any, Any]:
    """The scope's rows in two. A duplicate's first copy is good."""
    picks = [(rule.label, scoped.problems(rule)) for rule in rules]
    predicates = [
        (label, replace(pick, spare_first=True) if isinstance(pick, n.Repeated) else pick)
        for label, pick in picks
        if not isinstance(pick, n.Query)
    ]
    found = _Marked(scoped, predicates, None, None, by_position=len(predicates) == len(picks))
    for label, query in picks:
        if isinstance(query, n.Query):
            found.add(label, _traced(found.rows, pl.concat(scoped.queries.rows(query)), label))
    none = pl.repeat(False, found.marks.height, eager=True)
    bad = found.marks.select(pl.any_horizontal(pl.all())).to_series() if picks else none
    name = unused_name(BROKEN_RULES, scoped.schema.names) if labelled else None
    return found.take(~bad), found.take(bad, name)


def as_users_frame(scoped: ScopedTable, rows: pl.DataFrame) -> Any:
    return rows.to_pandas() if scoped.source.prefers_pandas else rows


class _Marked:
    """Rows, with a boolean for each rule. A pandas frame's are taken by position, to keep index and types."""

    def __init__(
        self,
        scoped: ScopedTable,
        picks: Sequence[tuple[str, n.Predicate]],
        where: n.Predicate | None,
        limit: int | None,
        by_position: bool,
    ) -> None:
        self._scoped, self._labels = scoped, [label for label, _ in picks]
        self._pandas = (
            getattr(scoped.source, "frame", None) if by_position and scoped.source.prefers_pandas else None
        )
        columns: Sequence[n.Value] = scoped.schema.columns if self._pandas is None else [n.RowIndex()]
        selected = pl.concat(scoped.runner.select([*columns, *(pick for _, pick in picks)], where, limit))
        self.rows = scoped.named(selected) if self._pandas is None else selected[:, :1]
        self.marks = pl.DataFrame(
            selected.get_columns()[len(columns) :] or None, height=selected.height
        ).fill_null(False)

    def add(self, label: str, mark: pl.Series) -> None:
        self.marks = self.marks.with_columns(mark.alias(f"q{len(self._labels)}"))
        self._labels.append(label)

    def labels(self) -> pl.Series:
        """For each row that has a mark, the labels of its marks."""
        marked = [
            pl.DataFrame({"row": mark.arg_true()}).with_columns(label=pl.lit(label))
            for label, mark in zip(self._labels, self.marks, strict=True)
        ]
        if not marked:
            return pl.Series(dtype=pl.List(pl.String))
        pairs = pl.concat(marked).sort("row", maintain_order=True)
        pairs = pairs if len(set(self._labels)) == len(self._labels) else pairs.unique(maintain_order=True)
        return pairs.group_by("row", maintain_order=True).agg("label").get_column("label")

    def take(self, wanted: pl.Series, labels_as: str | None = None) -> Any:
        rows = self.rows.filter(wanted)
        if self._pandas is None:
            rows = rows.with_columns(self.labels().alias(labels_as)) if labels_as else rows
            return as_users_frame(self._scoped, rows)
        taken = self._pandas.iloc[rows.to_series().to_numpy()]
        return taken.assign(**{labels_as: self.labels().to_list()}) if labels_as else taken


def _is_in(rows: pl.DataFrame, others: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    def keys(frame: pl.DataFrame) -> pl.DataFrame:
        alike = (frame.get_column(name).cast(rows.schema[name], strict=False) for name in names)
        return pl.DataFrame({f"k{i}": each for i, each in enumerate(alike)}).fill_nan(None)

    mine, theirs = keys(rows), keys(others).unique().with_columns(found=True)
    joined = mine.join(theirs, on=mine.columns, how="left", nulls_equal=True, maintain_order="left")
    return joined["found"].fill_null(False)


def _traced(rows: pl.DataFrame, returned: pl.DataFrame, label: str) -> pl.Series:
    """Which of the table's rows a query returned."""
    shared = [name for name in returned.columns if name in rows.columns]
    if not shared or (found := _is_in(rows, returned, shared)).sum() > returned.height:
        raise MeasureError(
            f"The rows of {label!r} cannot be traced to the table's. Select * or a unique key."
        )
    return found


def _merged(rows: pl.DataFrame | None, returned: pl.DataFrame, label: str, name: str) -> pl.DataFrame:
    """A query's rows added to the others. Whole rows that are there already gain its label instead."""
    shared, labelled = returned.columns, returned.with_columns(pl.lit([label]).alias(name))
    if rows is None:
        return labelled
    if {*shared, name} != set(rows.columns):
        return pl.concat([rows, labelled], how="diagonal_relaxed")
    gained = pl.when(_is_in(rows, returned, shared)).then(pl.col(name).list.concat(pl.lit([label])))
    rows = rows.with_columns(gained.otherwise(pl.col(name)).alias(name))
    return pl.concat([rows, labelled.filter(~_is_in(returned, rows, shared))], how="diagonal_relaxed")
