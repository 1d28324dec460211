"""Whether `NA` or `NULL` beside other text is a missing value."""

from functools import cache
from importlib.resources import files

import polars as pl

ALWAYS_MISSING = frozenset({"NULL", "#N/A"})


def markers_in(text: pl.LazyFrame, markers: tuple[str, ...]) -> set[str]:
    """Those of the markers that the one column holds."""
    lengths = pl.first().str.len_bytes()
    shortest, longest = text.select(low=lengths.min(), high=lengths.max()).fill_null(0).collect().row(0)
    asked = [(pl.first() == each).any().alias(each) for each in markers if shortest <= len(each) <= longest]
    return {answer.name for answer in text.select(asked).collect() if answer.item()}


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
