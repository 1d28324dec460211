"""Hive partitions: the `key=value` folders between a table's root and its files."""

import os
from urllib.parse import unquote

import polars as pl

from dqkit.core.errors import SourceError
from dqkit.sources.files.inference import choose_parsers
from dqkit.sources.files.listing import Listing
from dqkit.sources.files.parsers import Style

_MISSING = "__HIVE_DEFAULT_PARTITION__"


def keys_in(folder: str) -> dict[str, str | None]:
    pairs = [part.split("=") for part in folder.split(os.sep) if part.count("=") == 1]
    return {name: None if value == _MISSING else unquote(value) for name, value in pairs}


def folder_keys(listing: Listing) -> pl.DataFrame:
    """One row per file, and one column per key. A key is a whole number, a date, a boolean or text."""
    rows = [keys_in(os.path.dirname(file)[len(listing.root) :]) for file in listing.files]
    for file, keys in zip(listing.files, rows, strict=True):
        if keys.keys() != rows[0].keys():
            raise SourceError(
                f"{listing.files[0]} and {file} are not under the same key=value folders. "
                "Move one of them, or choose with a glob."
            )
    columns = [pl.Series(name, [keys[name] for keys in rows], pl.String) for name in rows[0]]
    return pl.DataFrame([_typed(column) for column in columns])


def _typed(key: pl.Series) -> pl.Series:
    cells = key.to_frame("key")
    parser = choose_parsers(cells.lazy(), Style(".", missing=()))["key"].parser
    if parser and parser.dtype in (pl.Int64, pl.Date, pl.Boolean):
        typed = cells.select(parser.convert(pl.col("key"))).to_series()
        if typed.cast(pl.String).equals(key):
            return typed.alias(key.name)
    return key
