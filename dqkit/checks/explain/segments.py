"""The columns whose values can serve as segments, and how a segment is named and picked."""

from collections.abc import Collection, Sequence
from datetime import datetime, time
from typing import Any

import polars as pl

from dqkit.core.errors import DefinitionError, as_wrong_call
from dqkit.core.schema import Column, Type
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n

MOST_SEGMENTS = 1_000
_MOST_VALUES = {Type.TEXT: 200, Type.INTEGER: 60, Type.BOOLEAN: 2, Type.DATE: MOST_SEGMENTS}
_LOOKED_AT, _MOST_COLUMNS = 10_000, 30


def candidates(scoped: ScopedTable, names: Sequence[str], left_out: Collection[Column]) -> list[Column]:
    """The named columns, or else those with few values among the first rows, the fewest first."""
    if names:
        with as_wrong_call():
            return list(dict.fromkeys(map(scoped.schema.find, names)))
    columns = [each for each in scoped.schema if each.type in _MOST_VALUES and each not in left_out]
    if not columns:
        return []
    first = pl.concat(scoped.runner.select(columns, limit=_LOOKED_AT))
    distinct = {column: values.drop_nulls().n_unique() for column, values in zip(columns, first, strict=True)}
    few = [
        each for each in columns if distinct[each] <= min(_MOST_VALUES[each.type], max(first.height / 3, 3))
    ]
    return sorted(sorted(few, key=distinct.__getitem__)[:_MOST_COLUMNS], key=lambda each: each.position)


def is_usable(column: Column, segments: int, named: bool) -> bool:
    if named and segments > MOST_SEGMENTS:
        raise DefinitionError(
            f"{column.name!r} has {segments:,} values, past the limit of {MOST_SEGMENTS:,} segments. "
            "Choose a column with fewer."
        )
    return named or 1 < segments <= MOST_SEGMENTS


def written(value: Any) -> str | None:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def rows_of(column: Column, value: Any) -> n.Predicate:
    """True or false on every row, so that its opposite is all the other rows."""
    if value is None:
        return n.Missing(column)
    return n.AllOf((n.Not(n.Missing(column)), n.Compare(column, "=", value)))
