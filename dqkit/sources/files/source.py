"""What files of every format share as a source for the engine."""

import os
import zlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

import polars as pl

from dqkit.core.errors import SourceError
from dqkit.core.schema import Column
from dqkit.core.tables import FileRef
from dqkit.sources.base import PolarsSource
from dqkit.sources.files.folders import folder_keys
from dqkit.sources.files.listing import Listing, list_files
from dqkit.sources.files.versions import Version

_TRIES = 3


class SizedFiles(PolarsSource):
    """`keys` has a row for each file, with the keys of its partition."""

    keys: pl.DataFrame
    sizes: list[int]

    def size_in_bytes(self) -> int:
        return sum(self.sizes)

    def partition_bytes(self, partition: Sequence[tuple[Column, str]]) -> int:
        if any(column.name not in self.keys.schema for column, _ in partition):
            return super().partition_bytes(partition)
        wanted = [[_is_spelled(each, text) for each in self.keys[column.name]] for column, text in partition]
        return sum(size for size, *matches in zip(self.sizes, *wanted, strict=True) if all(matches))


class FileSource(SizedFiles):
    """One version of some files."""

    def __init__(self, ref: FileRef, listing: Listing, version: Version, mentions: Sequence[object]) -> None:
        self.ref, self.path, self.label = ref, ref.path, label_of(ref.path)
        self.listing, self.version, self.mentions = listing, version, mentions
        self.keys = folder_keys(listing)
        self.sizes = list(map(os.path.getsize, listing.files))
        self.read()

    @abstractmethod
    def read(self) -> None:
        """Learns the schema."""

    @property
    def spoiled(self) -> bool:
        return self.version.spoiled

    def present(self) -> "FileSource":
        """What is held of a file that is gone still serves."""
        ref = self.ref.model_copy(update={"path": self.listing.pattern})
        try:
            if list_files(ref) == self.listing and not self.version.has_passed():
                return self
        except (SourceError, OSError):
            return self
        source = open_file(ref)
        source.path, source.label = self.path, self.label
        return source


def label_of(path: str) -> str:
    """Reports get shared, so they leave out the folders above a file that is given by its full path."""
    name = os.path.basename(path.rstrip("/\\"))
    return name if os.path.isabs(path) and "*" not in name else path


def _is_spelled(value: object, text: str) -> bool:
    match value:
        case bool():
            return text.lower() == str(value).lower()
        case int():
            return text.replace("-", "").lstrip("0") == str(abs(value)).lstrip("0") and (value < 0) == (
                text[:1] == "-"
            )
        case date():
            return text.replace("-", "") == value.strftime("%Y%m%d")
    return value == text


@contextmanager
def errors_in_plain_words(ref: FileRef) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0]
        raise SourceError(
            f"{ref.path} cannot be read: {cause}. Check the file and its permissions."
        ) from error


def _kind_of(listing: Listing) -> type[FileSource]:
    if listing.format in ("parquet", "arrow"):
        from dqkit.sources.files.columnar import ColumnarSource

        return ColumnarSource
    from dqkit.sources.files.textual import TextSource

    return TextSource


def open_file(ref: FileRef, mentions: Sequence[object] = (), tries: int = _TRIES) -> FileSource:
    with errors_in_plain_words(ref):
        listing = list_files(ref)
    version = Version(label_of(ref.path), listing.files)
    try:
        with version.kept(), errors_in_plain_words(ref):
            return _kind_of(listing)(ref, listing, version, mentions)
    except SourceError:
        if version.spoiled and tries > 1:
            return open_file(ref, mentions, tries - 1)
        raise
