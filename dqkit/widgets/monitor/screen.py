"""A monitor's settings, edited in place in the session's draft."""

from collections.abc import Callable, Mapping
from typing import Any

from markupsafe import Markup

from dqkit.checks.presenting import as_html
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import plural
from dqkit.monitors import DataSource, Monitor
from dqkit.widgets import cells
from dqkit.widgets.alerts.subscriptions import SubscriptionsEditor
from dqkit.widgets.as_of import AsOf
from dqkit.widgets.bench_screen import BenchScreen
from dqkit.widgets.deadlines.triggers import TriggerPanel
from dqkit.widgets.forms.choosing import as_words
from dqkit.widgets.forms.controls import Choice, picked, typed
from dqkit.widgets.forms.form import Form
from dqkit.widgets.monitor.policy import PolicyGrid
from dqkit.widgets.monitor.scope import ScopePreview
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import mark, reveal
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.layout import Slot, card, columns, row, stack
from dqkit.widgets.parts.markup import Text, dotted
from dqkit.widgets.parts.notice import Offers
from dqkit.widgets.parts.screen import Still
from dqkit.widgets.sources import SourceEditor, refuse_pasted_secret
from dqkit.widgets.state.code import monitors_code
from dqkit.widgets.state.saving import Seen, delete_as_seen, put_back, see, users_of

_UNHINTED = ("source", "table", "scope", "every")
_RESTART = "Under another table, time column, scope, cycle or time zone, the history starts anew."


class MonitorScreen(BenchScreen):
    title = "Monitor"

    def build(self) -> None:
        session = self.session
        self._listed_source: object = None
        self._tested: object = None
        self.form = Form(
            Monitor,
            session.draft,
            fields=["name", "owner", "source", "table", "over", "every", "scope"],
            more=[
                "timezone",
                "tags",
                "delay",
                "lookback",
                "wakes_on",
                "closed",
                "description",
                "retain_days",
                "enabled",
            ],
            wide=["scope", "closed", "description"],
            hints={"over": "A run checks the last whole cycle.", **dict.fromkeys(_UNHINTED, "")},
            options={"table": [], "scope": []},
            controls={
                "source": Choice("Source", [("None", None)]),
                "every": Choice("Cycle", cells.CYCLES),
                "over": picked("Time column", placeholder="None"),
                "closed": typed("Closed on", "e.g. sat, sun, US", unparse=as_words),
            },
            on_change=self.guarded(self._edited),
        )
        self.scope = ScopePreview(session, self.notice, self._offer_dates)
        self.form.put_under("scope", self.scope)
        self._listing, self._restart = Background(self.notice), Text(_RESTART, "dq-problem")
        self.source_editor = SourceEditor(session, self._use_source)
        self.policy = PolicyGrid(lambda policy: self._set(policy=policy))
        self._folder = typed("Workspace folder", session.folder)
        self._folder.on_edit(lambda: setattr(session, "folder", self._folder.read() or "quality"))
        self._delete = self.button("Delete", self._delete_monitor, "danger")
        self._trigger, self._report, self.code = Slot(), Text(), CodeView()
        self.subscriptions = SubscriptionsEditor(
            subject=lambda: self.monitor,
            on_change=lambda: self._set(subscriptions=self.subscriptions.subscriptions),
            on_form=session.tell,
        )
        session.forms.append(self.subscriptions)
        self._testing, self._as_of = Background(self.notice), AsOf.of_session(session, self._edited)
        self._test = self.button("Test run", self._test_run, icon="play")
        save = self.button("Save monitor", self.save, "primary")
        buttons = row(self._folder.widget, save, self._delete, classes="dq-bottom")
        add_source = self.button("Add source", self.source_editor.begin, "quiet", "plus")
        settings = card(
            "What is checked", self.form, self._listing, self._restart, buttons, actions=[add_source]
        )
        policy = card("Policy", self.policy, hint="A block stops the job that ran the monitor.")
        test = card(
            "Test run", self._testing, self._report,
            hint="It sends no alerts, and is never a baseline.", actions=[self._as_of, self._test],
        )  # fmt: skip
        code = card("Code", self.code, hint="Running it rebuilds this monitor.")
        both = columns(settings, stack(policy, self._trigger))
        self.show(self.source_editor, both, self.subscriptions, test, code)

    def refresh(self) -> None:
        session, ws = self.session, self.session.ws
        if self.form.draft is not session.draft:
            self._testing.forget()
            self._report.show()
        source, names = session.draft.get("source"), ws.names(DataSource) if ws else []
        self.form.set_choices("source", [("None", None), *names])
        self.form.load(session.draft)
        self.form.controls["table"].widget.placeholder = "The data given" if session.has_data else "A path"
        self.form.controls["timezone"].widget.placeholder = "This machine's"
        self.policy.load(session.draft.get("policy"))
        if ws and not self._trigger.children:
            self._trigger.show(TriggerPanel(ws, self._triggered))
        self.subscriptions.ws = ws
        self.subscriptions.load(session.draft.get("subscriptions"))
        self.subscriptions.refresh()
        for panel in self._trigger.children:
            panel.load(session.saved)
        reveal(self._folder.widget, not ws)
        reveal(self._delete, session.saved)
        self._follow(source)

    def still(self) -> Still:
        monitor, (count, rules) = self.monitor, super().still()
        return dotted(
            monitor.name, monitor.table_label, monitor.full_scope, count
        ) if monitor else count, rules

    def save(self, then: Callable[[], object] | None = None) -> None:
        self.form.submit()
        super().save(then)

    def _offer_dates(self, scopes: Mapping[str, str]) -> None:
        self.form.controls["over"].widget.offer(dict.fromkeys(scopes, ""))
        undated = self.session.draft.get("over")
        self.form.controls["scope"].widget.offer(
            {} if undated else dict.fromkeys(scopes.values(), "the day before")
        )

    def _triggered(self, stored: Monitor) -> None:
        self.session.take_trigger(stored)
        self._edited()

    def _set(self, **fields: object) -> None:
        self.form.update(**fields)
        self._edited()

    def _edited(self) -> None:
        refuse_pasted_secret(self, self.form, "table")
        self.session.tell()
        self._follow(self.session.draft.get("source"))

    def _follow(self, source: str | None) -> None:
        self.code.set_code(monitors_code([self.monitor] if self.monitor else []))
        mark(self._report, "dq-stale", self._tested != (self.monitor, self.session.subject))
        self.scope.refresh()
        reveal(self._restart, self.session.restarts_history)
        ws, offer = self.session.ws, self.form.controls["table"].widget.offer
        if source != self._listed_source:
            self._listed_source = source
            offer([])
            self._listing.forget()
            if ws and source:
                self._listing.run(lambda: _described(ws.tables(source)), offer, "Listing tables…")

    def _use_source(self, name: str) -> None:
        self.session.draft.update(source=name)
        self._listed_source = None
        self.session.tell()
        self.refresh()
        self.notice.done(f"Added the source {name}. Now choose one of its tables.")

    def _test_run(self) -> None:
        self._as_of.check()
        self.form.submit()
        session, monitor = self.session, self.monitor
        if monitor is None:
            self.notice.warn("Correct the monitor's settings first.")
            return
        ws, at = session.ws, session.at
        data = session.data if session.has_data and not monitor.table else None
        self._report.show()
        mark(self._report, "dq-stale", False)

        self._tested = monitor, (subject := session.subject)
        if ws is None and subject is None:
            raise DefinitionError("Choose a table first.")

        def report() -> Markup:
            if ws is None:
                assert subject is not None
                return Markup(subject.report(monitor.rules, monitor.policy))
            return Markup(as_html(ws.test_run(monitor, at, data=data), peek=True, most_passing=10))

        self._testing.run(lambda: session.home.do(report), self._report.show, "Running…")

    def _delete_monitor(self) -> None:
        session, ws = self.session, self.session.use_workspace()
        assert session.saved is not None
        seen = see(ws, Monitor, name := session.saved.name)
        saved, users = seen.definition, users_of(ws, seen.definition)
        effects: list[Any] = [
            f"Delete {name} and its {plural(len(saved.rules), 'rule')}? Its history is kept.",
            saved.after and f"Nothing will be checked after {', '.join(saved.after)}.",
            users and f"It is named by {users}.",
            session.is_behind and "Its file holds changes that are not shown here.",
            session.changed and "Your unsaved changes go too.",
        ]
        offers: Offers = {"Delete it": lambda: self._remove(seen), "Keep it": bool}
        self.notice.warn(" ".join(filter(None, effects)), offers)

    def _remove(self, seen: Seen) -> None:
        ws, saved = self.session.use_workspace(), seen.definition

        def restore() -> None:
            put_back(ws, saved)
            if self.session.changed:
                self.session.tell()
                self.lasting.done(f"{saved.name} is back.")
            else:
                self.session.open(saved.name)
                self.go("Monitor") if self.go else self.refresh()

        delete_as_seen(ws, seen)
        self.open_monitor(None)
        self.lasting.done(f"Deleted {saved.name}. Its history is kept.", {"Undo": restore})


def _described(tables: Mapping[str, str | None]) -> dict[str, str]:
    return {name: (about or "")[:40] for name, about in tables.items()}
