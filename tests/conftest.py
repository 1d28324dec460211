"""`load` runs a test on every kind of source."""

import itertools
import os

import polars as pl
import pytest
from hypothesis import HealthCheck, settings

from tests import lakes, sql_sources

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_NUMBERS = itertools.count()
_FRAMES = {
    "polars": lambda frame: frame,
    "lazy": lambda frame: frame.lazy(),
    "arrow": lambda frame: frame.to_arrow(),
    "pandas": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas-numpy": lambda frame: _as_numpy_backed(frame),
}
_FILES = {
    "parquet": lambda frame, path: frame.write_parquet(path, row_group_size=max(2, frame.height // 3)),
    "ipc": pl.DataFrame.write_ipc,
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda frame, path: frame.write_csv(path, separator="\t"),
    "json": pl.DataFrame.write_json,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": lambda frame, path: _write_workbook(frame, path),
}
KINDS = [*_FRAMES, *_FILES, "parquet-folder", *lakes.WRITERS, *sql_sources.KINDS]


def _as_numpy_backed(frame):
    """pandas' own types, but for integers with gaps, which it would round to floats."""
    converted = frame.to_pandas(date_as_object=True)
    for position, column in enumerate(frame):
        if column.dtype.is_integer() and column.has_nulls():
            converted.isetitem(position, column.to_pandas(use_pyarrow_extension_array=True).astype("Int64"))
    return converted


def _write_workbook(frame, path):
    from openpyxl import Workbook

    book = Workbook()
    for row in [frame.columns, *frame.iter_rows()]:
        book.active.append([_as_cell(value) for value in row])
    book.save(path)


def _as_cell(value):
    if value != value:
        return None
    too_long = isinstance(value, int) and abs(value) > 2**53
    return str(value) if too_long or getattr(value, "tzinfo", None) else value


def _chosen_kinds():
    """DQKIT_TEST_SOURCES=polars,csv narrows a run to those kinds."""
    chosen = os.environ.get("DQKIT_TEST_SOURCES")
    for kind in chosen.split(",") if chosen else KINDS:
        yield pytest.param(kind, marks=pytest.mark.slow) if kind in lakes.WRITERS else sql_sources.param(kind)


@pytest.fixture(params=_chosen_kinds())
def kind(request):
    return request.param


@pytest.fixture
def load(kind, request, tmp_path):
    """Stores a frame, or columns given by name, in this kind of source, and returns what dq.check takes."""

    def stored(frame=None, /, **columns):
        frame = pl.DataFrame(columns if frame is None else frame)
        path = tmp_path / f"table{next(_NUMBERS)}"
        if kind in _FRAMES:
            return _FRAMES[kind](frame)
        if kind in _FILES:
            path = path.with_suffix(".arrow" if kind == "ipc" else f".{kind}")
            _FILES[kind](frame, path)
        elif kind in lakes.WRITERS:
            lakes.WRITERS[kind](frame, path)
        elif kind == "parquet-folder":
            path.mkdir()
            frame[:1].write_parquet(path / "a.parquet")
            frame[1:].write_parquet(path / "b.parquet")
        else:
            return sql_sources.load(kind, frame, request)
        return path

    return stored
