"""Whether `NA` or `NULL` beside other text is a missing value."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import polars as pl

ALWAYS_MISSING = frozenset({"NULL", "#N/A"})


def markers_in(texts: Sequence[pl.LazyFrame], markers: tuple[str, ...]) -> list[set[str]]:
    """For each frame, those of the markers that its one column holds."""
    lengths = pl.first().str.len_bytes()
    spans = pl.collect_all(text.select(low=lengths.min(), high=lengths.max()).fill_null(0) for text in texts)
    asked = [
        text.select((pl.first() == each).any().alias(each) for each in markers if low <= len(each) <= high)
        for text, (low, high) in zip(texts, (span.row(0) for span in spans), strict=True)
    ]
    return [{answer.name for answer in found if answer.item()} for found in pl.collect_all(asked)]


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
