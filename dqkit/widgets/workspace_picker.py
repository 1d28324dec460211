"""Choosing the workspace's folder. A path with no workspace in it is made only when that is confirmed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts.layout import Slot, card, row
from dqkit.widgets.parts.markup import Text, two_lines
from dqkit.widgets.parts.screen import Screen

if TYPE_CHECKING:
    from dqkit.workspace import Workspace

_ABOUT = "Monitors and their history live in a folder."


class WorkspacePicker(Slot):
    def __init__(self, screen: Screen, on_open: Callable[["Workspace"], object]) -> None:
        self._notice, self._on_open = screen.notice, on_open
        self._heading, self._folder = Text(), typed("Workspace folder")
        opening = row(
            self._folder.widget.add_class("dq-grow"),
            screen.button("Open workspace", self._open, "primary"),
            classes="dq-bottom",
        )
        super().__init__(card(self._heading, opening).add_class("dq-narrow"))

    def begin(self, ws: "Workspace | None", usual: str) -> None:
        self._folder.write(str(ws.folder) if ws else self._folder.read() or usual)
        self._heading.show(
            two_lines("Open another workspace", _ABOUT)
            if ws
            else two_lines("This needs a workspace", f"{_ABOUT} Open one, or save your monitor to make one.")
        )

    def _open(self) -> None:
        from dqkit.workspace import Workspace

        folder = Path((self._folder.read() or ".").strip()).expanduser().resolve()
        if (folder / "workspace.yaml").exists():
            self._on_open(Workspace(folder, create=False))
        else:
            offer = {"Make one there": lambda: self._on_open(Workspace(folder))}
            self._notice.warn(f"There is no workspace in {folder}.", offer)
