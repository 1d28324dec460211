"""A history as HTML: a summary that needs no script, and charts for an offline page."""

from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.checks.history.lines import FAILED, Line
from dqkit.render.html import fragment

if TYPE_CHECKING:
    from dqkit.checks.history.history import History

_MOST_RULES = 40
_WIDTH, _HEIGHT = 260, 30


def summary(history: "History") -> str:
    notes, shown = history.notes(), history.most_failing(_MOST_RULES)
    lines = []
    for position in shown:
        line, threshold = history.lines[position], history.rules[position].threshold
        about = {"label": line.rule.label, "expect": threshold.describe() if threshold else ""}
        lines.append(about | {"note": notes.get(position), "counts": line.counts} | _sparkline(line))
    return fragment(
        "history.html",
        title=history.title,
        about=history.about(),
        periods=len(history.periods),
        failing=history.failing_periods,
        lines=lines,
        hidden=len(history.lines) - len(shown),
    )


def charts(history: "History") -> str:
    """For a page that already has plotly's script."""
    from dqkit.checks.history.figures import heatmap, plot
    from dqkit.render.figures import to_html

    shown = (heatmap(history), plot(history, None, None)) if history.periods else ()
    return "".join(f'<div style="margin-top:24px">{to_html(each, with_script=False)}</div>' for each in shown)


def _sparkline(line: Line) -> dict[str, Any]:
    def scaled(values: pl.Expr, size: int) -> pl.Expr:
        return ((values - values.min()) / (values.max() - values.min())).fill_nan(0.5) * size

    value = pl.col("value").cast(pl.Float64)
    drawn = line.frame.select(
        "status",
        x=scaled(pl.col("period").dt.epoch("s"), _WIDTH).round(),
        y=(_HEIGHT - scaled(pl.when(value.is_finite()).then(value), _HEIGHT)).round(1),
    )
    points = drawn.drop_nulls().select("x", "y").unique(maintain_order=True).iter_rows()
    failed = drawn.filter(pl.col("status").is_in(FAILED)).fill_null(_HEIGHT).unique(maintain_order=True)
    dots: dict[str, str] = dict.fromkeys(FAILED, "")
    for status, x, y in failed.iter_rows():
        dots[status] += f"M{x:g} {y:g}h0"
    return {
        "points": " ".join(f"{x:g},{y:g}" for x, y in points),
        "dots": {status: path for status, path in dots.items() if path},
    }
