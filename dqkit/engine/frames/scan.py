"""The scope's rows as a lazy frame, with what polars cannot stream worked out beforehand."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from dqkit.core.schema import Column, Part, lists_around, outermost
from dqkit.engine.frames.decimals import needs_decimals
from dqkit.engine.frames.expressions import ROW_INDEX, Expressions, as_list, reached
from dqkit.engine.frames.fingerprints import suspects
from dqkit.engine.runner import Setting
from dqkit.expr import nodes as n
from dqkit.expr.build import children, columns_in
from dqkit.expr.elements import grain_of
from dqkit.sources.base import PolarsSource, for_duckdb, key

_BATCH_ROWS = 250_000
_OWNER = "owner"
Marked = n.Condition | n.Repeated | n.Some | n.Derived
MARKS = pl.col("^m[0-9]+$")


class _Names(dict[Marked, str]):
    def __call__(self, node: Marked) -> str:
        return key(node) if isinstance(node, n.Derived) else self.setdefault(node, f"m{len(self)}")


class FrameScan:
    """A condition or a search for repeats takes a pass of its own, and leaves one bit per row."""

    def __init__(self, source: PolarsSource, setting: Setting, fast_paths: bool) -> None:
        self.source = source
        self.setting = setting
        self.fast_paths = fast_paths and source.rereads_cheaply
        self._name_of = _Names()
        self.translate = Expressions(setting, self._name_of)
        self._marks: dict[Marked, pl.Series] = {}
        self._whole = FrameScan(source, replace(setting, scope=None), fast_paths) if setting.scope else None
        self._of_elements: dict[Part, FrameScan] = {}

    def on(self, elements: Part | None) -> "FrameScan":
        """The scan that has a row for each of these elements."""
        if elements and elements not in self._of_elements:
            self._of_elements[elements] = _ElementScan(self, elements)
        return self._of_elements[elements] if elements else self

    def rows(self, *wanted: n.Value | n.Measure) -> pl.LazyFrame:
        """A frame on which the wanted nodes' expressions can be evaluated."""
        read = leaves(wanted)
        marked = [leaf for leaf in read if isinstance(leaf, Marked)]
        plain = [leaf for leaf in read if not isinstance(leaf, Marked)]
        if self._whole and (scope := self.setting.scope):
            frame = self._whole.rows(scope, *plain).filter(self._whole.translate.value(scope))
        else:
            columns = [leaf for leaf in plain if isinstance(leaf, Column)]
            frame = _with_fields(self.source.scan(list(dict.fromkeys(map(outermost, columns)))), columns)
            frame = frame.with_row_index(ROW_INDEX) if n.RowIndex() in plain else frame
        return self._with_marks(frame, marked)

    def _with_marks(self, frame: pl.LazyFrame, marked: Sequence[Marked]) -> pl.LazyFrame:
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

    def _work_out(self, marked: Sequence[Marked]) -> None:
        conditions = [node for node in marked if isinstance(node, n.Condition)]
        if self.fast_paths and conditions:
            self._mark_simple([each for each in conditions if not needs_decimals(each.sql, each.columns)])
        if conditions := [each for each in conditions if each not in self._marks]:
            from dqkit.engine.frames.conditions import require_booleans

            answers = require_booleans(conditions, self.evaluate(conditions))
            self._marks.update(zip(conditions, answers, strict=True))
        for elements in dict.fromkeys(node.elements for node in marked if isinstance(node, n.Some)):
            self._mark_owners(
                [each for each in marked if isinstance(each, n.Some) and each.elements == elements]
            )
        for node in marked:
            if isinstance(node, n.Repeated):
                self._marks[node] = self._repeated(node)
            elif isinstance(node, n.Derived) and node not in self._marks:
                self._marks[node] = self._derived(node)

    def _mark_simple(self, conditions: Sequence[n.Condition]) -> None:
        from dqkit.engine.frames.simple_conditions import answers

        if conditions:
            self._marks.update(answers(conditions, self._inputs(conditions)).items())

    def _mark_owners(self, nodes: Sequence[n.Some]) -> None:
        """Those on one list share a pass."""
        scan, rows = self.on(nodes[0].elements), self.rows().select(pl.len()).collect().item()
        tests = [scan.translate.value(node.predicate) for node in nodes]
        found = scan.rows(*(node.predicate for node in nodes)).select(
            _OWNER, *(test.alias(f"v{at}") for at, test in enumerate(tests))
        )
        owners, *answers = found.filter(pl.any_horizontal(pl.exclude(_OWNER))).collect()
        for node, answer in zip(nodes, answers, strict=True):
            self._marks[node] = pl.repeat(False, rows, eager=True).scatter(
                owners.filter(answer).unique().sort(), True
            )

    def evaluate(self, conditions: Sequence[n.Condition], limit: int | None = None) -> list[pl.Series]:
        from dqkit.engine.frames.conditions import evaluate

        exact = [each for each in conditions if needs_decimals(each.sql, each.columns)]
        if exact and (others := [each for each in conditions if each not in exact]):
            answers = [*self.evaluate(exact, limit), *self.evaluate(others, limit)]
            return [answers[[*exact, *others].index(each)] for each in conditions]
        frame = self._inputs(conditions)
        types = frame.collect_schema()
        scales = {key(column): column.scale for column in columns_in(*exact)}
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


class _ElementScan(FrameScan):
    """Each element of a list beside the values of its row, and that row's place in the scope."""

    def __init__(self, of_rows: FrameScan, elements: Part) -> None:
        super().__init__(of_rows.source, of_rows.setting, of_rows.fast_paths)
        self._of_rows: FrameScan = weakref.proxy(of_rows)
        self._elements, self._name_of, self.translate = elements, of_rows._name_of, of_rows.translate

    def rows(self, *wanted: n.Value | n.Measure) -> pl.LazyFrame:
        read = leaves(wanted)
        own = [leaf for leaf in read if grain_of(leaf)]
        frame = self._of_rows.rows(outermost(self._elements), *(leaf for leaf in read if leaf not in own))
        frame = frame.with_row_index(_OWNER)
        for elements in lists_around(self._elements):
            lists = as_list(reached(elements.parent), elements.parent).alias(key(elements))
            frame = (
                frame.with_columns(lists).filter(pl.col(key(elements)).list.len() > 0).explode(key(elements))
            )
        return self._with_marks(_with_fields(frame, own), [leaf for leaf in own if isinstance(leaf, Marked)])


def _with_fields(frame: pl.LazyFrame, read: Iterable[object]) -> pl.LazyFrame:
    fields = [reached(each).alias(key(each)) for each in read if isinstance(each, Part)]
    return frame.with_columns(fields) if fields else frame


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
