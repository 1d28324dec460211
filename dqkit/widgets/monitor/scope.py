"""Which rows a run would check."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from markupsafe import Markup

from dqkit.checks.result import Result
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.rules.base import listed
from dqkit.rules.kinds.completeness import RowCount
from dqkit.widgets import cells
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.layout import Slot
from dqkit.widgets.parts.markup import Text, callout
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.state.session import Session
from dqkit.widgets.state.subject import Subject

_CHECKS = Markup("A run as of {} checks <code>{}</code>: {}")
_NO_TABLE = "With no table, each run is handed its data: ws.run(name, data=frame)."


@dataclass(frozen=True)
class _Found:
    subject: Subject
    count: Result
    scopes: Mapping[str, str]
    later: str | None
    failing: list[Result]


class ScopePreview(Slot):
    """`offer` gets the table's columns of dates, each with its scope of one day."""

    def __init__(
        self, session: Session, notice: NoticeBar, offer: Callable[[Mapping[str, str]], object]
    ) -> None:
        self._session, self._offer = session, offer
        self.work, self._line = Background(notice), Text()
        super().__init__(self._line, self.work, classes="dq-tight")

    def refresh(self) -> None:
        if subject := self._session.subject:
            pause = subject.typing_pause
            self.work.run(lambda: self._count(subject), self._take, "Counting rows…", self._failed, pause)
        else:
            self.work.forget()
            self._line.show(callout(Status.MEASURED, _NO_TABLE))

    def _count(self, subject: Subject) -> _Found:
        (count,) = subject.check([RowCount()])
        # Limits that were written for the whole table may not suit one partition of it.
        enabled = [rule for rule in self._session.rules if rule.enabled]
        tried = subject.check(enabled) if subject.is_cheap and subject.scope and count.value else []
        scopes, failing = subject.daily_scopes, [result for result in tried if result.status.failed]
        dated = self._session.settings.over or next((n for n in scopes if scopes[n] == subject.scope), None)
        column = dated if count.value == 0 and not self._session.at else None
        return _Found(subject, count, scopes, column and subject.day_after_last(column), failing)

    def _take(self, found: _Found) -> None:
        self._offer(found.scopes)
        count, subject = found.count, found.subject
        if found.later:
            # Yesterday is not in the data, so look at it as of the day after its last.
            self._session.set_time(found.later)
            self.refresh()
        elif count.value is None:
            self._failed(count.message)
        else:
            rows = plural(int(count.value), "row")
            said = f"Each run checks the whole table: {rows}."
            if subject.partition:
                said = _CHECKS.format(cells.when(subject.at), subject.partition, f"{rows}.")
            if found.failing:
                labels = listed(tuple(cells.short(each.rule.label) for each in found.failing), most=3)
                said += f" {plural(len(found.failing), 'rule')} would fail there: {labels}."
            tone = Status.LEARNING if count.value and not found.failing else Status.WARNING
            self._line.show(callout(tone, said))

    def _failed(self, error: object) -> None:
        self._line.show(callout(Status.CRITICAL, error))
