"""The scope's rows as a lazy frame, with what polars cannot stream worked out beforehand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from dqkit.core.schema import Column
from dqkit.engine.frames.expressions import ROW_INDEX, Expressions
from dqkit.engine.frames.fingerprints import suspects
from dqkit.engine.runner import Setting
from dqkit.expr import nodes as n
from dqkit.expr.build import children, columns_in
from dqkit.sources.base import PolarsSource, for_duckdb, key

_BATCH_ROWS = 250_000
Marked = n.Condition | n.Repeated | n.Derived
MARKS = pl.col("^m[0-9]+$")


class FrameScan:
    """A condition or a search for repeats takes a pass of its own, and leaves one bit per row."""

    def __init__(self, source: PolarsSource, setting: Setting, fast_paths: bool) -> None:
        self.source = source
        self.setting = setting
        self.fast_paths = fast_paths and source.rereads_cheaply
        self.translate = Expressions(setting, self._name_of)
        self._names: dict[Marked, str] = {}
        self._marks: dict[Marked, pl.Series] = {}
        self._whole = FrameScan(source, replace(setting, scope=None), fast_paths) if setting.scope else None

    def rows(self, *wanted: n.Value | n.Measure) -> pl.LazyFrame:
        """A frame on which the wanted nodes' expressions can be evaluated."""
        read = leaves(wanted)
        marked = [leaf for leaf in read if isinstance(leaf, Marked)]
        plain = [leaf for leaf in read if not isinstance(leaf, Marked)]
        if self._whole and (scope := self.setting.scope):
            frame = self._whole.rows(scope, *plain).filter(self._whole.translate.value(scope))
        else:
            frame = self.source.scan([leaf for leaf in plain if isinstance(leaf, Column)])
            frame = frame.with_row_index(ROW_INDEX) if n.RowIndex() in plain else frame
        self._work_out([node for node in marked if node not in self._marks])
        return (
            frame.with_columns(self._marks[node].alias(self._name_of(node)) for node in marked)
            if marked
            else frame
        )

    def batches(self, frame: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        """At least one, so that an empty result still has its columns."""
        if self.source.in_memory:
            yield frame.collect()
            return
        batches = iter(frame.collect_batches(chunk_size=_BATCH_ROWS))
        first = next(batches, None)
        yield pl.DataFrame(schema=frame.collect_schema()) if first is None else first
        yield from batches

    def _name_of(self, node: Marked) -> str:
        if isinstance(node, n.Derived):
            return key(node)
        return self._names.setdefault(node, f"m{len(self._names)}")

    def _work_out(self, marked: Sequence[Marked]) -> None:
        if conditions := [node for node in marked if isinstance(node, n.Condition)]:
            from dqkit.engine.frames.conditions import require_booleans

            answers = require_booleans(conditions, self.evaluate(conditions))
            self._marks.update(zip(conditions, answers, strict=True))
        for node in marked:
            if isinstance(node, n.Repeated):
                self._marks[node] = self._repeated(node)
            elif isinstance(node, n.Derived) and node not in self._marks:
                self._marks[node] = self._derived(node)

    def evaluate(self, conditions: Sequence[n.Condition], limit: int | None = None) -> list[pl.Series]:
        from dqkit.engine.frames.conditions import evaluate

        frame = self._inputs(conditions)
        types = frame.collect_schema()
        scales = {key(column): column.scale for column in columns_in(*conditions)}
        frame = frame.select(for_duckdb(pl.col(name), types[name], scales.get(name, 0)) for name in types)
        frame = frame if limit is None else frame.head(limit)
        return evaluate(conditions, self._whole_or_batches(frame, conditions), self.setting.zone)

    def _derived(self, node: n.Derived) -> pl.Series:
        if node.compute is None:
            return self.evaluate([node.reads])[0]
        return pl.concat(map(node.compute, self._whole_or_batches(self._inputs([node.reads]), [node.reads])))  # type: ignore[no-any-return]

    def _inputs(self, conditions: Sequence[n.Condition]) -> pl.LazyFrame:
        read = dict.fromkeys(column for each in conditions for column in each.columns)
        columns = [*read] or self.source.schema.columns[:1]
        return self.rows(*columns).select(map(key, columns))

    def _whole_or_batches(
        self, frame: pl.LazyFrame, conditions: Sequence[n.Condition]
    ) -> Iterable[pl.DataFrame]:
        return [frame.collect()] if any(each.windowed for each in conditions) else self.batches(frame)

    def _repeated(self, node: n.Repeated) -> pl.Series:
        rows, repeats = self.rows(*children(node)), self.translate.repeated(node)
        few = suspects(rows, self.translate, children(node)) if self.fast_paths else None
        if few is None:
            return rows.select(repeats).collect().to_series()
        return few.clone().scatter(few.arg_true(), rows.filter(few).select(repeats).collect().to_series())


def keys_read(roots: Sequence[n.Value | n.Measure]) -> list[str]:
    """The columns that `FrameScan.rows` is sure to hold. A mark stands in for the columns behind it."""
    return [key(leaf) for leaf in leaves(roots) if isinstance(leaf, Column)]


def leaves(roots: Sequence[n.Value | n.Measure]) -> list[Column | n.RowIndex | Marked]:
    found: dict[Column | n.RowIndex | Marked, None] = {}
    pending = list(roots)
    while pending:
        node = pending.pop()
        if isinstance(node, Column | n.RowIndex | Marked):
            found[node] = None
        else:
            pending.extend(children(node))
    return list(found)
