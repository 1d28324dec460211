"""Every rule's status in every period, as a grid that can be clicked."""

from bisect import bisect_left
from collections.abc import Callable
from datetime import datetime

import polars as pl

from dqkit.checks.history import FAILED, History, Line
from dqkit.core.numbers import format_value
from dqkit.core.periods import shift
from dqkit.core.status import Status, worst
from dqkit.widgets.cells import findings
from dqkit.widgets.parts.markup import Html, empty
from dqkit.widgets.parts.table import Pager
from dqkit.widgets.parts.templates import piece

_PERIODS, _RULES, _LABEL_EVERY, _MOST_LINKED = 30, 12, 7, 6
_UNRUN = empty("No history yet", "Run the monitor, or backfill earlier periods.")


class Heatmap(Html):
    """`on_rule` gets a rule's position, and `on_run` a run's id and a rule's position.

    The rules that fail in the periods on show come first, and failures in other periods are linked.
    """

    def __init__(self, on_rule: Callable[[int], object], on_run: Callable[[str, int], object]) -> None:
        super().__init__("", self.act)
        self._on_rule, self._on_run = on_rule, on_run
        self.history: History | None = None
        self.chosen, self._rules = 0, Pager(_RULES)
        self._end: datetime | None = None
        """The last period on show, if it is not the latest."""

    def load(self, history: History | None, keep_place: bool) -> None:
        self.history = history if history and history.periods else None
        if self.history:
            self._rules.fit(len(self.history.lines))
            self._failures = [_failures(line) for line in self.history.lines]
            if not keep_place or self.chosen >= self._rules.total:
                self._end, self._rules.page = None, 0
                self.chosen = self._most_telling(self.history)
        self._draw()

    def act(self, name: str, key: str = "") -> None:
        if (history := self.history) is None:
            return
        if name == "rule":
            self.chosen = int(key)
            self._on_rule(self.chosen)
        elif name.startswith("run:"):
            self._on_run(name.removeprefix("run:"), int(key))
        elif name.startswith("until:"):
            end = datetime.fromtimestamp(int(name.removeprefix("until:")), history.periods[-1].tzinfo)
            self._end, self._rules.page = end if end < history.periods[-1] else None, 0
        else:
            self._rules.turn(name)
        self._draw()

    def _window(self, history: History) -> list[datetime]:
        """Every period, whether or not it had a run, from the first run on."""
        end = self._end or history.periods[-1]
        periods = (shift(end, history.every, -back) for back in reversed(range(_PERIODS)))
        return [each for each in periods if each >= history.periods[0]] or history.periods[:1]

    def _ranked(self, window: list[datetime]) -> list[int]:
        def badness(position: int) -> tuple[int, int, int]:
            failures = self._failures[position]
            shown = [status for period, status in failures.items() if window[0] <= period <= window[-1]]
            return worst(shown).rank if shown else -1, len(shown), len(failures)

        return sorted(range(self._rules.total), key=badness, reverse=True)

    def _most_telling(self, history: History) -> int:
        """Of the rules that fail, one on history has the most to show."""
        ranked = self._ranked(self._window(history))[:_RULES]
        return next(
            (at for at in ranked if self._failures[at] and history.rules[at].needs_history), ranked[0]
        )

    def _elsewhere(self, history: History, window: list[datetime]) -> list[tuple[datetime, Status]]:
        """The periods with a failure that are not on show, the latest first."""
        found: dict[datetime, list[Status]] = {}
        for failures in self._failures:
            for period, status in failures.items():
                if not window[0] <= period <= window[-1]:
                    found.setdefault(period, []).append(status)
        return [(period, worst(found[period])) for period in sorted(found, reverse=True)]

    def _draw(self) -> None:
        if (history := self.history) is None:
            self.show(_UNRUN)
            return
        window, every = self._window(history), history.every
        names, elsewhere = list(map(history.name_period, window)), self._elsewhere(history, window)
        before = bisect_left(history.periods, window[0])

        def until(period: datetime, more: int = 0) -> str:
            return f"until:{shift(period, every, more).timestamp():.0f}"

        def cells(line: Line) -> list[dict[str, object] | None]:
            said = {at: each.message for at, each in findings(line).items()}
            found = {
                record["period"].timestamp(): record
                | {"value": said.get(record["period"]) or format_value(record["value"], line.rule.unit)}
                for record in line.frame.filter(pl.col("period").is_between(window[0], window[-1])).to_dicts()
            }
            return [found.get(period.timestamp()) for period in window]

        positions = self._ranked(window)[self._rules.span]
        self.show(
            piece(
                "heatmap.html",
                rows=[(at, history.labels[at], cells(history.lines[at])) for at in positions],
                names=names,
                every=_LABEL_EVERY,
                width=_PERIODS,
                chosen=self.chosen,
                pager=self._rules,
                earlier=until(history.periods[before - 1]) if before else None,
                later=self._end and until(self._end, _PERIODS),
                links=[
                    (history.name_period(at), status, until(at, 3)) for at, status in elsewhere[:_MOST_LINKED]
                ],
                unlinked=max(len(elsewhere) - _MOST_LINKED, 0),
                hidden=0,
            )
        )


def _failures(line: Line) -> dict[datetime, Status]:
    failed = line.frame.filter(pl.col("status").is_in(FAILED)).select("period", "status")
    return {period: Status(status) for period, status in failed.iter_rows()}
