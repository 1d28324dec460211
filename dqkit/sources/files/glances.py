"""Looking at many short texts as machine words, in a third of the time that polars takes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from dqkit.sources.raw_arrays import LONGEST_INLINE, keep_freed_arrays, string_views

_LETTERS = np.uint64(0x4040404040404040)
_ZERO_AND_DIGIT = 0x3030


def odd_fractions(texts: pl.Series) -> pl.Series:
    """Of texts that polars reads as floats, those that are long or are not spelled like 0, 12 or -0.25."""
    keep_freed_arrays()
    views = string_views(texts)
    lengths, heads = views.view(np.uint32)[:, 0].copy(), views.view(np.uint32)[:, 1].copy()
    heads >>= (heads.astype(np.uint8) == ord("-")) * np.uint32(8)
    odd = (lengths > LONGEST_INLINE) | ((views[:, 0] | views[:, 1]) & _LETTERS != 0)
    odd |= (heads.astype(np.uint8) < ord("0")) | (heads & 0xF0FF == _ZERO_AND_DIGIT)
    last = np.arange(3, 16 * len(views), 16)
    last += lengths
    odd |= views.view(np.uint8).take(last, mode="clip") == ord(".")
    return pl.Series(odd)


def likely_held(texts: pl.Series, words: Sequence[str]) -> list[str]:
    """Those of the words whose length and first four bytes some text has."""
    keep_freed_arrays()
    firsts = string_views(texts)[:, 0].copy()
    wanted = string_views(pl.Series(words, dtype=pl.String))[:, 0]
    return [word for word, first in zip(words, wanted, strict=True) if (firsts == first).any()]
