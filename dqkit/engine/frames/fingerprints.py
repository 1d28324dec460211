"""Narrowing a search for duplicates to a few rows. Sorting 32-bit hashes beats a hash table of all keys."""

from collections.abc import Sequence
from functools import reduce
from operator import xor

import numpy as np
import polars as pl

from dqkit.core.schema import SCALAR
from dqkit.engine.frames.expressions import Expressions
from dqkit.expr import nodes as n
from dqkit.expr.build import type_of

_CHUNK = 1 << 17


def suspects(rows: pl.LazyFrame, translate: Expressions, key: Sequence[n.Value]) -> pl.Series | None:
    """True for every row whose key repeats, and for a few others. None if that would be most rows."""
    if any(type_of(part) not in SCALAR for part in key):
        return None
    hashes = (translate.value(part).hash(seed) for seed, part in enumerate(key))
    fingerprint = reduce(xor, hashes).cast(pl.UInt32, wrap_numerical=True)
    prints = rows.select(fingerprint).collect().to_series().to_numpy()
    ordered = np.sort(prints)
    repeats = ordered[1:] == ordered[:-1]
    if np.count_nonzero(repeats) >= len(prints) // 4:
        return None
    repeated = ordered[1:][repeats]
    del ordered, repeats
    # A table fifty times as long as the list lets one innocent row in fifty through. A megabyte stays cached.
    shift = max(32 - max((len(repeated) * 32).bit_length(), min(len(prints).bit_length(), 20), 1), 4)
    table = np.zeros(1 << (32 - shift), np.bool_)
    table[repeated >> shift] = True
    chunks = (
        pl.Series(table.take(prints[at : at + _CHUNK] >> shift)) for at in range(0, len(prints), _CHUNK)
    )
    return pl.concat(chunks, rechunk=True)
