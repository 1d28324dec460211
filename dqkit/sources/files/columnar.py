"""Parquet and Arrow files, which bring their own types."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from dqkit.core.errors import SourceError
from dqkit.core.schema import Column, Schema
from dqkit.sources.arrow_types import (
    described,
    from_arrow,
    is_period,
    needs_converting,
    period_starts,
    uuid_text,
)
from dqkit.sources.base import column_of, scale_of
from dqkit.sources.files.folders import keys_in
from dqkit.sources.files.footers import null_counts
from dqkit.sources.files.listing import Listing
from dqkit.sources.files.parts import BATCH_ROWS, FilePart, Spool, line_up, unmapped
from dqkit.sources.files.source import FileSource

_HIDDEN_INDEX = "__index_level_"
_SECONDS_AT_REST = 2


@dataclass
class _Typed(FilePart):
    rows: pl.LazyFrame
    stored: Any
    """The file's Arrow schema."""


@dataclass(frozen=True)
class Access:
    """How polars and pyarrow reach the files, which by default are on a disk."""

    url: Callable[[str], str] = unmapped
    open: Callable[[str], Any] = pa.OSFile
    scan_options: Mapping[str, Any] = field(default_factory=dict)


class ColumnarSource(FileSource):
    def read(self) -> None:
        self._spool = Spool()
        parts = list(_parts(self.listing, self.keys, self._spool))
        columns, self._rows = as_table(parts, self.listing, Access())
        self.schema = Schema(columns, self.shape_of)
        files = len(self.listing.files)
        # Every scan of Parquet starts by reading each file's footer, which grows with the columns.
        self.skips_by_statistics = self.listing.format == "parquet" and files <= 16 and len(columns) <= 100
        # With many small files, opening them is most of a pass, whatever columns it reads.
        self.rereads_cheaply = files <= 16 or self.size_in_bytes() >= files * 100_000

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        return self._rows

    def unchanged(self) -> AbstractContextManager[None]:
        return self.version.kept()

    def null_counts(self) -> dict[str, int]:
        return null_counts(self.listing.files) if self.skips_by_statistics else {}


def as_table(parts: list[_Typed], listing: Listing, access: Access) -> tuple[list[Column], pl.LazyFrame]:
    names, rows = _as_one(parts)
    columns = map(column_of, names, range(len(names)), rows.collect_schema().dtypes())
    first_with = {name: part for part in reversed(parts) for name in part.names}
    return [_described(each, first_with[each.name], listing, access) for each in columns], rows


def _described(column: Column, part: _Typed, listing: Listing, access: Access) -> Column:
    def first_values() -> Any:
        """They come with all of an ordered category's levels."""
        with access.open(part.file) as raw:
            if listing.format == "parquet":
                batches = pq.ParquetFile(raw).iter_batches(1, columns=[column.name])
            else:
                batches = pa.ipc.open_stream(raw) if _is_stream(part.file) else _Arrow(raw).batches()
            found = [batch[column.name] for batch in islice(batches, 1)]
            return pa.chunked_array(found, part.stored.field(at).type)

    at = part.stored.get_field_index(column.name)
    return column if at < 0 else described(column, part.stored.field(at), first_values)


def _as_one(parts: list[_Typed]) -> tuple[list[str], pl.LazyFrame]:
    if len(parts) == 1:
        return list(parts[0].names), parts[0].rows
    names, moves = line_up(parts)
    frames = [part.rows.rename(move) for part, move in zip(parts, moves, strict=True)]
    schemas = [frame.collect_schema() for frame in frames]
    shared: dict[str, pl.DataType] = {}
    for position, name in enumerate(names):
        key = f"c{position}"
        held = [(p.file, s[key], f) for p, s, f in zip(parts, schemas, frames, strict=True) if key in s]
        shared[key] = _shared_type(name, key, held)
    frames = [
        f.cast({key: shared[key] for key in s if s[key] != shared[key]})
        for f, s in zip(frames, schemas, strict=True)
    ]
    return names, pl.concat(frames, how="diagonal").select(list(shared))


def _parts(listing: Listing, keys: pl.DataFrame, spool: Spool) -> Iterator[_Typed]:
    """One scan for all the files that have the same columns, so that polars can skip folders."""
    groups: dict[tuple[Any, bool], list[str]] = {}
    for number, file in enumerate(listing.files):
        try:
            if listing.format == "arrow" and _is_stream(file):
                with pa.ipc.open_stream(pa.OSFile(file)) as reader:
                    yield from _converted(file, reader.schema, reader, keys.slice(number, 1), spool)
                continue
            with pa.OSFile(file) as raw:
                stored = ParquetFile(raw) if listing.format == "parquet" else _Arrow(raw)
                if stored.suits_polars:
                    groups.setdefault((stored.schema.remove_metadata(), stored.has_int96), []).append(file)
                else:
                    yield from _converted(file, stored.schema, stored.batches(), keys.slice(number, 1), spool)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(file, listing.format, error) from None
    access = Access(url=str) if _is_safe_to_name(listing) else Access()
    for (schema, has_int96), files in groups.items():
        yield scanned(files, schema, has_int96, listing, keys, access)


def _is_safe_to_name(listing: Listing) -> bool:
    """A plain path is a fifth quicker than an `unmapped` one.

    Of a lone Parquet file polars maps only the footer, once, so it is enough that nobody is writing it.
    """
    is_lone = listing.format == "parquet" and len(listing.files) == 1
    return is_lone and time.time() - os.stat(listing.files[0]).st_ctime > _SECONDS_AT_REST


class ParquetFile:
    """pyarrow reads the footer, since polars panics at a type that it lacks, whichever columns are wanted."""

    def __init__(self, raw: Any) -> None:
        self._file = pq.ParquetFile(raw, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True)
        self.schema, spelled = self._file.schema_arrow, str(self._file.schema)
        self.has_int96 = " int96 " in spelled
        lacked = "(Interval)" in spelled or "(Variant" in spelled or "(Geometry" in spelled
        self.suits_polars = not (lacked or "(Geography" in spelled or _needs_pyarrow(self.schema))

    def batches(self) -> Any:
        return self._file.iter_batches(BATCH_ROWS)


class _Arrow:
    has_int96 = False

    def __init__(self, raw: Any) -> None:
        self._file = pa.ipc.open_file(raw)
        self.schema = self._file.schema
        self.suits_polars = not _needs_pyarrow(self.schema)

    def batches(self) -> Any:
        return map(self._file.get_batch, range(self._file.num_record_batches))


def _needs_pyarrow(schema: Any) -> bool:
    """Plain UUID and JSON columns are respelled in the scan."""
    plain = [each for each in schema.types if not isinstance(each, pa.UuidType | pa.JsonType)]
    return any(map(needs_converting, plain)) or len(set(schema.names)) < len(schema)


def scanned(
    files: list[str], schema: Any, has_int96: bool, listing: Listing, keys: pl.DataFrame, access: Access
) -> _Typed:
    scan: Any = pl.scan_parquet if listing.format == "parquet" else pl.scan_ipc
    paths = list(map(access.url, files))
    options = dict[str, Any](access.scan_options, glob=False, hive_partitioning=False)
    if keys.width or has_int96:
        stored = dict(scan(paths[0], **options).collect_schema())
        if listing.format == "parquet":  # Or each query reads the first file's footer again.
            options["schema"] = stored
        if has_int96:  # As nanoseconds, which polars would choose, the year 9999 does not fit.
            wide = pl.DataFrame(schema.empty_table()).schema
            options["schema"] = stored = {
                name: wide[name] if "ns" in str(each) and "us" in str(wide[name]) else each
                for name, each in stored.items()
            }
        # polars also reads the key=value folders above the root, so it needs their types too.
        folders = dict.fromkeys(keys_in(listing.root), pl.String()) | dict(keys.schema)
        if keys.width:
            options |= {
                "hive_partitioning": True,
                "hive_schema": {n: stored.get(n, t) for n, t in folders.items()},
            }
    rows = scan(paths, **options)
    found, own = rows.collect_schema(), dict(zip(schema.names, schema.types, strict=True))
    wanted = [
        (at, name)
        for at, name in enumerate(found)
        if name in keys.schema or (name in own and _is_shown(name))
    ]
    values = [_as_text(pl.nth(at), found[name], own.get(name)) for at, name in wanted]
    return _Typed(
        files[0],
        [name for _, name in wanted],
        rows.select(v.alias(f"c{at}") for at, v in enumerate(values)),
        schema,
    )


def _is_shown(name: str) -> bool:
    """pandas stores an index that has no name under one of its own making."""
    return not (name.startswith(_HIDDEN_INDEX) and name.endswith("__"))


def _as_text(value: pl.Expr, dtype: pl.DataType, stored: Any) -> pl.Expr:
    if is_period(dtype):
        return value.map_batches(
            period_starts, period_starts(pl.Series(dtype=dtype)).dtype, is_elementwise=True
        )
    if not isinstance(stored, pa.UuidType | pa.JsonType):
        return value
    value = value.ext.storage() if isinstance(dtype, pl.Extension) else value
    return uuid_text(value) if isinstance(stored, pa.UuidType) else value.cast(pl.String)


def _is_stream(file: str) -> bool:
    with open(file, "rb") as raw:
        return raw.read(6) != b"ARROW1"


def _converted(file: str, schema: Any, batches: Any, keys: pl.DataFrame, spool: Spool) -> Iterator[_Typed]:
    """A file that polars cannot scan, read by pyarrow and kept."""
    shown = [at for at, name in enumerate(schema.names) if _is_shown(name)]
    constants = [key for key in keys if key.name not in schema.names]
    names = [*(schema.names[at] for at in shown), *(key.name for key in constants)]

    def part(waiting: list[Any]) -> _Typed:
        table = pa.Table.from_batches(waiting, schema)
        columns = [from_arrow(table.column(at)) for at in shown]
        columns += [key.new_from_index(0, table.num_rows) for key in constants]
        rows = pl.DataFrame({f"c{at}": each for at, each in enumerate(columns)})
        return _Typed(file, names, spool.keep(rows).lazy(), schema)

    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + batch.nbytes) > Spool.LITTLE // 2:
            yield part(waiting)
            waiting, size = [], 0
    yield part(waiting)


def _damaged(file: str, kind: str, error: Exception) -> SourceError:
    cause = str(error).splitlines()[0] if os.path.getsize(file) else "it is empty"
    return SourceError(
        f"{file} cannot be read as {kind.title()} ({cause}). Check that it was written to the end, "
        "or give format= if it is something else."
    )


def _shared_type(name: str, key: str, held: list[tuple[str, pl.DataType, pl.LazyFrame]]) -> pl.DataType:
    """The type that holds every file's values of one column without loss."""
    examples = {dtype: file for file, dtype, _ in held if dtype != pl.Null}
    types = list(examples)
    if len(types) < 2:
        return types[0] if types else pl.Null()
    if all(dtype in (pl.String, pl.Categorical, pl.Enum) for dtype in types):
        return pl.String()
    zones = {dtype.time_zone is None for dtype in types if isinstance(dtype, pl.Datetime)}
    if len(zones) == 1 and all(dtype == pl.Datetime for dtype in types):
        finest = max(types, key=scale_of)
        too_far = ~pl.col(key).dt.year().is_between(1678, 2261)
        coarser = [rows.select(too_far.any()) for _, dtype, rows in held if 0 < scale_of(dtype) < 9]
        if scale_of(finest) < 9 or not any(each.item() for each in pl.collect_all(coarser)):
            return finest
    if all(dtype.is_integer() or dtype.is_decimal() for dtype in types):
        return pl.concat([pl.DataFrame(schema={key: each}) for each in types], how="vertical_relaxed").dtypes[
            0
        ]
    if all(dtype.is_integer() or dtype.is_float() for dtype in types):
        too_large = ~pl.col(key).cast(pl.Int128).is_between(-(2**53), 2**53)
        integers = [rows.select(too_large.any()) for _, dtype, rows in held if dtype.is_integer()]
        if not any(each.item() for each in pl.collect_all(integers)):
            return pl.Float64()
    listed = " and ".join(f"{dtype} in {file}" for dtype, file in examples.items())
    raise SourceError(
        f"The column {name!r} is {listed}, and no type holds them all. "
        "Write the files again with one type, or choose some with a glob."
    )
