"""Plain files in a bucket or on the web. Parquet is read in place, and the rest is fetched whole."""

import glob
import os
import posixpath
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from fnmatch import fnmatchcase
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pyarrow as pa

from dqkit.core.errors import DqError, NoSuchFile, SourceError
from dqkit.core.locations import FORMATS, Location
from dqkit.core.tables import FileRef
from dqkit.sources.base import PolarsSource
from dqkit.sources.files import open_file
from dqkit.sources.files.columnar import ParquetFile, as_text, is_shown
from dqkit.sources.files.folders import folder_keys, keys_in
from dqkit.sources.files.listing import Listing, is_hidden, of_one_format, refuse_logged_table
from dqkit.sources.lakes.source import LakeSource
from dqkit.sources.lakes.stores import Entry, Remote, Store, plain_errors


class RemoteParquet(LakeSource):
    """Reading every footer would cost more than a day's rows, so the oldest and newest give the columns."""

    def __init__(
        self, ref: FileRef, store: Remote, listing: Listing, entries: dict[str, Entry], footers: list[bytes]
    ) -> None:
        self._ref, self._store, self._entries, self._listed = ref, store, entries, listing.pattern
        keys, parsed = folder_keys(listing), [ParquetFile(pa.BufferReader(each)) for each in footers]
        own = {field.name: field.type for each in parsed for field in each.schema}
        empty = [
            pl.DataFrame(each.schema.empty_table())
            if each.has_int96
            else pl.DataFrame(schema=pl.read_parquet_schema(BytesIO(footer)))
            for each, footer in zip(parsed, footers, strict=True)
        ]
        stored = pl.concat(empty, how="diagonal_relaxed").schema
        folders = dict.fromkeys(keys_in(listing.root), pl.String()) | dict(keys.schema)
        rows = pl.scan_parquet(
            list(map(store.url, listing.files)),
            glob=False,
            schema=stored,
            hive_partitioning=bool(keys.width),
            hive_schema={name: stored.get(name, t) for name, t in folders.items()} if keys.width else None,
            missing_columns="insert",
            extra_columns="ignore",
            cast_options=pl.ScanCastOptions(
                integer_cast="upcast", float_cast="upcast", missing_struct_fields="insert"
            ),
            storage_options=store.options,
            credential_provider=None,
        )
        shown = rows.select(
            as_text(pl.nth(at), dtype, own.get(name))
            for at, (name, dtype) in enumerate(rows.collect_schema().items())
            if name in keys.schema or (name in own and is_shown(name))
        )
        super().__init__(store.place, shown, keys, [entries[file].size for file in listing.files])

    @property
    def spoiled(self) -> bool:
        """Files that were only added do no harm, as they are not read."""
        with suppress(DqError), plain_errors(self._place):
            return not self._entries.items() <= self._store.files(self._listed).items()
        return False

    def present(self) -> PolarsSource:
        with plain_errors(self._place):
            return open_remote(self._ref, self._store) if self.spoiled else self


def open_remote(ref: FileRef, store: Store) -> PolarsSource:
    assert isinstance(store, Remote)
    shown, parts = ref.model_copy(update={"path": store.place.shown}), store.path.split("/")
    fixed = list(takewhile(lambda part: not glob.has_magic(part), parts))
    entries = store.files(listed := "/".join(fixed))
    if not entries:
        raise NoSuchFile(f"There is no file or folder {shown.path}. Check the path, or wait for the load.")
    root = posixpath.dirname(listed) if listed in entries else listed
    below = {file: file[len(root) :].strip("/").split("/") for file in sorted(entries)}
    refuse_logged_table(shown.path, [name for names in below.values() for name in names])
    # Some tools mark a folder with an empty object. An empty data file is a fault, and stays.
    markers = {file for file in entries if not entries[file].size and Location(file).suffix not in FORMATS}
    files = [
        file
        for file, names in below.items()
        if file == listed
        or not (file in markers or any(map(is_hidden, names)) or not _matches(names, parts[len(fixed) :]))
    ]
    sniffed: dict[str, str | None] = {".txt": "csv"} if listed in entries else {}

    def format_of(file: str) -> str | None:
        if (suffix := Location(file).suffix) not in FORMATS and suffix not in sniffed:
            sniffed[suffix] = "parquet" if store.part(file, 0, 4)[:4] == b"PAR1" else None
        return FORMATS.get(suffix) or sniffed[suffix]

    listing = Listing(listed, root, *of_one_format(files, shown, format_of))
    entries = {file: entries[file] for file in listing.files}
    if listing.format == "parquet" and store.takes_ranges:
        by_age = sorted(entries, key=lambda file: (entries[file].stamp[:19], file))
        footers = [_footer(store, f, entries[f].size) for f in dict.fromkeys([by_age[0], by_age[-1]])]
        if all(ParquetFile(pa.BufferReader(each)).suits_polars for each in footers):
            return RemoteParquet(ref, store, listing, entries, footers)
    return _fetched(ref, store, listing)


def _matches(names: list[str], pattern: list[str]) -> bool:
    """As a glob on a disk does: a folder that matches brings all its files."""
    if not pattern or not names:
        return set(pattern) <= {"**"}
    if pattern[0] == "**":
        return _matches(names, pattern[1:]) or _matches(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _matches(names[1:], pattern[1:])


def _footer(store: Remote, file: str, size: int) -> bytes:
    """As a Parquet file of its own."""
    tail = store.part(file, size - 8, size) if size > 12 else b""
    if tail[4:] != b"PAR1":
        raise OSError(f"{file} is not a whole Parquet file. Check that it was written to the end")
    return b"PAR1" + store.part(file, max(size - 8 - int.from_bytes(tail[:4], "little"), 0), size)


def _fetched(ref: FileRef, store: Remote, listing: Listing) -> PolarsSource:
    temporary = TemporaryDirectory(prefix="dqkit-")
    folder = temporary.name

    def fetch(file: str) -> Path:
        copy = Path(folder, *re.split(r"[/\\]+", file[len(listing.root) :]))
        if not copy.resolve().is_relative_to(os.path.realpath(folder)):
            raise OSError(f"{file} is no name for a file")
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as out:
            out.writelines(store.chunks(file))
        return copy

    with ExitStack() as on_failure:
        on_failure.push(temporary)
        with ThreadPoolExecutor(8) as pool:
            copies = list(pool.map(fetch, listing.files))
        path = str(copies[0]) if listing.files == [listing.pattern] else folder
        try:
            source = open_file(ref.model_copy(update={"path": path, "format": listing.format}))
        except SourceError as error:
            said = error.without_data.replace(path, store.place.shown)
            raise SourceError(said, quoted=error.quoted) from None
        weakref.finalize(source, on_failure.pop_all().close)
    source.path, source.label = ref.path, store.place.shown
    return source
