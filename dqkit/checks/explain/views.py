"""An explanation as a table with bars, as text, and as a figure."""

from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.checks.explain.ranking import segment_name, signed
from dqkit.checks.presenting import printable
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.numbers import Unit, format_share, plural
from dqkit.core.status import Status
from dqkit.render.columns import aligned, roughly
from dqkit.render.look import COLORS

if TYPE_CHECKING:
    from dqkit.checks.explain.explanation import Explanation
    from dqkit.render.figures import Figure

_OF_THE_FIRST_COLUMN, _OF_OTHERS, _BARS = 6, 4, 12


def as_html(explained: "Explanation") -> str:
    from dqkit.render.html import fragment

    rows = _shown(explained)
    shares = [row["share"] or 0 for row in rows]
    low, high = max(min([0, *shares]), -1), min(max([1, *shares]), 2)

    def place(share: float) -> float:
        return round(100 * (min(max(share, low), high) - low) / (high - low), 1)

    lines = [
        {
            "cells": _cells(explained, row),
            "leads": _leads(explained, row),
            "starts": at == 0 or row["column"] != rows[at - 1]["column"],
            "left": place(min(share, 0)),
            "width": abs(place(share) - place(0)),
            "size": place(row["row_share"]),
        }
        for at, (row, share) in enumerate(zip(rows, shares, strict=True))
    ]
    return fragment(
        "explanation.html", explained=explained, header=_header(explained), lines=lines, foot=_foot(explained)
    )


def as_text(explained: "Explanation") -> str:
    rows = [_header(explained), *([*map(printable, _cells(explained, row))] for row in _shown(explained))]
    table = [f"  {line}" for line in aligned(rows, right=range(2, len(rows[0])))] if rows[1:] else []
    lead = map(printable, [explained.headline, f"{explained.rule.label}: {explained.about}"])
    return "\n".join(filter(None, [*lead, *table, explained.note]))


def as_figure(explained: "Explanation", column: str | None) -> "Figure":
    from dqkit.render import figures

    columns = explained.segments["column"].unique(maintain_order=True).to_list()
    if not columns:
        raise DefinitionError(f"There is nothing to plot. {explained.headline}.")
    if column is not None and column not in columns:
        raise DefinitionError(f"{column!r} is not among the columns tried. {suggest_names(column, columns)}")
    column, measure = column or str(explained.column), "contribution" if explained.is_change else "rate"
    rows = _largest(explained, column, _BARS).sort(measure, descending=True, maintain_order=True).to_dicts()
    header, cells = _header(explained), [_cells(explained, row) for row in rows]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [row[measure] for row in rows],
        "y": list(range(len(rows))),
        "marker": {
            "color": [COLORS[Status.CRITICAL] if _leads(explained, row) else figures.ACCENT for row in rows]
        },
        "text": [each[header.index("Contribution" if explained.is_change else "Rate")] for each in cells],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [
            "<br>".join(figures.text(f"{name}: {cell}") for name, cell in zip(header, each, strict=True))
            for each in cells
        ],
    }
    what = "contribution to the change" if explained.is_change else "share of rows that are bad"
    in_percent = not explained.is_change or explained.rule.unit is Unit.SHARE
    ends = [min([0, *bars["x"]]), max([0, *bars["x"]])]  # type: ignore[misc]
    room = (ends[1] - ends[0]) / 8 or 1
    return figures.figure(
        f"{explained.rule.label}: {what}, by {column}",
        96 + 28 * len(rows),
        [bars],
        bargap=0.35,
        xaxis={
            "showgrid": True,
            "zeroline": True,
            "zerolinecolor": figures.INK,
            "tickformat": "~%" if in_percent else "",
            "range": [ends[0] - room * (ends[0] < 0), ends[1] + room * (ends[1] > 0)],
        },
        yaxis={
            "autorange": "reversed",
            "showgrid": False,
            "tickvals": bars["y"],
            "ticktext": [figures.text(each[1], 40) for each in cells],
            "ticklabelstandoff": 8,
        },
    )


def _largest(explained: "Explanation", column: str, most: int) -> pl.DataFrame:
    size = pl.col("contribution" if explained.is_change else "violations").abs()
    own = explained.segments.filter(pl.col("column") == column, size.is_not_null())
    leads = pl.col("segment").is_in(explained.leading["segment"].implode(), nulls_equal=True)
    return own.sort(leads, size, descending=True, maintain_order=True).head(most)


def _shown(explained: "Explanation") -> list[dict[str, Any]]:
    """The most telling column's largest segments, then each other column's best."""
    segments = explained.segments
    if explained.column is None:
        return []
    first = _largest(explained, explained.column, _OF_THE_FIRST_COLUMN)
    first = first if explained.is_change else first.filter(pl.col("violations") > 0)
    # A column that picks the same rows as a better one, as ds does beside a date, adds nothing.
    best = segments.unique("column", keep="first", maintain_order=True).filter(
        pl.col("column") != explained.column
    )
    others = best.join(first, on=["rows", "share"], how="anti", maintain_order="left").head(_OF_OTHERS)
    return pl.concat([first, others]).to_dicts()


def _leads(explained: "Explanation", row: dict[str, Any]) -> bool:
    return (row["column"], row["segment"]) in explained.leading.select("column", "segment").rows()


def _header(explained: "Explanation") -> list[str]:
    if explained.is_change:
        return ["Column", "Segment", "Rows", "Baseline", "Now", "Contribution", "Of the change"]
    return ["Column", "Segment", "Rows", "Bad rows", "Rate", "Lift", "Of the bad rows"]


def _cells(explained: "Explanation", row: dict[str, Any]) -> list[str]:
    named, unit = [row["column"], segment_name(row["segment"])[:60], f"{row['rows']:,}"], explained.rule.unit
    if not explained.is_change:
        lift = f"{row['lift']:,.{0 if row['lift'] >= 10 else 1}f}×"
        return [*named, f"{row['violations']:,}", format_share(row["rate"]), lift, format_share(row["share"])]
    contribution = "–" if row["contribution"] is None else signed(row["contribution"], unit)
    share = "–" if row["share"] is None else f"{round(row['share'] * 100, 1) + 0:,g}%".replace("-", "−")
    return [*named, roughly(row["baseline"], unit), roughly(row["value"], unit), contribution, share]


def _foot(explained: "Explanation") -> str:
    if explained.segments.is_empty():
        return ""
    tried = plural(explained.segments["column"].n_unique(), "column")
    lift = "" if explained.is_change else " Lift is a segment's rate over the whole table's."
    tick = "The tick on a bar is the segment's share of rows."
    return f"{explained.note} {tick}{lift} Segments of {tried} were tried."
