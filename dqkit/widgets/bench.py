"""`dq.workbench`: all screens around one session, each made when it is first opened."""

from typing import Any

from markupsafe import Markup

from dqkit import widgets
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.status import Status
from dqkit.widgets.as_of import AsOf
from dqkit.widgets.bench_screen import BenchScreen
from dqkit.widgets.forms.controls import Choice
from dqkit.widgets.parts.base import Widget, reveal
from dqkit.widgets.parts.layout import Pages, row
from dqkit.widgets.parts.markup import Tabs, Text, badge, dotted
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.parts.screen import Screen, Still
from dqkit.widgets.questions import ask_to_drop
from dqkit.widgets.workspace_picker import WorkspacePicker

_ON_A_TABLE = ("Explore", "Rules", "Monitor")
_ON_A_WORKSPACE = ("Overview", "Runs", "Batch", "Deadlines", "Alerts")
_SCREENS = (*_ON_A_TABLE, *_ON_A_WORKSPACE)
_OF_THE_WORKSPACE_ALONE = ("Deadlines", "Alerts")
_COUNTED = Markup('{}<span class="dq-count">{:,}</span>')
_BRAND = Markup('<span class="dq-logo" aria-hidden="true">✓</span><b>dqkit</b>')


def workbench(
    data: Any = None, rules: Any = None, *, workspace: Any = None, monitor: str | None = None
) -> "Workbench":
    """Explore a table, write rules with a live preview, save a monitor, and look through its runs.

    `data` is anything that dq.check takes, or a Workspace. `rules` are some to start from. `workspace`
    is where to save, as a Workspace or a folder, and `monitor` names a saved one to open.
    """
    return Workbench(data, rules, workspace=workspace, monitor=monitor)


class Workbench(BenchScreen):
    title = "dqkit workbench"

    def build(self) -> None:
        session = self.session
        self.screens: dict[str, Screen] = {}
        self._showing_names = False
        self.tabs, self.pages = Tabs(_SCREENS, self.guarded(self.go_to)), Pages()
        self._monitors = Choice("").on_edit(lambda: self._showing_names or self.guarded(self._switch)())
        self._state = Text("", "dq-grow")
        self._as_of = AsOf.of_session(session, self.refresh)
        self._new = self.button("New", lambda: self._leave_for(None), "quiet", "plus")
        self._save = self.button("Save", self._save_or_set_up, "primary")
        self._folder = self.button("", self._pick_workspace, "quiet", "folder-open").add_class("dq-folder")
        self._folder.tooltip = "Open another workspace"
        opened = self._monitors.widget, self._new, self._state
        bar = row(Text(_BRAND, "dq-brand"), *opened, self._as_of, self._save, classes="dq-bar-top")
        self._picker, self.lasting = WorkspacePicker(self, self._open_workspace), NoticeBar()
        self.pages.turn_to(self._picker)
        self.go = self.go_to
        self.add_class("dq-bench")
        self.show(
            bar, row(self.tabs, self._folder, classes="dq-bar-tabs"), self.lasting, self.notice, self.pages
        )
        session.listeners.append(self._follow)
        self._own_listeners = len(session.listeners)
        self._tell_of_namesake()
        self.tabs.highlight(self._first_screen())

    @property
    def workspace(self) -> Any:
        """None until one is given, opened or made by saving."""
        return self.session.ws

    def go_to(self, name: str) -> Any:
        """Bring up a screen, and return it."""
        if name not in _SCREENS:
            raise DefinitionError(f"There is no screen {name!r}. {suggest_names(name, _SCREENS)}")
        self.tabs.highlight(name)
        with self.notice.catching():
            self.session.follow_disk()
            self.session.follow_table()
        self._follow()
        if name in _ON_A_WORKSPACE and self.session.ws is None:
            self._pick_workspace()
            return None
        if name not in self.screens:
            self.screens[name] = self._made(name)
        elif self.pages.current is not self.screens[name]:
            self.screens[name].notice.clear()
        self.pages.turn_to(screen := self.screens[name])
        with screen.notice.catching():
            screen.refresh()
        return screen

    def refresh(self) -> None:
        self.go_to(self.tabs.chosen)

    def catch_up(self) -> None:
        if self.pages.current is not self._picker:
            self.pages.current.catch_up()
        self._follow()

    def _first_screen(self) -> str:
        session = self.session
        if session.saved and session.data is None and not session.namesake:
            return "Overview" if session.of_the_workspace else "Runs"
        return "Rules" if session.rules else "Explore" if session.subject else "Monitor"

    def _tell_of_namesake(self) -> None:
        session = self.session
        if (name := session.namesake) and session.saved:
            offer = {"Start a new one": lambda: self._leave_for(None)}
            self.notice.done(f"Opened the monitor {name}, which is saved for this table.", offer)
        elif name:
            self.notice.warn(
                f"The monitor {name} is saved for this table. This is a new one, with your rules.",
                {"Open the saved one": lambda: self._leave_for(name)},
            )

    def still(self) -> Still:
        if self.tabs.chosen in self.screens:
            about, rows = self.screens[self.tabs.chosen].still()
            return dotted(self.tabs.chosen, about), rows
        return "", []

    def _made(self, name: str) -> Widget:
        kind = getattr(widgets, f"{name}Screen")
        if name in _OF_THE_WORKSPACE_ALONE:
            return kind(self.session.ws)
        screen = kind(self.session)
        screen.go, screen.lasting = self.go_to, self.lasting
        return screen

    def _follow(self) -> None:
        session, chosen = self.session, self.tabs.chosen
        rules = _COUNTED.format("Rules", len(session.rules)) if session.rules else "Rules"
        self.tabs.relabel({name: name for name in _SCREENS} | {"Rules": rules})
        self._show_names()
        if session.changed:
            self._state.show(badge(Status.WARNING, "Unsaved" + ", and changed elsewhere" * session.is_behind))
        else:
            self._state.show(badge(Status.PASSED, "Saved") if session.saved else Markup("&nbsp;"))
        self._save.description = "Save" if session.saved else "Save as monitor"
        reveal(self._save, session.changed and (session.saved or chosen != "Monitor"))
        reveal(self._as_of, session.follows_time and chosen in ("Explore", "Rules"))
        reveal(self._new, session.saved)
        reveal(self._folder, session.ws).description = session.ws.folder.name if session.ws else ""

    def _show_names(self) -> None:
        session, box = self.session, self._monitors.widget
        unsaved = [] if session.saved else [(f"{session.draft.get('name') or 'New monitor'} (new)", None)]
        self._showing_names = True
        self._monitors.offer([*unsaved, *session.names])
        self._monitors.write(session.saved and session.saved.name)
        self._showing_names = False
        reveal(box, session.names)

    def _switch(self) -> None:
        wanted = self._monitors.read()
        self._show_names()
        self._leave_for(wanted)

    def _leave_for(self, name: str | None) -> None:
        def leave() -> None:
            if name is None:
                self.tabs.highlight("Monitor")
            self.open_monitor(name)

        ask_to_drop(self.notice, self.session.changed, "This monitor", leave)

    def _save_or_set_up(self) -> None:
        if self.session.saved and self.session.monitor:
            self.save()
        elif self.session.saved:
            self.go_to("Monitor").save()
        else:
            self.go_to("Monitor").notice.done(
                "Name the monitor and choose its scope, then press Save monitor."
            )

    def _pick_workspace(self) -> None:
        self._picker.begin(self.session.ws, self.session.folder)
        self.pages.turn_to(self._picker)

    def _open_workspace(self, ws: Any) -> None:
        session = self.session

        def change() -> None:
            # Screens hold on to the workspace that they were made for.
            del session.listeners[self._own_listeners :]
            session.forms.clear()
            self.screens.clear()
            self.pages.keep_only(self._picker)
            self.lasting.clear()
            session.change_workspace(ws)
            self.refresh()

        if session.ws is None:
            session.change_workspace(ws)
            self.refresh()
        elif ws.folder == session.ws.folder:
            self.refresh()
        elif any(getattr(screen, "unapplied", False) for screen in self.screens.values()):
            ask_to_drop(self.notice, True, "A screen", change)
        else:
            # A monitor that was never saved comes along.
            edits = session.unapplied or (session.saved and session.changed)
            ask_to_drop(self.notice, edits, "This monitor", change)
