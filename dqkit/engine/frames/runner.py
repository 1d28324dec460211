"""Measures and selects on polars."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from dqkit.core.errors import MeasureError, SourceError
from dqkit.core.schema import Column, Part
from dqkit.engine.ends_of_time import to_python
from dqkit.engine.frames import scaled_integers
from dqkit.engine.frames.expressions import stored
from dqkit.engine.frames.fast import measure_fast
from dqkit.engine.frames.plain import Job
from dqkit.engine.frames.scan import FrameScan
from dqkit.engine.runner import Measured, Runner, Setting, check_group_count
from dqkit.expr import nodes as n
from dqkit.expr.elements import grain_of
from dqkit.expr.wording import in_words
from dqkit.sources.base import PolarsSource, column_of

_MOST_DESCRIBED = 12
_KEY_SAMPLE = 4_096


class PolarsRunner(Runner):
    def __init__(self, source: PolarsSource, setting: Setting, fast_paths: bool = True) -> None:
        self._source, self.is_flat = source, source.schema.is_flat
        self._scan = FrameScan(source, setting, fast_paths)

    def measure_on(
        self, elements: Part | None, measures: Sequence[n.Measure], by: tuple[n.Value, ...]
    ) -> Measured:
        scan = self._scan.on(elements)
        names = {measure: f"a{i}" for i, measure in enumerate(measures)}
        with self._errors_in_plain_words():
            job = Job(scan.rows(*measures, *by), scan.translate, by, names)
            if self._scan.fast_paths:
                frame = measure_fast(job, self._source, scoped=bool(scan.setting.scope or elements))
            else:
                frame = job.plainly(measures).collect()
            check_group_count(frame.height)
            columns = {column.name: to_python(column) for column in frame}
        for measure in filter(scaled_integers.can_wrap, measures):
            sums = columns[names[measure]]
            columns[names[measure]] = [scaled_integers.exact_sum(measure, **parts) for parts in sums]
        return Measured(
            [columns[key] for key in job.keys], {each: columns[name] for each, name in names.items()}
        )

    def select(
        self, values: Sequence[n.Value], where: n.Predicate | None = None, limit: int | None = None
    ) -> Iterator[pl.DataFrame]:
        scan = self._scan.on(grain_of(*values, *filter(None, [where])))
        translate = scan.translate
        with self._errors_in_plain_words():
            rows = scan.rows(*values, *filter(None, [where]))
            rows = rows.filter(translate.value(where)) if where else rows
            selected = (
                stored(each) if isinstance(each, Column) else translate.value(each) for each in values
            )
            rows = rows.select(each.alias(f"v{i}") for i, each in enumerate(selected))
            yield from self._scan.batches(rows if limit is None else rows.head(limit))

    def distinct(self, value: n.Value) -> pl.Series:
        with self._errors_in_plain_words():
            scan = self._scan.on(grain_of(value))
            values = scan.rows(value).select(scan.translate.value(value))
            return values.drop_nulls().unique().collect().to_series()

    def members(self, value: n.Value) -> pl.Series:
        """A frame's column that starts as a key would gain nothing from a search for repeats."""
        if self._scan.fast_paths and self._source.in_memory and type(value) is Column:
            with self._errors_in_plain_words():
                values = (
                    self._scan.rows(value).select(self._scan.translate.value(value)).collect().to_series()
                )
            if values.head(_KEY_SAMPLE).is_unique().all():
                return values.drop_nulls()
        return self.distinct(value)

    def column_for(self, formula: n.Condition) -> Column:
        with self._errors_in_plain_words():
            return column_of("", 0, self._scan.on(grain_of(formula)).evaluate([formula], limit=0)[0].dtype)

    def size_in_bytes(self, partition: Sequence[tuple[Column, str]]) -> int:
        return self._source.partition_bytes(partition) if partition else self._source.size_in_bytes()

    def describe(self, asked: Sequence[n.Measure | n.Query | n.Predicate]) -> str:
        scope = self._scan.setting.scope
        lines = [*map(in_words, asked[:_MOST_DESCRIBED])]
        lines += [f"and {len(asked) - _MOST_DESCRIBED:,} more measures"] * (len(asked) > _MOST_DESCRIBED)
        return "\n".join([*lines, *([f"within {in_words(scope)}"] if scope else [])])

    @contextmanager
    def _errors_in_plain_words(self) -> Iterator[None]:
        try:
            with self._source.unchanged():
                yield
        except OSError as error:
            raise SourceError(f"{self._source.label} cannot be read: {error}") from None
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OverflowError, ValueError) as error:
            said = str(error).strip().split("\n")[0]
            raise MeasureError(f"This could not be worked out on {self._source.label}", quoted=said) from None
