"""The base of the screens that work on a session's table and monitor."""

from collections.abc import Callable
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule
from dqkit.widgets.parts import Screen, discard, empty
from dqkit.widgets.state.session import Session

NO_TABLE = empty(
    "There is no table to look at",
    "Choose one on the Monitor screen, or call dq.workbench(frame, workspace=ws, monitor=name).",
)


class BenchScreen(Screen):
    """Takes what `dq.workbench` takes, or the session of another screen."""

    needs_workspace = False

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

    def save(self, overwrite: bool = False) -> None:
        from dqkit.workspace import ChangedOnDisk

        try:
            stored = self.session.save(overwrite=overwrite)
        except ChangedOnDisk:
            name = self.session.draft.get("name")
            self.notice.warn(
                f"The file of {name!r} holds changes that are not shown here. Nothing was saved.",
                {
                    "Save over it": lambda: self.save(True),
                    "Load it, and drop my edits": lambda: self.open_monitor(name),
                },
            )
            return
        self.refresh()
        path = self.session.use_workspace().path_of(Monitor, stored.name)
        said = f"Saved {stored.name} in {'/'.join(path.parts[-3:])}."
        if self.session.unapplied:
            self.notice.warn(f"{said} The rule that is open in the editor is not in it yet.")
            return
        if stored.table is None:
            said += f" It has no table, so code runs it with ws.run({stored.name!r}, data=frame)."
        go, can_run = self.go, stored.rules and (stored.table or self.session.has_data)
        self.notice.done(said, {"Run it now": lambda: go("Runs").run(stored.name)} if go and can_run else {})

    def open_monitor(self, name: str | None) -> None:
        """A saved monitor, or with None a new one. Unsaved edits are dropped."""
        self.session.start_new() if name is None else self.session.open(name)
        self.refresh()
