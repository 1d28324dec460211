"""What a rule makes of the table, while it is being edited."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
from markupsafe import Markup

from dqkit.checks.history import History
from dqkit.checks.result import Result
from dqkit.core.errors import DqError
from dqkit.core.numbers import Unit, format_share, format_value, plural
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.widgets import cells
from dqkit.widgets.bench_screen import NO_TABLE
from dqkit.widgets.forms.controls import Choice
from dqkit.widgets.history import HistoryFigure
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import mark, reveal
from dqkit.widgets.parts.layout import Slot
from dqkit.widgets.parts.markup import Tabs, Text, badge, empty, stats
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.parts.table import FrameTable
from dqkit.widgets.state.past import rejudged
from dqkit.widgets.state.session import Session
from dqkit.widgets.state.subject import BadRows, Subject

_MOST_FINDINGS = 5
_RECORDED = ""
_WAITING = empty("Fill in the form", "The value, status and bad rows appear here as you type.")
_NO_PAST = empty(
    "There is no past to show yet", "The table has no date column. A monitor collects history as it runs."
)


@dataclass(frozen=True)
class _Tried:
    result: Result
    rows: BadRows | None
    pasts: list[tuple[str, str]]
    past: History | str
    """The history, or why there is none."""

    @property
    def failures(self) -> int:
        return _count_alerts(self.past) if isinstance(self.past, History) else int(self.result.status.failed)

    @property
    def title(self) -> str:
        outcome = plural(self.failures, "alert") if isinstance(self.past, History) else self.result.status
        return f"{cells.short(self.result.rule.label)}: {outcome}"


class Preview(Slot):
    def __init__(self, session: Session, notice: NoticeBar) -> None:
        self._session = session
        self._rules: list[Rule] = []
        self._tried: list[_Tried] = []
        self.tabs = Tabs(["0"], lambda at: self._show(self._tried[int(at)]), "dq-segments")
        self.result: Result | None = None
        self.work = Background(notice).add_class("dq-corner")
        self._verdict, self._heading, self._note = Text(), Text("", "dq-heading"), Text()
        self.rows, self.figure = FrameTable(), HistoryFigure(260)
        self._over = Choice("")
        self._over.widget.observe(
            lambda change: None if change.old is None else self.try_rules(self._rules), "value"
        )
        outcome = self._verdict, self._note, self.figure, self._over.widget, self._heading, self.rows
        super().__init__(self.work, self.tabs, *outcome, classes="dq-preview")
        self.clear()

    def clear(self, placeholder: object = _WAITING) -> None:
        self.work.forget()
        self.result = None
        self._verdict.show(placeholder)
        self._note.show()
        self._heading.show()
        self.rows.set_frame(None)
        self.figure.plot(None)
        reveal(self._over.widget, False)
        reveal(self.tabs, False)
        mark(self, "dq-stale", False)

    def try_rules(self, rules: list[Rule]) -> None:
        """With none, the last result stays and is dimmed."""
        self._rules, subject = rules, self._session.subject
        if subject is None:
            self.clear(NO_TABLE)
        elif not rules:
            self.work.forget()
            mark(self, "dq-stale", self.result)
        else:
            attempt = partial(self._try, subject, over=self._over.read())
            self.work.run(
                lambda: list(map(attempt, rules)), self._take, "", self._failed, subject.typing_pause
            )

    def _try(self, subject: Subject, rule: Rule, over: str | None) -> _Tried:
        (result,) = subject.check([rule])
        if result.status is Status.ERROR and not rule.needs_history:
            return _Tried(result, None, [], "")
        has_rows = rule.has_problem_rows and (
            result.value if rule.unit is Unit.VIOLATIONS else result.status.failed
        )
        rows = subject.bad_rows(rule) if has_rows else None
        if not rule.needs_history:
            return _Tried(result, rows, [], "")
        rule, ws, saved = rule.replace(enabled=True), self._session.ws, self._session.saved
        # What anomalies are judged by is more than the value that a run records.
        recorded = rejudged(ws, saved, rule) if ws and saved and not isinstance(rule, Anomalies) else None
        pasts = (
            [("History from the monitor's runs", _RECORDED)] if recorded and len(recorded.periods) > 1 else []
        )
        pasts += [(f"History from the table, by {name}", name) for name in subject.time_columns]
        known = [name for _, name in pasts]
        if not known:
            return _Tried(result, rows, [], _NO_PAST)
        over = over if over in known else known[0]
        try:
            past = subject.backtest(rule, over, self._session.settings) if over else recorded
        except DqError as error:
            return _Tried(result, rows, pasts, empty("The past cannot be shown", error))
        assert past is not None
        if list(past.lines[0].counts) == [Status.ERROR]:
            # What is wrong in every period is wrong with the rule, and is no alert.
            return _Tried(past.lines[0].results[-1], None, pasts, "")
        return _Tried(
            result, rows, pasts, past if past.periods else empty("The past cannot be shown", past.notes()[0])
        )

    def _failed(self, error: Exception) -> None:
        self.clear(cells.verdict(Status.ERROR, "This could not be tried", error))

    def _take(self, tried: list[_Tried]) -> None:
        """Of a template's several rules, the one that fails most is shown first."""
        self._tried, worst = tried, max(range(len(tried)), key=lambda at: tried[at].failures)
        self.tabs.relabel({str(at): each.title for at, each in enumerate(tried)})
        reveal(self.tabs, len(tried) > 1)
        self.tabs.choose(str(worst))

    def _show(self, tried: _Tried) -> None:
        result, past = tried.result, tried.past
        self.result = result
        mark(self, "dq-stale", False)
        if tried.pasts:
            self._over.offer(tried.pasts)
        reveal(self._over.widget, tried.pasts)
        if isinstance(past, History):
            self._verdict.show(_alerts(past))
            counts = {status.capitalize(): f"{n:,}" for status, n in past.lines[0].counts.items()}
            self._note.show(stats(counts) + _last_findings(past))
        else:
            self._verdict.show(cells.verdict(result.status, result.status.capitalize(), result.message))
            self._note.show(past or _figures(result, tried.rows))
        self.figure.plot(past if isinstance(past, History) else None)
        self._show_rows(result, tried.rows)

    def _show_rows(self, result: Result, rows: BadRows | None) -> None:
        if rows:
            self._heading.show(cells.count_bad_rows(rows))
            self.rows.set_frame(rows.frame, rows.checked)
        else:
            groups = None if result.rule.needs_history else result.groups
            self._heading.show("" if groups is None else f"{plural(groups.height, 'group')}, the worst first")
            self.rows.set_frame(None if groups is None else _rounded(groups))


def _rounded(groups: pl.DataFrame) -> pl.DataFrame:
    values = groups["value"]
    return groups.with_columns(values.round_sig_figs(6)) if values.dtype.is_float() else groups


def _figures(result: Result, rows: BadRows | None) -> Markup:
    if result.status is Status.ERROR:
        return Markup()
    rule, counted = result.rule, "Extra copies" if rows and rows.share_a_key else "Bad rows"
    figures: dict[str, Any] = {
        counted if rule.unit is Unit.VIOLATIONS else "Value": format_value(result.value, rule.unit),
        "Share": result.share and format_share(result.share),
        "Expected": rule.threshold and cells.expected(rule),
        "Rows checked": result.rows and f"{result.rows - result.skipped:,}",
    }
    return stats({name: figure for name, figure in figures.items() if figure})


def _last_findings(past: History) -> Markup:
    line = Markup('<div class="dq-finding">{} <span>{}</span></div>')
    found = list(cells.findings(past.lines[0]).items())[-_MOST_FINDINGS:]
    return Markup().join(
        line.format(badge(each.status, past.name_period(period)), each.message) for period, each in found
    )


def _count_alerts(past: History) -> int:
    return sum(count for status, count in past.lines[0].counts.items() if status.failed)


def _alerts(past: History) -> Markup:
    alerts = _count_alerts(past)
    title = f"Would have raised {plural(alerts, 'alert') if alerts else 'no alerts'}"
    errors = [each.message for each in past.lines[0].results if each.status is Status.ERROR]
    about = f"Over {past.about()}" + (f". The last error: {errors[-1]}" if errors else "")
    return cells.verdict(Status.WARNING if alerts else Status.PASSED, title, about)
