"""What the screens of one workbench share: a table, a monitor in the making, and perhaps a workspace."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from dqkit.core.errors import DefinitionError, DqError
from dqkit.core.partitions import resolve
from dqkit.core.periods import moment, zone
from dqkit.core.tables import FileRef, TableRef, table_name
from dqkit.engine.scoped_table import Opener
from dqkit.monitors import Monitor, Run
from dqkit.monitors.places import anchored, dated_path
from dqkit.rules.base import Rule
from dqkit.rules.files import rule_list
from dqkit.rules.other_tables import unvetted_tables
from dqkit.sources.open import open_source
from dqkit.widgets.forms.draft import FormDraft
from dqkit.widgets.state.past import as_it_ran
from dqkit.widgets.state.rule_list import RuleList
from dqkit.widgets.state.saving import Seen, save_as_seen
from dqkit.widgets.state.subject import Subject
from dqkit.widgets.state.threads import Home

if TYPE_CHECKING:
    from dqkit.workspace import Workspace

_SUBJECT_FIELDS = ("source", "table", "base", "full_scope", "timezone")
_MOST_RUNS_READ = 1_000


class OpenForm(Protocol):
    """A form for a part of the monitor, such as a rule, that is not in the monitor until it is applied."""

    noun: str

    @property
    def unapplied(self) -> bool: ...
    def apply(self) -> None: ...
    def drop(self) -> None: ...


class Session:
    """`data` is a table that no definition can name, such as a frame. It is for monitors with no table."""

    draft: FormDraft[Monitor]
    """The monitor's fields, but for its rules."""
    saved: Monitor | None
    """The monitor as it was opened or last saved."""
    revision: str
    """That of the file which `saved` came from."""
    _last_valid: Monitor
    _clean: tuple[Monitor | None, tuple[Rule, ...]]
    rules: RuleList
    at: str | None
    """The time that previews and test runs are made as of, if it is not now."""

    def __init__(
        self, data: Any = None, rules: Any = None, *, workspace: Any = None, monitor: str | None = None
    ) -> None:
        if _is_workspace(data):
            data, workspace = None, data
        self.of_the_workspace = data is None and rules is None and monitor is None
        """Whether it was opened on no table or monitor in particular."""
        self.ws: Workspace | None = None
        self.listeners: list[Callable[[], object]] = []
        self.folder = "quality"
        """Where saving makes a workspace, if there is none."""
        self.forms: list[OpenForm] = []
        self.opening = 0
        """Counts the monitors that were opened. What was offered for one is not for the next."""
        self._subject: tuple[object, Subject] | None = None
        self._table, self.home = _nameable(data), Home(data)
        self._fed = {monitor}
        """The saved monitors that `data` is for. In any other it would spoil the history."""
        self.data = data if self._table is None else None
        if self.data is not None and not isinstance(data, TableRef):
            self.data = open_source(data)
        if workspace is not None:
            self.use_workspace(workspace)
        self.namesake = None if monitor else self._saved_for_the_table()
        """A monitor that was saved for the given table before."""
        if monitor is not None:
            self.open(monitor)
        elif self.namesake and rules is None:
            self.open(self.namesake)
        else:
            self.start_new()
            if data is None and rules is None and (names := self.names):
                with suppress(DefinitionError):
                    self.open(names[0])
        given = [rule for rule in rule_list(rules or []) if not self.saved or rule not in self.saved.rules]
        self.rules = RuleList([*self.rules, *self._vetted(given)], self.tell, self._vetted)

    @property
    def names(self) -> list[str]:
        return self.ws.names(Monitor) if self.ws else []

    @property
    def monitor(self) -> Monitor | None:
        """The monitor as it stands, or None while one of its fields is wrong."""
        return self.draft.value and self.draft.value.replace(rules=self.rules.rules)

    @property
    def unapplied(self) -> bool:
        return any(form.unapplied for form in self.forms)

    @property
    def is_behind(self) -> bool:
        """Whether the monitor's file has changed since it was opened or saved here."""
        return bool(self.ws and self.saved and self.ws.revision(Monitor, self.saved.name) != self.revision)

    @property
    def changed(self) -> bool:
        return self.unapplied or (self.draft.value, self.rules.rules) != self._clean

    @property
    def restarts_history(self) -> bool:
        """Whether an edit changes the rows or the periods that the saved monitor's history is of."""
        edited, saved = self.draft.value, self.saved
        if not (edited and saved and saved.rules):
            return False
        edited = edited.replace(name=saved.name, timezone=edited.timezone or saved.timezone)
        return edited.series(saved.rules[0]) != saved.series(saved.rules[0])

    @property
    def has_data(self) -> bool:
        return self.data is not None and (self.saved is None or self.saved.name in self._fed)

    @property
    def has_data_in_memory(self) -> bool:
        """Whether the table is a frame that was handed over, which nobody else changes."""
        return self._last_valid.table is None and getattr(self.data, "in_memory", False)

    @property
    def follows_time(self) -> bool:
        return bool(self.draft.value and _is_dated(self.draft.value))

    @property
    def settings(self) -> Monitor:
        """The monitor without its rules. While a field is wrong, it is the last that was right."""
        self._last_valid = self.draft.value or self._last_valid
        return self._last_valid

    @property
    def subject(self) -> Subject | None:
        """The table to try rules on, if any."""
        monitor = self.settings
        if monitor.table is None and not self.has_data:
            return None
        key = (self.at, self.has_data, *(getattr(monitor, name) for name in _SUBJECT_FIELDS))
        if self._subject is None or self._subject[0] != key:
            self._subject = key, self.subject_of(monitor, self.moment(), monitor.full_scope, self.data)
        return self._subject[1]

    def moment(self) -> datetime:
        local = self._last_valid.zone
        return moment(self.at or (self.ws.now() if self.ws else None), local)

    def set_time(self, at: str | None) -> None:
        moment(at, zone())
        self.at = at
        self.tell()

    def _vetted(self, rules: list[Rule]) -> list[Rule]:
        """The editor makes a rule the user's own, so one from a file must be within reach before that."""
        if not any(any(unvetted_tables(rule)) for rule in rules):
            return rules
        from dqkit.monitoring.sources import vetted_rules

        return vetted_rules(self.ws, self._last_valid, rules)

    def subject_of(self, monitor: Monitor, at: datetime, scope: str | None, data: Any) -> Subject:
        """`data` stands in if the monitor has no table."""
        table, opener = partial(monitor.table_at, at), cast(Opener, open_source)
        if self.ws:
            from dqkit.monitoring.sources import opener_of, table_of

            table, opener = partial(table_of, self.ws, monitor, at=at), opener_of(self.ws, monitor)
        is_given = monitor.table is None and data is not None
        return Subject((lambda: data) if is_given else table, at, scope, opener, self.home)

    def subject_of_run(self, run: Run) -> Subject:
        """The table and the partition that the run checked."""
        monitor = as_it_ran(self.use_workspace(), run)
        # The scope also leads to earlier partitions, but may have been edited since.
        scope = monitor.full_scope
        scope = scope if scope and resolve(scope, run.at) == run.partition else run.partition
        return self.subject_of(monitor, run.at, scope, self.data_for(monitor))

    def data_for(self, monitor: Monitor) -> Any:
        """What to hand a saved monitor's run as `data=`."""
        if monitor.table is not None:
            return None
        if monitor.name not in self._fed:
            raise DefinitionError(
                f"The monitor {monitor.name!r} has no table. Choose one on the Monitor screen, or open it "
                f"with its data: dq.workbench(frame, workspace=ws, monitor={monitor.name!r})."
            )
        return self.data

    def forget_measurements(self) -> None:
        self._subject = None

    def follow_table(self) -> bool:
        """Forget what was measured if the table's files have changed, and say whether they have."""
        if outdated := bool(self._subject and self._subject[1].is_outdated):
            self.forget_measurements()
        return outdated

    def tell(self) -> None:
        for listener in self.listeners:
            listener()

    def use_workspace(self, workspace: Any = None) -> "Workspace":
        if self.ws is None:
            from dqkit.workspace import Workspace

            self.ws = workspace if _is_workspace(workspace) else Workspace(workspace or self.folder)
        return self.ws

    def change_workspace(self, ws: "Workspace") -> None:
        """A monitor that was never saved comes along."""
        self.ws = ws
        self.forget_measurements()
        if self.saved or not (self.changed or self.subject):
            self._fed = {None}
            self.start_new()
            with suppress(DefinitionError):
                for name in self.names[:1] if self._table is None and self.data is None else ():
                    self.open(name)

    def unused_name(self, stem: str) -> str:
        taken = {name.casefold() for name in self.names}
        return next(
            name for n in count(1) if (name := f"{stem}_{n}" if n > 1 else stem).casefold() not in taken
        )

    def feed(self, name: str) -> None:
        """That saved monitor is for the data which was handed over."""
        self._fed.add(name)

    def start_new(self) -> None:
        stem = Path(table_name(self._table)).stem if self._table else ""
        self.at = None
        name = self.unused_name(stem if stem.isidentifier() else "my_table")
        self._load(Monitor(name=name, table=self._table), revision="")

    def open(self, name: str) -> None:
        ws = self.use_workspace()
        revision, monitor = ws.revision(Monitor, name), ws.monitor(name)
        last = ws.runs(name, kind=["run", "backfill"], until=ws.now(), limit=_MOST_RUNS_READ)["at"]
        is_past = len(last) and _is_dated(monitor)
        self.at = f"{max(last).astimezone(monitor.zone):%Y-%m-%d %H:%M}" if is_past else None
        self._load(monitor, revision)

    def follow_disk(self) -> bool:
        """Take up what was saved elsewhere, unless that would drop edits. Says whether it did."""
        if not (self.ws and self.saved) or self.changed or not self.is_behind:
            return False
        if revision := self.ws.revision(Monitor, self.saved.name):
            self._load(self.ws.monitor(self.saved.name), revision)
        else:
            self.start_new()
        return True

    def take_trigger(self, stored: Monitor) -> None:
        """The saved monitor's tasks were changed on disk. Unsaved edits to its other fields stay."""
        if self.ws and self.saved and self.saved.replace(after=stored.after) == stored:
            self.saved, self.revision = stored, self.ws.revision(Monitor, stored.name)
            self._clean = (stored.replace(rules=()), stored.rules)
        self.draft.update(after=stored.after)
        self.tell()

    def ready(self) -> Monitor:
        """The monitor with all that is on show in it, open forms too."""
        for form in self.forms:
            if form.unapplied:
                form.apply()
            if form.unapplied:
                raise DefinitionError(f"Complete or cancel the {form.noun} that is open. Nothing was saved.")
        if (monitor := self.monitor) is None:
            wrong = " ".join(self.draft.problems.values())
            raise DefinitionError(f"The monitor has a mistake, so nothing was saved. {wrong}")
        monitor.to_data()
        return monitor

    @property
    def is_renamed(self) -> bool:
        return bool(self.saved and self.saved.name != self.draft.get("name"))

    def save(self, *, over: str | None = None, copy: bool = False) -> Monitor:
        """As `save_as_seen`. With `copy`, one that has another name now leaves the saved one as it is."""
        seen = Seen(self.saved, self.revision) if self.saved and not copy else None
        stored, revision = save_as_seen(self.use_workspace(), self.ready(), seen, over)
        self._fed |= {stored.name} if self.has_data else set()
        self.rules.restate(stored.rules)
        self._adopt(stored, revision)
        return cast(Monitor, stored)

    def _saved_for_the_table(self) -> str | None:
        """Looks in the usual folder too, so that the same cell finds its monitor again after a restart."""
        if self._table is None or not (self.ws or os.path.isdir(self.folder)):
            return None
        from dqkit.definitions import base_of
        from dqkit.workspace import Workspace

        with suppress(DqError):
            ws, stem = self.ws or Workspace(self.folder, create=False), Path(table_name(self._table)).stem
            wanted = _located(self._table, Path.cwd())
            for name in sorted(ws.names(Monitor), key=lambda name: name != stem):
                with suppress(DqError):
                    saved = ws.monitor(name)
                    if not saved.source and _located(saved.table, base_of(ws, saved)) == wanted:
                        self.ws = ws
                        return name
        return None

    def _load(self, monitor: Monitor, revision: str) -> None:
        for form in self.forms:
            form.drop()
        self.opening += 1
        self.rules = RuleList(monitor.rules, self.tell, self._vetted)
        self._adopt(monitor, revision)

    def _adopt(self, monitor: Monitor, revision: str) -> None:
        self._last_valid = monitor.replace(rules=())
        self.draft = FormDraft(Monitor, self._last_valid)
        self.saved, self.revision = monitor if revision else None, revision
        self._clean = (self.draft.value, monitor.rules)
        self.tell()


def _is_dated(monitor: Monitor) -> bool:
    return monitor.has_dated_scope or dated_path(monitor.table) is not None


def _located(table: Any, base: Path) -> Any:
    found = anchored(table, base)
    return os.path.normpath(found) if isinstance(found, str) else found


def _is_workspace(value: object) -> bool:
    """Without importing workspaces, which a first look at a frame does not need."""
    return isinstance(value, getattr(sys.modules.get("dqkit.workspace"), "Workspace", ()))


def _nameable(data: Any) -> Any:
    """The data as a monitor's `table`, if a saved definition may hold it."""
    if isinstance(data, str | os.PathLike | FileRef | TableRef):
        with suppress(DefinitionError):
            monitor = Monitor(name="any", table=data)
            monitor.to_data()
            return monitor.table
    return None
