"""Columns that the table does not have: SQL formulas, polars expressions and what a function returned."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.schema import TEMPORAL, Column, Schema, Type, position_for
from dqkit.engine.runner import Runner
from dqkit.expr import conditions
from dqkit.expr import nodes as n
from dqkit.rules.python import expression_named
from dqkit.sources.base import PolarsSource, Source, key

_NARROW = re.compile(r"U?Int(8|16|32)|U?(TINYINT|SMALLINT|INTEGER)")


def condition(text: str, source: Source) -> n.Condition:
    """A rule's condition, in which each polars expression counts as a column."""
    bound = conditions.bind(text, _WithExpressions(source))
    return replace(bound, windowed=bound.windowed or any(map(is_windowed, bound.columns)))


def is_windowed(node: n.Value | n.Measure) -> bool:
    """Whether one row's value depends on others."""
    reads = node.reads if isinstance(node, n.Derived) else node
    return isinstance(reads, n.Condition) and reads.windowed


class _WithExpressions(Schema):
    def __init__(self, source: Source) -> None:
        super().__init__(())
        self._source = source

    def find(self, name: str) -> Column:
        expression = expression_named(name)
        return self._source.schema.find(name) if expression is None else _of(name, expression, self._source)

    def opened(self, column: Column) -> Column:
        return self._source.schema.opened(column)


def _of(name: str, expression: pl.Expr, source: Source) -> Column:
    require_frame(source, "A polars expression", "Write the condition in SQL.")
    selects = expression.meta.has_multiple_outputs()  # A selector may pick any column.
    names = source.schema.names if selects else dict.fromkeys(expression.meta.root_names())
    read = {each: source.schema.find(each) for each in names}
    try:
        windowed = selects or not expression.meta.is_row_separable()
    except pl.exceptions.PolarsError:
        windowed = True
    compute = partial(_evaluated, expression, read, source.prefers_pandas)
    return computed(n.Condition(name, tuple(read.values()), windowed), compute)


def computed(reads: n.Condition, compute: Callable[[pl.DataFrame], pl.Series]) -> n.Derived:
    """A boolean for each row. The text in `reads` only tells it from others."""
    return n.Derived(
        "the expression", position_for(reads.sql), Type.BOOLEAN, "Boolean", reads=reads, compute=compute
    )


def formula(name: str, reads: n.Condition, runner: Runner) -> n.Derived:
    reads = _widened(reads)
    found = runner.column_for(reads)
    if found.type is Type.FLOAT:
        # Division by zero is missing everywhere. Some databases have no infinity, and 1e300 stands in for it.
        reads = replace(reads, sql=f"CASE WHEN abs({reads.sql}) < 1e250::DOUBLE THEN ({reads.sql}) END")
    return n.Derived(**replace(found, name=name, position=position_for(reads.sql)).arguments(), reads=reads)


def _widened(reads: n.Condition) -> n.Condition:
    """DuckDB multiplies small integers as small integers, which overflow. It adds only those to a date."""
    narrow = {key(each) for each in reads.columns if _NARROW.fullmatch(each.native)}
    if not narrow or any(each.type in TEMPORAL for each in reads.columns):
        return reads
    parsed = conditions.parse(reads.sql)
    names = [f"CAST({name} AS BIGINT)" if name in narrow else name for name in parsed.names]
    return replace(reads, sql="".join(map("".join, zip(parsed.pieces, [*names, ""], strict=True))))


def require_frame(source: Source, what: str, instead: str) -> None:
    if not isinstance(source, PolarsSource):
        raise MeasureError(
            f"{what} works on frames and files, and {source.label} is in a database. {instead}"
        )


def raised(what: str, error: Exception) -> MeasureError:
    said = str(error.args[0] if isinstance(error, KeyError) and error.args else error).strip()
    return MeasureError(f"{what} raised {type(error).__name__}", quoted=said.split("\n")[0][:300] or None)


def _evaluated(
    expression: pl.Expr, read: dict[str, Column], nan_is_null: bool, rows: pl.DataFrame
) -> pl.Series:
    named = pl.DataFrame(
        {name: rows[key(column)] for name, column in read.items()} or None, height=rows.height
    )
    try:
        answer = (named.fill_nan(None) if nan_is_null else named).select(expression)
    except Exception as error:  # It may call the user's Python.
        raise raised("The polars expression", error) from None
    if answer.dtypes != [pl.Boolean]:
        gives = f"{answer.dtypes[0]} values" if answer.width == 1 else f"{answer.width} columns"
        raise MeasureError(
            f"The polars expression gives {gives}, not true or false. Compare it with something, "
            "or join several with pl.all_horizontal."
        )
    if answer.height == rows.height:
        return answer.to_series()
    if answer.height == 1 and named.clear().select(expression).height == 1:  # It sums the rows up.
        return answer.to_series().new_from_index(0, rows.height)
    raise MeasureError(f"The polars expression gives {answer.height:,} values for {rows.height:,} rows.")
