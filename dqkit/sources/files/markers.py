"""Whether `NA` or `NULL` beside other text is a missing value."""

from functools import cache
from importlib.resources import files

import polars as pl

ALWAYS_MISSING = frozenset({"NULL", "#N/A"})


def markers_in(text: pl.LazyFrame, markers: tuple[str, ...]) -> set[str]:
    """Those of the markers that the one column holds."""
    return set(text.filter(pl.first().is_in(markers)).unique().collect().to_series())


def holds_countries(text: pl.LazyFrame) -> bool:
    """Whether `NA` is Namibia here. Half of the codes of American states are some country's too."""
    others = pl.first().filter(pl.first() != "NA").unique()
    return bool(text.select(others.is_in(_countries()).mean() >= 0.8).collect().item())


@cache
def _countries() -> list[str]:
    table = files("tzdata.zoneinfo").joinpath("iso3166.tab").read_text("utf-8")
    return ["UK", "EL", "XK", *(line[:2] for line in table.splitlines() if not line.startswith("#"))]
