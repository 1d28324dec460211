"""The base of the screens that work on a session's table and monitor."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import plural
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule
from dqkit.widgets import cells
from dqkit.widgets.parts.base import discard
from dqkit.widgets.parts.markup import empty
from dqkit.widgets.parts.screen import Screen, Still
from dqkit.widgets.state.saving import users_of
from dqkit.widgets.state.session import Session

NO_TABLE = empty(
    "There is no table to look at",
    "Choose one on the Monitor screen, or call dq.workbench(frame, workspace=ws, monitor=name).",
)


class BenchScreen(Screen):
    """Takes what `dq.workbench` takes, or the session of another screen."""

    needs_workspace = False
    of_one_monitor = True
    """Whether what it says ends when another monitor is opened."""

    def __init__(
        self, data: Any = None, rules: Any = None, *, workspace: Any = None, monitor: str | None = None
    ) -> None:
        shared = isinstance(data, Session)
        self.session = data if shared else Session(data, rules, workspace=workspace, monitor=monitor)
        if self.needs_workspace and self.session.ws is None:
            raise DefinitionError(
                f"The {self.title} screen shows a workspace. Give it one: dq.Workspace(folder)."
            )
        super().__init__()
        self.go: Callable[[str], Any] | None = None
        """Brings up and returns another screen of the workbench, if this one is part of one."""
        self.lasting = self.notice
        """For what must outlive a change of screen."""
        self._opening = self.session.opening
        self.session.listeners.append(self._review_notice)
        self.build()
        if not shared:
            self.refresh()

    @property
    def rules(self) -> list[Rule]:
        return list(self.session.rules)

    @property
    def monitor(self) -> Monitor | None:
        """None while one of its fields is wrong."""
        return self.session.monitor

    def build(self) -> None:
        """Make the screen's widgets. Reading data is for `refresh`."""
        raise NotImplementedError

    def close(self) -> None:
        """With all inside it, so that the data can be let go."""
        for child in self.children:
            discard(child)
        super().close()

    def catch_up(self) -> None:
        if self.session.follow_disk() | self.session.follow_table():
            self.refresh()

    def still(self) -> Still:
        return plural(len(self.rules), "rule"), cells.rule_rows(self.rules)

    def save(self, then: Callable[[], object] | None = None) -> None:
        """`then` follows once it is saved, which may take an answer first."""
        session, name = self.session, self.session.ready().name
        if not (session.saved and session.is_renamed):
            self._store(then)
            return
        users = users_of(session.use_workspace(), session.saved)
        also = users and f" The new name is written into {users} too."
        self.notice.warn(
            f"Rename {session.saved.name} to {name}, with its history? A copy would start its own.{also}",
            {"Rename it": lambda: self._store(then), "Save a copy": lambda: self._store(then, copy=True)},
            self._while_named(name),
        )

    def _while_named(self, name: str) -> Callable[[], bool]:
        session, opening = self.session, self.session.opening
        return lambda: (session.opening, session.draft.get("name")) == (opening, name)

    def _store(self, then: Callable[[], object] | None, over: str | None = None, copy: bool = False) -> None:
        from dqkit.workspace import ChangedOnDisk

        session = self.session
        try:
            stored = session.save(over=over, copy=copy)
        except ChangedOnDisk:
            self._ask_to_replace(then, copy)
            return
        self.refresh()
        path = self.session.use_workspace().path_of(Monitor, stored.name)
        said = f"Saved {stored.name} in {'/'.join(path.parts[-3:])}."
        if stored.table is None:
            said += f" It has no table, so code runs it with ws.run({stored.name!r}, data=frame)."
        go, can_run = self.go, stored.rules and (stored.table or self.session.has_data)
        offers = {"Run it now": lambda: go("Runs").run(stored.name)} if go and can_run and not then else {}
        self.notice.done(said, offers, holds=lambda: not session.changed)
        if then:
            then()

    def _ask_to_replace(self, then: Callable[[], object] | None, copy: bool) -> None:
        """The answer is for this name and this revision, so a still newer file is asked about again."""
        session, ws, named = self.session, self.session.use_workspace(), self.session.draft.get("name")
        own = session.saved and not copy and ws.revision(Monitor, session.saved.name)
        name = session.saved.name if session.saved and own else named
        theirs = ws.revision(Monitor, name)
        again = partial(self._store, then, theirs, not own)
        offers = {"Save over it": again, "Load it, and drop my edits": partial(self.open_monitor, name)}
        if own:
            problem = f"The file of {name!r} holds changes that are not shown here."
        elif theirs:
            problem = f"Another monitor is saved as {name!r}, which this would replace whole."
        else:
            problem, offers = f"{name!r} was deleted or renamed elsewhere.", {"Save it again": again}
        self.notice.warn(f"{problem} Nothing was saved.", offers, self._while_named(named))

    def _review_notice(self) -> None:
        if self.of_one_monitor and self._opening != self.session.opening:
            self._opening = self.session.opening
            self.notice.clear()
        self.notice.review()

    def open_monitor(self, name: str | None) -> None:
        """A saved monitor, or with None a new one. Unsaved edits are dropped."""
        self.session.start_new() if name is None else self.session.open(name)
        self.refresh()
