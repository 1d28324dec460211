"""The Explore screen: what each column holds, and the rules that suggest themselves."""

from collections.abc import Callable, Sequence

from markupsafe import Markup

from dqkit.checks.result import Result
from dqkit.core.numbers import Unit, plural
from dqkit.core.status import Status
from dqkit.explore.columns import ColumnProfile
from dqkit.explore.profile_view import line_for
from dqkit.explore.suggest import Suggestions
from dqkit.rules.base import Rule, listed
from dqkit.sources.base import Source
from dqkit.widgets import cells
from dqkit.widgets.bench_screen import NO_TABLE, BenchScreen
from dqkit.widgets.forms.controls import Choice
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import mark, reveal
from dqkit.widgets.parts.layout import card, columns, row
from dqkit.widgets.parts.markup import Text, action, badge, dotted, empty, two_lines
from dqkit.widgets.parts.screen import MOST_STILL_ROWS, Still
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.state.subject import Subject
from dqkit.widgets.watch_offer import WatchOffer

_SUGGEST_FIRST = 40
_WHOLE = ("For the table as a whole", None)
_UNREAD = empty("The table could not be read", "The message above says why.")


class ExploreScreen(BenchScreen):
    title = "Explore"

    def build(self) -> None:
        self._subject: Subject | None = None
        self._results: dict[int, Result] = {}
        self._suggested: Sequence[Rule] = ()
        self._day_after_last: str | None = None
        self._most: int | None = _SUGGEST_FIRST
        self._about = Text(two_lines("Columns"))
        self.columns = Table(
            [
                Col("Column", self._name_cell),
                Col("Missing", self._profiled(cells.missing_cell), "72px", numeric=True),
                Col("Distinct", self._profiled(cells.distinct_cell), "76px", numeric=True, spare=True),
                Col("Values", self._profiled(cells.values_cell), "42%"),
                Col("", lambda _: action("+ Rule", "rule") if self.go else "", "64px", numeric=True),
            ],
            key=int,
            actions={"rule": self.guarded(self._start_rule)},
            search=self._name,
            placeholder="Filter columns",
            on_page=self._profile_page,
            page_size=12,
        )
        self.suggestions = Table(
            [
                Col("Rule, and why", lambda rule: cells.rule_cell(rule, rule.description)),
                Col("On this data", self._today, "124px"),
            ],
            on_tick=self._count_ticked,
            on_page=self._count_ticked,
            search=lambda rule: rule.label,
            placeholder="Filter suggestions",
            page_size=12,
        )
        self._suggesting = Background(self.notice)
        self._add = self.button("Add rules", self._add_ticked, "primary")
        self._over = Choice("", [_WHOLE]).on_edit(self._suggest)
        self._wider = self.button("Suggest for all columns", self._suggest_for_all, "quiet")
        self._again, self._left_out = (
            self.button("Read again", self._read_again, "quiet"),
            Text("", "dq-hint"),
        )
        options = row(reveal(self._over.widget, False), reveal(self._wider, False))
        self._suggestions_card = card(
            "Suggested rules", options, self._suggesting, self.suggestions, self._left_out,
            hint="Each was tried on every row.", actions=[self._add],
        )  # fmt: skip
        self.watch = WatchOffer(self, self.refresh)
        both = columns(card(self._about, self.columns, actions=[self._again]), self._suggestions_card)
        self.show(self.watch, both.add_class("dq-explore-columns"))
        self._count_ticked()

    def refresh(self) -> None:
        subject = self.session.subject
        self._offer_watching()
        if subject is not None and subject is self._subject:
            self._list_suggestions()
            return
        self._subject, self._most = None, _SUGGEST_FIRST
        self.notice.clear()
        self._suggesting.forget()
        self.work.forget()
        self._clear("" if subject else NO_TABLE)
        reveal(self._again, subject and not self.session.has_data_in_memory)
        if subject:
            first_page = range(self.columns.pager.size)
            self.work.run(
                lambda: subject.profile(first_page[: len(subject.names)]),
                lambda _: self._opened(subject),
                "Reading the table…",
                self._failed,
            )

    def still(self) -> Still:
        if self.rules or not isinstance(data := self.session.data, Source):
            return super().still()
        names = data.schema.names
        first = [data.schema.find(name) for name in names[:MOST_STILL_ROWS] if names.count(name) == 1]
        return plural(len(data.schema), "column"), [{"Column": c.name, "Type": c.type} for c in first]

    def _offer_watching(self) -> None:
        self.watch.refresh()
        mark(self._add, "dq-primary", not self.watch.stands)

    def _read_again(self) -> None:
        self.session.forget_measurements()
        self.refresh()

    def _clear(self, placeholder: object) -> None:
        self._suggested = ()
        reveal(self._suggestions_card, False)
        self._about.show(two_lines("Columns"))
        for table in (self.columns, self.suggestions):
            table.when_empty = placeholder
            table.start_over()
        self._count_ticked()

    def _failed(self, error: Exception) -> None:
        scope = self.session.settings.full_scope
        self.notice.warn(
            f"{error} The monitor's scope is {scope}." if scope else str(error), {"Try again": self.refresh}
        )
        self._subject = None
        self._clear(_UNREAD)
        reveal(self.watch, False)

    def _opened(self, subject: Subject) -> None:
        self._subject, width = subject, len(subject.names)
        rows = next((each.rows for each in subject.profiles.values()), 0)
        about = [plural(rows, "row"), plural(width, "column"), subject.partition]
        about += [f"read at {subject.read_at:%H:%M}"] * (not self.session.has_data_in_memory)
        about += ["≈ marks an estimate"] * any(each.approximate for each in subject.profiles.values())
        self._about.show(two_lines("Columns", dotted(*about)))
        reveal(self._suggestions_card)
        self.columns.set_rows(range(width))
        self._profile_page()
        self._suggest()

    def _name(self, position: int) -> str:
        return self._subject.names[position] if self._subject else ""

    def _name_cell(self, position: int) -> Markup:
        known = self._subject and self._subject.profiles.get(position)
        kind = line_for(known)["type"] if known else None
        return two_lines(cells.bold(self._name(position)), kind)

    def _profiled(self, cell: Callable[[ColumnProfile], object]) -> Callable[[int], object]:
        def shown(position: int) -> object:
            known = self._subject and self._subject.profiles.get(position)
            return cell(known) if known else cells.PENDING

        return shown

    def _profile_page(self) -> None:
        subject, page = self._subject, self.columns.on_screen
        if subject and not subject.profiles.keys() >= set(page):
            self.work.run(lambda: subject.profile(page), lambda _: self.columns.redraw(), "")

    def _start_rule(self, position: int) -> None:
        if self.go:
            self.go("Rules").pick_template(self._name(position))

    def _suggest_for_all(self) -> None:
        self._most = None
        self._suggest()

    def _suggest(self) -> None:
        if subject := self._subject:
            over, most = self._over.read(), self._most

            def look() -> Suggestions:
                by = over if over in subject.time_columns else None
                self._day_after_last = by and subject.day_after_last(by)
                return subject.suggest(most, by)

            self._suggesting.run(look, lambda found: self._take(subject, found), "Looking for patterns…")

    def _take(self, subject: Subject, found: Suggestions) -> None:
        time_columns, doubts = subject.time_columns, listed(tuple(subject.doubts))
        self._left_out.show(doubts and f"Nothing is suggested for {doubts}. The list of columns says why.")
        self._results = {id(result.rule): result for result in found.report}
        self._suggested = found
        self._over.offer(
            [_WHOLE, *((f"For each day of {n}, with rules on history", n) for n in time_columns)]
        )
        reveal(self._over.widget, time_columns)
        self._wider.description = f"These are for the first {self._most}. Suggest for all columns"
        reveal(self._wider, self._most and len(subject.names) > self._most)
        self._list_suggestions()
        self.suggestions.tick(self.suggestions.rows)

    def _list_suggestions(self) -> None:
        if not self._suggesting.busy:
            done = "They are all among your rules" if self._suggested else "Nothing to suggest"
            self.suggestions.when_empty = empty(done, "Write more of your own on the Rules screen.")
        failing = {key for key, result in self._results.items() if result.status.failed}
        new = (rule for rule in self._suggested if not self.session.rules.has(rule))
        self.suggestions.set_rows(sorted(new, key=lambda rule: id(rule) not in failing))
        self._count_ticked()

    def _today(self, rule: Rule) -> Markup:
        if (result := self._results.get(id(rule))) is None:
            return badge(Status.LEARNING, "on history")
        if result.rule.unit is Unit.VIOLATIONS and result.value:
            return badge(result.status, f"{result.value:,} bad")
        return badge(result.status)

    def _count_ticked(self) -> None:
        count = len(self.suggestions.ticked_in_view)
        self._add.description = f"Add {plural(count, 'rule') if count else 'rules'}"
        self._add.disabled = not count

    def _add_ticked(self) -> None:
        ticked = set(map(id, self.suggestions.ticked_in_view))
        added, said = self.session.rules.add(rule for rule in self._suggested if id(rule) in ticked), []
        if over := self._over.read():
            said.append(self._check_by_day(over))
        self._list_suggestions()
        self._offer_watching()
        shown = self.go("Rules") if self.go else self
        said += ["Click one to edit it, or to see its bad rows."] * bool(self.go)
        shown.notice.done(" ".join(filter(None, [f"Added {plural(added, 'rule')}.", *said])))

    def _check_by_day(self, column: str) -> str:
        """Rules that were made for one day would mean nothing on the whole table."""
        session, scope = self.session, self._subject and self._subject.daily_scopes.get(column)
        if not scope or session.follows_time:
            return ""
        if session.saved:
            return f"They are for one day at a time. On the Monitor screen, make {column} the time column."
        session.draft.update(**{"over": column} if session.draft.get("scope") else {"scope": scope})
        session.set_time(self._day_after_last)
        return f"The monitor now checks one day of {column} at a time."
