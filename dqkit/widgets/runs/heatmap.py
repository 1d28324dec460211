"""Every rule's status in every period, as a grid that can be clicked."""

from collections.abc import Callable

from dqkit.checks.history import FAILED, History, Line
from dqkit.core.numbers import format_value
from dqkit.widgets.parts import Html, empty
from dqkit.widgets.parts.table import Pager
from dqkit.widgets.parts.templates import piece
from dqkit.widgets.state.subject import needs_history

_PERIODS, _RULES, _LABEL_EVERY = 30, 12, 7
_UNRUN = empty("No history yet", "Run the monitor, or backfill earlier periods.")


class Heatmap(Html):
    """`on_rule` gets a rule's position, and `on_run` a run's id and a rule's position."""

    def __init__(self, on_rule: Callable[[int], object], on_run: Callable[[str, int], object]) -> None:
        super().__init__("", self.act)
        self._on_rule, self._on_run = on_rule, on_run
        self.history: History | None = None
        self.chosen, self._rules, self._windows = 0, Pager(_RULES), Pager(_PERIODS)

    def load(self, history: History | None, keep_place: bool) -> None:
        self.history = history if history and history.periods else None
        if self.history:
            self._rules.fit(len(self.history.lines))
            self._windows.fit(len(self.history.periods))
            if not keep_place or self.chosen >= self._rules.total:
                self.chosen = max(range(self._rules.total), key=self._recent_failures)
                self._rules.page, self._windows.page = self.chosen // _RULES, 0
        self._draw()

    def act(self, name: str, key: str = "") -> None:
        if name == "rule":
            self.chosen = int(key)
            self._on_rule(self.chosen)
        elif name.startswith("run:"):
            self._on_run(name.removeprefix("run:"), int(key))
        elif name in ("earlier", "later"):
            self._windows.turn("next" if name == "earlier" else "previous")
        else:
            self._rules.turn(name)
        self._draw()

    def _recent_failures(self, position: int) -> tuple[bool, int]:
        """A rule on history has the most to show."""
        assert self.history is not None
        line = self.history.lines[position]
        failures = line.frame["status"].tail(_PERIODS).is_in(FAILED).sum()
        return bool(failures and needs_history(line.rule)), int(failures)

    def _draw(self) -> None:
        if (history := self.history) is None:
            self.show(_UNRUN)
            return
        periods = history.periods[::-1][self._windows.span][::-1]

        def cells(line: Line) -> list[dict[str, object] | None]:
            shown = line.frame.filter(line.frame["period"].is_between(periods[0], periods[-1]))
            found = {
                record["period"]: record
                | {
                    "value": format_value(record["value"], line.rule.unit),
                    "name": history.name_period(record["period"]),
                }
                for record in shown.to_dicts()
            }
            return [found.get(period) for period in periods]

        positions = range(self._rules.total)[self._rules.span]
        self.show(
            piece(
                "heatmap.html",
                rows=[(at, history.labels[at], cells(history.lines[at])) for at in positions],
                ticks=[history.name_period(period) for period in periods[::_LABEL_EVERY]],
                every=_LABEL_EVERY,
                width=_PERIODS,
                chosen=self.chosen,
                pager=self._rules,
                windows=self._windows,
                hidden=0,
            )
        )
