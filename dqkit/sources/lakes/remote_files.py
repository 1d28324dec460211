"""Plain files in a bucket or on the web. Parquet is read in place, and the rest is fetched whole."""

import glob
import os
import posixpath
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from fnmatch import fnmatchcase
from io import RawIOBase
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pyarrow as pa

from dqkit.core.errors import DqError, NoSuchFile, SourceError
from dqkit.core.locations import FORMATS, Location
from dqkit.core.tables import FileRef
from dqkit.sources.base import PolarsSource
from dqkit.sources.files import open_file
from dqkit.sources.files.columnar import Access, ParquetFile, as_table, scanned
from dqkit.sources.files.folders import folder_keys
from dqkit.sources.files.listing import Listing, is_hidden, of_one_format, refuse_logged_table
from dqkit.sources.lakes.source import LakeSource
from dqkit.sources.lakes.stores import Entry, Remote, Store, plain_errors

_AT_ONCE = 16


class _Footer(NamedTuple):
    schema: Any
    has_int96: bool
    suits_polars: bool


class _InPlace(RawIOBase):
    """A file of which pyarrow fetches only what it reads."""

    def __init__(self, store: Remote, file: str, size: int) -> None:
        self._store, self._file, self._size, self._at = store, file, size, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        return self._store.part(self._file, self._at, self.seek(size, os.SEEK_CUR))


class RemoteParquet(LakeSource):
    """Its columns and their types are those of the same files on a disk."""

    def __init__(
        self,
        ref: FileRef,
        store: Remote,
        listing: Listing,
        entries: dict[str, Entry],
        alike: dict[_Footer, list[str]],
    ) -> None:
        self._ref, self._store, self._entries, self._listed = ref, store, entries, listing.pattern
        options = {"storage_options": store.options, "credential_provider": None}
        access = Access(store.url, lambda file: _InPlace(store, file, entries[file].size), options)
        keys, sizes = folder_keys(listing), [entries[file].size for file in listing.files]
        parts = [
            scanned(files, footer.schema, footer.has_int96, listing, keys, access)
            for footer, files in alike.items()
        ]
        super().__init__(store.place, *as_table(parts, listing, access), keys, sizes)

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
        alike = _by_footer(store, entries)
        if all(footer.suits_polars for footer in alike):
            return RemoteParquet(ref, store, listing, entries, alike)
    return _fetched(ref, store, listing)


def _matches(names: list[str], pattern: list[str]) -> bool:
    """As a glob on a disk does: a folder that matches brings all its files."""
    if not pattern or not names:
        return set(pattern) <= {"**"}
    if pattern[0] == "**":
        return _matches(names, pattern[1:]) or _matches(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _matches(names[1:], pattern[1:])


def _by_footer(store: Remote, entries: dict[str, Entry]) -> dict[_Footer, list[str]]:
    """A table's footers are about as long as each other, so most take one request."""
    usual_length = 8

    def read(file: str) -> _Footer:
        nonlocal usual_length
        size = entries[file].size
        tail = store.part(file, max(size - usual_length, 0), size) if size > 12 else b""
        if tail[-4:] != b"PAR1":
            raise OSError(f"{file} is not a whole Parquet file. Check that it was written to the end")
        if (length := int.from_bytes(tail[-8:-4], "little") + 8) > len(tail):
            tail = store.part(file, max(size - length, 0), size)
        usual_length = length + length // 8
        parsed = ParquetFile(pa.BufferReader(b"PAR1" + tail[-length:]))
        return _Footer(parsed.schema.remove_metadata(), parsed.has_int96, parsed.suits_polars)

    alike: dict[_Footer, list[str]] = {}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for file, footer in zip(entries, pool.map(read, entries), strict=True):
            alike.setdefault(footer, []).append(file)
    return alike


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
        with ThreadPoolExecutor(_AT_ONCE) as pool:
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
