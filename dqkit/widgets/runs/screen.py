"""All monitors at a glance, then one's history and runs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial

from markupsafe import Markup

from dqkit.checks.history import History
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.monitors.runs import Runs
from dqkit.widgets import cells
from dqkit.widgets.bench_screen import BenchScreen
from dqkit.widgets.history import HistoryFigure
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Pages, card, stack
from dqkit.widgets.parts.markup import Text, dotted, empty, tag, tagged, two_lines
from dqkit.widgets.parts.screen import Still
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.runs import log
from dqkit.widgets.runs.backfill import BackfillPanel
from dqkit.widgets.runs.detail import RunDetail
from dqkit.widgets.runs.heatmap import Heatmap

_RECHECK_SECONDS = 300


class RunsScreen(BenchScreen):
    title = "Runs"
    needs_workspace = True
    of_one_monitor = False

    def build(self) -> None:
        self.ws = self.session.use_workspace()
        self._chosen = self._followed = ""
        self._overdue: Mapping[str, object] = {}
        self._disabled: set[str] = set()
        self._stamp: object = None
        self._tally, self._heading, self._plotted = Text(), Text(), Text("", "dq-strong")
        self.monitors = Table(
            [
                Col("Last run", log.outcome, "clamp(104px, 17cqw, 168px)"),
                Col("Monitor", self._name_cell),
                Col("Period", log.period, "33%"),
                Col("Failed", log.failed_rules, "72px", numeric=True),
            ],
            key=lambda each: each["monitor"],
            on_click=self.guarded(lambda each: self._choose(each["monitor"])),
            search=lambda each: " ".join(
                str(each[name] or "") for name in ("monitor", "table", "owner", "status")
            ),
            placeholder="Filter by monitor, table, owner or status",
            page_size=5,
            when_empty=empty(
                "No monitors yet", "Save one on the Monitor screen, or make many on the Batch screen."
            ),
        )
        open_cell = self.guarded(self._open_cell)
        self.heatmap, self.figure = Heatmap(self._plot, open_cell), HistoryFigure(240, open_cell)
        self.backfill = BackfillPanel(self, self.session, self.refresh)
        self.runs = log.RunLog(self.ws, self.notice, self.guarded(self.open_run))
        self._reading, self._running = Background(self.notice), Background(self.notice)
        self._run_button = self.button("Run now", lambda: self.run(self._chosen), icon="play")
        backfill = self.button("Backfill", lambda: self._once_saved(self._chosen, self.backfill.begin))
        actions = [self._reading, self._running, backfill, self._run_button]
        history = card(
            self._heading, self.backfill, self.heatmap, self._plotted, self.figure, actions=actions
        )
        self._of_one = reveal(stack(history, self.runs), False)
        self._running_all = Background(self.notice)
        self._run_all_button = self.button("Run all due", self._run_all, icon="play")
        refresh = self.button("Refresh", self.refresh, "quiet", "refresh")
        actions = [self.work, self._running_all, self._run_all_button, refresh]
        self._overview = stack(card(self._tally, self.monitors, actions=actions), self._of_one)
        self.pages = Pages(self._overview)
        self.show(self.pages)

    @cached_property
    def detail(self) -> RunDetail:
        return RunDetail(self, self.session, self.refresh)

    def refresh(self) -> None:
        self.pages.turn_to(self._overview)
        self._read()

    def catch_up(self) -> None:
        if (self.session.follow_disk() or self._stamp != self._take_stamp()) and not self.backfill.work.busy:
            self._read()

    def _take_stamp(self) -> object:
        """A monitor falls overdue with time alone."""
        return self.ws.count_runs(), self.session.names, int(self.ws.now().timestamp() // _RECHECK_SECONDS)

    def _read(self) -> None:
        def read() -> tuple[list[log.Record], Mapping[str, object], set[str]]:
            self._stamp = self._take_stamp()
            disabled = {each.name for each in self.ws.monitors() if not each.enabled}
            return self.ws.overview().to_dicts(), self.ws.overdue(), disabled

        self.work.run(read, lambda found: self._take(*found), "")

    def still(self) -> Still:
        rows = self.monitors.as_records(self.ws.overview().to_dicts())
        return plural(len(rows), "monitor"), rows

    def open_run(self, run_id: str, metric: str | None = None) -> None:
        self.detail.load(self.ws.report(run_id), metric)
        self.pages.turn_to(self.detail)

    def _name_cell(self, each: log.Record) -> Markup:
        late = each["monitor"] in self._overdue and tag("overdue", Status.WARNING)
        name = tagged(
            cells.bold(each["monitor"]), late, each["monitor"] in self._disabled and tag("disabled")
        )
        return two_lines(name, cells.short(dotted(each["table"], each["owner"])))

    def _take(self, monitors: list[log.Record], overdue: Mapping[str, object], disabled: set[str]) -> None:
        self._overdue, self._disabled = overdue, disabled
        monitors.sort(
            key=lambda each: (
                each["monitor"] in disabled,
                not each["blocked"],
                not each["failed"],
                each["monitor"] not in overdue,
                -Status(each["status"] or Status.SKIPPED).rank,
            )
        )
        enabled = [each for each in monitors if each["monitor"] not in disabled]
        counts = {
            "blocked": sum(bool(each["blocked"]) for each in enabled),
            "with failures": sum(bool(each["failed"]) and not each["blocked"] for each in enabled),
            "overdue": len(overdue),
            "passing": sum(each["failed"] == 0 and each["status"] != Status.SKIPPED for each in enabled),
            "not run yet": sum(each["status"] in (None, Status.SKIPPED) for each in enabled),
            "disabled": len(disabled),
        }
        tally = " · ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        self._tally.show(two_lines(plural(len(monitors), "monitor") if monitors else "Monitors", tally))
        self.monitors.set_rows(monitors)
        reveal(self._of_one, monitors)
        names = [each["monitor"] for each in monitors]
        edited = self.session.saved.name if self.session.saved else ""
        wanted, self._followed = self._chosen if edited == self._followed else edited, edited
        if names:
            self._choose(wanted if wanted in names else names[0])

    def _choose(self, name: str) -> None:
        was, self._chosen = self._chosen, name
        same = name == was and self.heatmap.history is not None
        self.monitors.select({"monitor": name})
        if name != was:
            self.notice.clear()
            self._show_history(None, same)
            reveal(self.backfill, self.backfill.work.busy)
        # The other screens follow, unless that would drop edits.
        if not self.session.changed and self.session.saved and self.session.saved.name != name:
            with suppress(DefinitionError):
                self.session.open(name)
                self._followed = name
        self.runs.load(name)
        self._reading.run(lambda: self._history(name), lambda history: self._show_history(history, same), "")

    def _history(self, name: str) -> History | None:
        return self.ws.history(name) if self.ws.monitor(name).rules else None

    def _show_history(self, history: History | None, keep_place: bool) -> None:
        self._heading.show(
            two_lines(f"History of {self._chosen}", history and history.periods and history.about())
        )
        self.heatmap.load(history, keep_place)
        self._plot(self.heatmap.chosen)

    def _plot(self, position: int) -> None:
        history = self.heatmap.history
        self._plotted.show(cells.short(history.labels[position]) if history else "")
        self.figure.plot(history, position)

    def _open_cell(self, run_id: str, position: int) -> None:
        if history := self.heatmap.history:
            self.open_run(run_id, history.rules[position].metric_key)

    def run(self, name: str) -> None:
        self._once_saved(name, self._run_saved)

    def _run_all(self) -> None:

        def ended(outcome: Runs | Exception) -> None:
            self._read()
            if isinstance(outcome, Exception):
                self.notice.fail(outcome)
            elif outcome.problems:
                self.notice.warn("\n".join([outcome.summary, *outcome.problems.values()]))
            else:
                self.notice.done(outcome.summary)

        progress = partial(
            self._running_all.progress_or_stop, "Stopped. The runs that had ended are recorded."
        )
        work = partial(self.ws.run_all, progress=progress)
        self._running_all.run(work, ended, "Running…", ended, disabling=[self._run_all_button])

    def _once_saved(self, name: str, start: Callable[[str], object]) -> None:
        """A run is of the saved monitor, which may not be the one on show."""
        session = self.session
        if not (session.changed and session.saved and session.saved.name == name):
            start(name)
            return
        opening = session.opening
        self.notice.warn(
            f"{name} has unsaved changes, and only what is saved is run.",
            {
                "Save them first": lambda: self.save(lambda: start(session.draft.get("name"))),
                "Use the saved one": lambda: start(name),
            },
            lambda: session.opening == opening and session.changed,
        )

    def _run_saved(self, name: str) -> None:
        run = partial(self.ws.run, name, data=self.session.data_for(self.ws.monitor(name)))
        self._running.run(
            lambda: self.session.home.do(run).run_id, self.open_run, "Running…", disabling=[self._run_button]
        )
