"""Telling that files have changed, so that no answer mixes two versions of them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from dqkit.core.errors import SourceError


class Version:
    """Files as they are now. `spoiled` is set once a read has met a later version."""

    def __init__(self, label: str, files: Sequence[str]) -> None:
        self._label, self._files = label, files
        self._stamps = list(map(_stamp, files))
        self.spoiled = False

    def has_passed(self) -> bool:
        return self._stamps != list(map(_stamp, self._files))

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Whatever was read inside, or went wrong there, counts only if the files are still the same."""
        try:
            yield
        except (Exception, pl.exceptions.PanicException):
            self._confirm()
            raise
        self._confirm()

    def _confirm(self) -> None:
        if self.has_passed():
            self.spoiled = True
            raise SourceError(
                f"{self._label} changed while it was being read. Check it again when it has been written."
            ) from None


def _stamp(file: str) -> tuple[int, ...]:
    try:
        found = os.stat(file)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
