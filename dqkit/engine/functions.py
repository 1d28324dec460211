"""Calling a user's function on the scope's rows, in the kind of frame that the user gave."""

import sys
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from dqkit.core.errors import DqError, MeasureError
from dqkit.core.schema import Column
from dqkit.engine.derived import computed, raised
from dqkit.engine.ends_of_time import to_python
from dqkit.engine.runner import Runner, check_group_count
from dqkit.expr import nodes as n
from dqkit.expr.elements import grain_of
from dqkit.rules.plan import Answer, Called, GroupKey
from dqkit.sources.base import PolarsSource, Source, key
from dqkit.sources.frames import ArrowTable, LazyPolarsFrame
from dqkit.sources.open import open_source


def call(
    function: Callable[[Any], Any],
    source: Source,
    runner: Runner,
    where: n.Predicate | None,
    groups: Sequence[Column],
    named: Callable[[pl.DataFrame], pl.DataFrame],
) -> Called | None:
    """Once for each group, on the rows that `where` picks. None if the scope has no rows."""
    by_position = source.prefers_pandas or isinstance(source, ArrowTable)
    columns = [n.RowIndex()] if by_position else source.schema.columns
    if elements := grain_of(*groups):
        raise MeasureError(f"r.custom is given whole rows, so it cannot take them by {elements.name}.")
    rows = pl.concat(runner.select([*columns, *groups, *filter(None, [where])]))
    if not (height := rows.height):
        return None
    keys = rows.columns[len(columns) : len(columns) + len(groups)]
    rows = rows.with_columns(place=pl.int_range(height))
    rows = rows.filter(rows.columns[-2]) if where else rows

    answers, marks = [], []
    for group, part in _groups(rows, keys):
        frame = _taken(source, part.to_series()) if by_position else named(part)
        value = _answer(function, frame.lazy() if isinstance(source, LazyPolarsFrame) else frame, part)
        answers.append(Answer(group, part.height, value))
        if isinstance(value, pl.Series):
            marks.append(part.select("place", holds=value))

    def holds(_: pl.DataFrame) -> pl.Series:
        unknown = pl.repeat(None, height, dtype=pl.Boolean, eager=True)
        return unknown.scatter(*pl.concat(marks).sort("place")) if marks else unknown

    return Called(answers, computed(n.Condition(f"{id(function)} {where} {groups}", (), True), holds))


def _groups(rows: pl.DataFrame, keys: list[str]) -> Iterator[tuple[GroupKey, pl.DataFrame]]:
    if not keys or rows.is_empty():
        yield (), rows
        return
    rows = rows.with_columns(rows.select(keys).fill_nan(None))
    check_group_count(rows.n_unique(keys))
    for _, part in rows.group_by(keys, maintain_order=True):
        yield tuple(to_python(part[name].head(1))[0] for name in keys), part


def _taken(source: Any, positions: pl.Series) -> Any:
    """A copy, so that the function cannot change the user's data."""
    if source.prefers_pandas:
        return source.frame.take(positions.to_numpy()).copy(deep=False)
    return source.table.take(positions.to_arrow())


def _answer(function: Callable[[Any], Any], frame: Any, part: pl.DataFrame) -> Any:
    index = getattr(frame, "index", None) if type(frame).__module__.startswith("pandas") else None
    try:
        answer = function(frame)
        if isinstance(answer, pl.Expr):
            rows = frame.lazy() if isinstance(frame, pl.DataFrame | pl.LazyFrame) else pl.LazyFrame(frame)
            sums_up = rows.clear().select(answer).collect().height == 1
            answer = rows.select(answer).collect()
            answer = answer.item() if sums_up else answer
        answer = answer.collect() if isinstance(answer, pl.LazyFrame) else answer
    except Exception as error:
        return raised("The function", error)
    try:
        return _understood(_in_order(answer, index), part.height)
    except DqError as error:
        return error


def _in_order(answer: Any, index: Any) -> Any:
    """pandas matches rows by their labels, so an answer may come in another order, as after a sort."""
    pandas = sys.modules.get("pandas")
    if index is None or not pandas or not isinstance(answer, pandas.Series | pandas.DataFrame):
        return answer
    if len(answer) != len(index) or answer.index.equals(index):
        return answer.reset_index(drop=True)
    if not (index.is_unique and answer.index.is_unique and answer.index.isin(index).all()):
        raise MeasureError(
            "The function's answer has another index than the frame, so its rows cannot be matched. "
            "Keep the index, or return an array in the frame's order."
        )
    return answer.reindex(index).reset_index(drop=True)


def _understood(answer: Any, height: int) -> Any:
    """A boolean Series with a value for each row, one number, or one boolean."""
    answer = answer.as_py() if hasattr(answer, "as_py") else answer
    answer = answer.item() if isinstance(answer, np.generic | np.ndarray) and not answer.ndim else answer
    if isinstance(answer, bool | int | float | Decimal):
        if answer != answer:
            raise MeasureError("The function returned NaN, which cannot be judged.")
        return answer
    values = _as_series(answer)
    if values is not None and values.dtype in (pl.Boolean, pl.Null) and len(values) == height:
        return values.cast(pl.Boolean)
    if values is not None and len(values) == 1 and values.dtype.is_numeric():
        return _understood(values.item(), height)
    if values is not None:
        gave = f"{len(values):,} {values.dtype} values for {height:,} rows"
    else:
        gave = "None" if answer is None else f"a {type(answer).__name__}"
    raise MeasureError(f"The function returned {gave}. Return true or false for each row, or one number.")


def _as_series(answer: Any) -> pl.Series | None:
    library = type(answer).__module__.partition(".")[0]
    if isinstance(answer, list | tuple | np.ndarray) or "Array" in type(answer).__name__:
        try:
            return pl.Series(answer.tolist() if getattr(answer, "dtype", None) == "O" else answer)
        except (TypeError, ValueError, OverflowError):
            return None
    if library not in ("pandas", "polars", "pyarrow") or not hasattr(answer, "shape"):
        return None
    source: Source = open_source(answer)
    if not isinstance(source, PolarsSource) or len(source.schema) != 1:
        return None
    (column,) = source.schema
    return source.scan([column]).collect()[key(column)]
