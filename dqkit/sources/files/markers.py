"""Whether `NA` or `NULL` beside other text is a missing value."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import polars as pl

MANY_TEXTS = 100_000
"""From this many on, a glance in numpy repays its imports."""
ALWAYS_MISSING = frozenset({"NULL", "#N/A"})


def markers_in(texts: pl.Series, markers: Sequence[str]) -> set[str]:
    if len(texts) >= MANY_TEXTS:
        from dqkit.sources.files.glances import likely_held

        markers = likely_held(texts, markers)
    return set(texts.filter(texts.is_in(markers)).unique()) if markers else set()


def holds_figures(text: pl.LazyFrame, markers: tuple[str, ...]) -> bool:
    """Whether these are numbers or dates that some stray values have left text."""
    others = pl.first().filter(~pl.first().is_in(markers))
    is_figure = others.str.contains("^ ?-?[0-9][-0-9.,:/ T]*$") & ~others.str.contains("^0[0-9]+$")
    return bool(text.select(is_figure.mean() >= 0.5).collect().item())


def holds_countries(text: pl.LazyFrame) -> bool:
    """Whether `NA` is Namibia here. Half of the codes of American states are some country's too."""
    others = pl.first().filter(pl.first() != "NA").unique()
    return bool(text.select(others.is_in(_countries()).mean() >= 0.8).collect().item())


@cache
def _countries() -> list[str]:
    table = files("tzdata.zoneinfo").joinpath("iso3166.tab").read_text("utf-8")
    return ["UK", "EL", "XK", *(line[:2] for line in table.splitlines() if not line.startswith("#"))]
