"""Two tables' distributions, one over the other."""

from collections.abc import Sequence
from typing import Any

from dqkit.comparing.distributions import Distribution
from dqkit.render import figures

_PANEL, _GAP, _TOP, _BOTTOM, _LETTERS = 130, 66, 36, 64, 130


def overlaid(shown: Sequence[Distribution]) -> figures.Figure:
    """A panel for each column. The bars are drawn as outlines, so that both tables' show."""
    inner = len(shown) * (_PANEL + _GAP) - _GAP
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "margin": {"t": _TOP, "b": _BOTTOM}, "hovermode": "closest"}
    for place, each in enumerate(shown):
        number, top = str(place + 1) if place else "", 1 - place * (_PANEL + _GAP) / inner
        count, labels = len(each.labels), [figures.text(label, 28) for label in each.labels]
        room = count * (max(map(len, each.labels), default=0) + 5) if each.is_ordered else 0
        ticks = list(range(count))[:: -1 - room // _LETTERS]
        layout[f"xaxis{number}"] = {
            "anchor": f"y{number}",
            "range": [-0.6, count - 0.4],
            "tickvals": ticks,
            "ticktext": [
                figures.text(each.labels[i], 28 if each.is_ordered else 180 // count) for i in ticks
            ],
            "tickangle": 0,
        }
        highest = max([*each.before, *each.after, 0.01])
        domain = [max(top - _PANEL / inner, 0), top]
        layout[f"yaxis{number}"] = {
            "domain": domain,
            "range": [0, highest * 1.08],
            "tickformat": ".0%",
            "nticks": 4,
        }
        title = f"<b>{figures.text(each.column, 60)}</b>  {figures.text(each.change, 80)}"
        corner = {"x": 0, "y": top, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append({"text": title, "showarrow": False, **corner})
        half = 0.46 if each.is_ordered else 0.34
        for name, shares, color in (
            ("reference", each.before, figures.INK),
            ("current", each.after, figures.ACCENT),
        ):
            traces.append({
                "type": "scatter",
                "mode": "lines",
                "name": name,
                "legendgroup": name,
                "showlegend": not place,
                "x": [i + side for i in range(count) for side in (-half, -half, half, half)],
                "y": [height for share in shares for height in (0, share, share, 0)],
                "text": [f"{labels[i // 4]}<br>{name}: {shares[i // 4]:.1%}" for i in range(4 * count)],
                "hoverinfo": "text",
                "fill": "toself",
                "hoveron": "points",
                "fillcolor": figures.faint(color, 0.3),
                "line": {"color": color, "width": 1 if name == "current" else 0},
                "xaxis": f"x{number}",
                "yaxis": f"y{number}",
            })  # fmt: skip
    return figures.figure("", inner + _TOP + _BOTTOM, traces, **layout)
