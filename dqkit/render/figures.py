"""The look that all figures share. Backgrounds are clear and inks are mid-tones, to suit light and dark."""

import html
import json
from typing import Any

import plotly.graph_objects as go

from dqkit.core.status import Status
from dqkit.render.columns import shortened
from dqkit.render.look import ACCENT as ACCENT
from dqkit.render.look import GRID as GRID
from dqkit.render.look import INK as INK
from dqkit.render.look import PALETTE as PALETTE
from dqkit.render.sketch import sketch

BAND = "rgba(76,131,217,0.14)"
FONT = 'system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif'
MARKERS = {
    Status.PASSED: "circle",
    Status.WARNING: "triangle-up",
    Status.CRITICAL: "x",
    Status.ERROR: "diamond",
    Status.LEARNING: "circle-open",
    Status.MEASURED: "circle",
    Status.SKIPPED: "line-ew-open",
}
CONFIG = {"displayModeBar": False, "responsive": True}

_AXIS = {"ticks": "", "gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True}
_TEMPLATE = {
    "layout": {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": FONT, "size": 12, "color": INK},
        "title": {"x": 0, "xref": "container", "pad": {"l": 8}, "font": {"size": 15, "weight": 600}},
        "colorway": PALETTE,
        "margin": {"l": 56, "r": 16, "t": 48, "b": 32},
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        "hoverlabel": {
            "bgcolor": "#232a36",
            "bordercolor": "#232a36",
            "font": {"color": "#fff"},
            "align": "left",
        },
        "xaxis": _AXIS | {"showgrid": False, "showline": True},
        "yaxis": _AXIS | {"ticklabelstandoff": 4},
    }
}


class Figure(go.Figure):  # type: ignore[misc]
    """A plotly figure whose notebook output holds its data and a still picture, and no script."""

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> dict[str, Any]:
        still = sketch([trace.to_plotly_json() for trace in self.data], self.layout.to_plotly_json())
        return {
            "application/vnd.plotly.v1+json": json.loads(self.to_json()) | {"config": CONFIG},
            **({"image/svg+xml": still} if still else {}),
            "text/plain": f"<Figure: {html.unescape(self.layout.title.text or '')}>",
        }

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self._repr_mimebundle_(), raw=True)  # type: ignore[no-untyped-call]


def figure(title: str = "", height: int = 320, data: Any = None, **layout: Any) -> Figure:
    """`title` is plain text. Pass all other text that comes from users through `text`."""
    titled = {"title": {"text": text(title, 110)}} if title else {}
    return Figure(data, {"template": _TEMPLATE, "height": height} | titled | layout)


def text(value: object, longest: int = 200) -> str:
    """Users' text as a label or hover that plotly shows as it is: no tags, no %{…} and no TeX."""
    plain = shortened(" ".join(str(value).split()), longest)
    return html.escape(plain, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def faint(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def script() -> str:
    """plotly itself, for an offline page."""
    from plotly.offline import get_plotlyjs

    return f"<script>{get_plotlyjs()}</script>"


def to_html(shown: Figure, with_script: bool) -> str:
    """A part of an offline page. The page needs plotly's script once, before its first figure."""
    return str(shown.to_html(config=CONFIG, include_plotlyjs=with_script, full_html=False))
