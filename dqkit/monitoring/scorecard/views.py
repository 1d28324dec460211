"""A scorecard as HTML, as text, and as a figure."""

import math
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dqkit.checks.presenting import printable
from dqkit.core.numbers import plural
from dqkit.core.periods import PERIOD_NAMES
from dqkit.core.status import Status
from dqkit.incidents.incident import clock, name_some, rough_duration
from dqkit.monitoring.scorecard.scores import PassCount, Scorecard, ScoreRow
from dqkit.render.columns import aligned

if TYPE_CHECKING:
    from dqkit.render.figures import Figure

_FAIR, _MOST_PLOTTED, _MOST_OPEN = 0.95, 5, 10
HEADER = ("Checks passed", "Columns covered", "Incidents", "Time to resolve")


def percent(share: float | None, digits: int = 1) -> str:
    """Rounded down, so that 100% means all."""
    return "–" if share is None else f"{math.floor(round(share * 100 * 10**digits, 6)) / 10**digits:g}%"


def cells(line: ScoreRow) -> list[str]:
    whole = line.whole
    lasted = "–" if whole.time_to_resolve is None else rough_duration(whole.time_to_resolve)
    return [percent(whole.pass_rate), percent(line.column_coverage, 0), f"{len(whole.incidents):,}", lasted]


def about(card: Scorecard) -> str:
    span = plural(len(card.periods), PERIOD_NAMES[card.every])
    return f"{span} from {_day(card.periods[0])} {card.periods[0].year}"


def trend(card: Scorecard) -> str:
    return f"{PERIOD_NAMES[card.every]} by {PERIOD_NAMES[card.every]}".capitalize()


def tiles(card: Scorecard) -> list[tuple[str, str, str]]:
    """Each figure of the total, between its name and a remark."""
    passed, columns, incidents, lasted = cells(card.total)
    watched = f"{card.tables:,} of {card.tables + len(card.unwatched):,}"
    unwatched = f"not {name_some(card.unwatched, 1)}" if card.unwatched else ""
    unread = f"{name_some(card.unread, 1)} did not answer" if card.unread else ""
    return [
        ("Checks passed", passed, f"of {card.total.whole.checks:,}"),
        ("Tables watched", watched, unread or unwatched),
        ("Columns covered", columns, "of the watched tables"),
        ("Incidents", incidents, f"{len(card.open_incidents):,} not resolved"),
        ("Time to resolve", lasted, "median"),
    ]


def strip(card: Scorecard, line: ScoreRow) -> list[tuple[str, str]]:
    """For each period, a tone and what it stands for."""
    return [
        (_tone(t), f"{_day(at)}: {t.passed:,} of {plural(t.checks, 'check')} passed")
        for at, t in zip(card.periods, line.tallies, strict=True)
    ]


def as_html(card: Scorecard, most: int | None = None) -> str:
    from dqkit.render.html import fragment

    shown: dict[str, Any] = {
        "lines": [(line.name, strip(card, line), cells(line)) for line in card.lines[:most]],
        "unresolved": card.open_incidents[:_MOST_OPEN],
        "trend": trend(card),
    }
    return fragment(
        "scorecard.html", card=card, about=about(card), tiles=tiles(card), header=HEADER, clock=clock, **shown
    )


def as_text(card: Scorecard) -> str:
    rows = [[card.by.capitalize(), *HEADER], *([printable(line.name), *cells(line)] for line in card.lines)]
    figures = [f"{name}: {value}" + f" ({remark})" * bool(remark) for name, value, remark in tiles(card)]
    unresolved = [f"Incident {each.id}, {each.subject}: {each.cause}" for each in card.open_incidents]
    opening = [f"{card.title}: {about(card)}", *(f"  {each}" for each in figures), *unresolved]
    table = ["", *aligned(rows, right=range(1, 5))] if card.lines else []
    return "\n".join([*map(printable, opening), *table])


def as_figure(card: Scorecard) -> "Figure":
    from dqkit.render import figures

    def trace(line: ScoreRow, **style: Any) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "lines+markers",
            "name": figures.text(line.name, 30),
            "x": [at.replace(tzinfo=None) for at in card.periods],
            "y": [each.pass_rate for each in line.tallies],
            "line": style,
            "marker": {"size": 5, "color": style["color"]},
            "hovertemplate": "%{y:.1%}",
        }

    worst = [line for line in card.lines if line.whole.passed < line.whole.checks][:_MOST_PLOTTED]
    traces = [
        trace(line, color=color, width=1.5) for line, color in zip(worst, figures.PALETTE[1:], strict=False)
    ]
    return figures.figure(
        f"Checks passed by {PERIOD_NAMES[card.every]}",
        320,
        [*traces, trace(card.total, color=figures.ACCENT, width=3)],
        yaxis={"tickformat": ".1~%"},
        showlegend=True,
        hovermode="x unified",
    )


def _tone(tally: PassCount) -> str:
    if tally.pass_rate is None:
        return "none"
    if tally.pass_rate == 1:
        return Status.PASSED
    return Status.WARNING if tally.pass_rate >= _FAIR else Status.CRITICAL


def _day(at: datetime) -> str:
    return f"{at.day} {at:%b}"
