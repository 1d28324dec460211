"""The rules as a list, each with what it makes of the table today."""

from collections import Counter
from collections.abc import Callable, Collection

from markupsafe import Markup

from dqkit.checks.result import Result
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.widgets import cells
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import Widget, reveal
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.layout import Slot, card
from dqkit.widgets.parts.markup import Text, action, badge, empty, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.state.code import rules_code
from dqkit.widgets.state.keyed import Keyed
from dqkit.widgets.state.session import Session

Listed = Keyed[Rule]
_ACTIONS = action("Duplicate", "duplicate") + action("Delete", "delete")


class RuleListing(Slot):
    def __init__(
        self,
        screen: Screen,
        session: Session,
        edit: Callable[[Listed], object],
        duplicate: Callable[[Listed], object],
        actions: list[Widget],
    ) -> None:
        self._session, self._notice = session, screen.notice
        self._listed = session.rules
        self._ranks: dict[int, int] = {}
        self._pointed_at: Listed | None = None
        self._common_error: str | None = None
        self._results: dict[int, Result] = {}
        self.work, self._heading, self.code = Background(screen.notice), Text(), CodeView()
        self.table = Table(
            [
                Col("Status", self._status, "104px"),
                Col("Rule", self._label),
                Col("Value", lambda each: cells.value_cell(self._result(each)), "88px", numeric=True),
                Col("Expected", lambda each: cells.short(cells.expected(each.item)), "21%", spare=True),
                Col("", lambda _: _ACTIONS, "132px", numeric=True),
            ],
            key=lambda each: each.key,
            on_click=screen.guarded(edit),
            bulk=[
                screen.button("Enable", lambda: self._change("Enabled {}.", enabled=True)),
                screen.button("Disable", lambda: self._change("Disabled {}.", enabled=False)),
                screen.button("Make strong", lambda: self._change("Made {} strong.", severity="strong")),
                screen.button("Make weak", lambda: self._change("Made {} weak.", severity="weak")),
                screen.button("Delete", lambda: self._delete(self._keys()), "danger"),
            ],
            actions={
                "duplicate": screen.guarded(duplicate),
                "delete": screen.guarded(lambda each: self._delete([each.key])),
            },
            search=lambda each: f"{each.item.label} {each.item.kind} {self._status(each).striptags()}",
            placeholder="Filter by name, column, kind or status",
            when_empty=empty(
                "No rules yet", "Add one from a template, or tick the suggestions on the Explore screen."
            ),
        )
        self._undo = screen.button("Undo", self.undo, "quiet").add_class("dq-repeats")
        self._redo = screen.button("Redo", self._redo_last, "quiet").add_class("dq-repeats")
        self._again = screen.button("Check again", self._check_again, "quiet")
        self._code_card = card("Code", self.code, hint="Running it rebuilds these rules.")
        actions = [self._undo, self._redo, self._again, *actions]
        super().__init__(card(self._heading, self.table, self.work, actions=actions), self._code_card)

    def refresh(self) -> None:
        rules, subject = self._session.rules, self._session.subject
        if self._listed is not rules:
            self.table.start_over()
        self._listed = rules
        self.code.set_code(rules_code(rules.rules))
        reveal(self._code_card, rules)
        reveal(self._undo, rules.earlier)
        reveal(self._redo, rules.later)
        reveal(self._again, rules and subject and not self._session.has_data_in_memory)
        self._take([])
        self.work.forget()
        if subject and (enabled := [rule for rule in rules if rule.enabled]):
            self.work.run(lambda: subject.check(enabled), self._take, "Checking…", self._failed)

    def undo(self) -> None:
        self._session.rules.undo()
        self.refresh()

    def _redo_last(self) -> None:
        self._session.rules.redo()
        self.refresh()

    def _check_again(self) -> None:
        self._session.forget_measurements()
        self.refresh()

    def _failed(self, error: Exception) -> None:
        self._take([Result(rule, Status.ERROR, str(error)) for rule in self._session.rules if rule.enabled])

    def _take(self, results: list[Result]) -> None:
        self._results = {id(result.rule): result for result in results}
        # What is wrong with the table, and so with every rule, is said once.
        errors = Counter(result.message for result in results if result.status is Status.ERROR)
        self._common_error = next(
            (said for said, count in errors.items() if count > max(1, len(results) / 2)), None
        )
        if self._common_error:
            self._notice.fail(self._common_error)
        counts = Counter(result.status for result in sorted(results, key=lambda each: -each.status.rank))
        tally = " · ".join(f"{count:,} {status}" for status, count in counts.items())
        count, subject = len(self._session.rules), self._session.subject
        if tally and subject and not self._session.has_data_in_memory:
            tally += f" · read at {subject.read_at:%H:%M}"
        self._heading.show(
            two_lines(plural(count, "rule") if count else "Rules", tally or Markup("&nbsp;" * bool(count)))
        )
        # The filter also reads the statuses, which are only known now.
        self._rank(results)

    def _rank(self, results: list[Result]) -> None:
        """Failures first. While the rules are checked again, they stay where they were."""
        entries = self._session.rules.entries
        if results:
            ranks = {id(each.rule): each.status.rank for each in results if each.status.failed}
            self._ranks = {key: ranks.get(id(rule), 0) for key, rule in entries}
        self.table.set_rows(sorted(entries, key=lambda each: -self._ranks.get(each.key, 0)))
        if self._pointed_at:
            self.table.select(self._pointed_at)
            self._pointed_at = None if results else self._pointed_at

    def point_at(self, listed: Listed) -> None:
        """Bring a rule into view, and keep it there when its result moves it."""
        self.table.filter.value, self._pointed_at = "", listed if self.work.busy else None
        self.table.select(listed)

    def _result(self, listed: Listed) -> Result | None:
        return self._results.get(id(listed.item))

    def _status(self, listed: Listed) -> Markup:
        if not listed.item.enabled:
            return badge(Status.SKIPPED, "disabled")
        if self._session.subject is None:
            return badge(Status.SKIPPED, "not tried")
        return cells.status_cell(self._result(listed))

    def _label(self, listed: Listed) -> Markup:
        result = self._result(listed)
        error = result.message if result and result.status is Status.ERROR else None
        return cells.rule_cell(listed.item, None if error == self._common_error else error)

    def _keys(self) -> set[int]:
        return {each.key for each in self.table.ticked_in_view}

    def _change(self, said: str, **fields: object) -> None:
        self._did(said, self._session.rules.change(self._keys(), **fields))

    def _delete(self, keys: Collection[int]) -> None:
        self._did("Deleted {}.", self._session.rules.remove(keys))

    def _did(self, said: str, count: int) -> None:
        after = self._session.rules.entries
        self.refresh()
        if count:
            undo, holds = {"Undo": self.undo}, lambda: self._session.rules.entries is after
            self._notice.done(said.format(plural(count, "rule")), undo, holds)
        else:
            self._notice.done("Nothing needed changing.")
