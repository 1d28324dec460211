"""What the tables of a lake share as a source for the engine."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from dqkit.core.errors import DqError
from dqkit.core.locations import Location
from dqkit.core.schema import Column, Schema
from dqkit.sources.files.source import SizedFiles, label_of
from dqkit.sources.lakes.stores import plain_errors


class LakeSource(SizedFiles):
    """`rows` has each column under its `key`."""

    rereads_cheaply = False

    def __init__(
        self,
        place: Location,
        columns: Iterable[Column],
        rows: pl.LazyFrame,
        keys: pl.DataFrame,
        sizes: list[int],
    ) -> None:
        self._place, self.path, self.label = place, place.text, label_of(place.shown)
        self._rows, self.keys, self.sizes = rows, keys, sizes
        self.schema = Schema(columns, self.shape_of)

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        return self._rows

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        try:
            yield
        except DqError:
            raise
        except Exception as error:
            if not isinstance(error, OSError) and not re.search(r"://|object.store", str(error)):
                raise
            with plain_errors(self._place):
                raise
