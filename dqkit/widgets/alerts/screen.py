"""The workbench's tab for alerts."""

from dqkit.widgets.alerts.contacts import ContactsEditor
from dqkit.widgets.alerts.outbox_log import OutboxLog
from dqkit.widgets.alerts.shifts import ShiftsEditor
from dqkit.widgets.parts.layout import Pages
from dqkit.widgets.parts.markup import Tabs
from dqkit.widgets.parts.screen import Screen, Still
from dqkit.workspace import Workspace


class AlertsScreen(Screen):
    title = "Alerts"

    def __init__(self, ws: Workspace) -> None:
        super().__init__()
        self.outbox, self.contacts, self.shifts = OutboxLog(ws), ContactsEditor(ws), ShiftsEditor(ws)
        self._pages = Pages(self.outbox, self.contacts, self.shifts)
        self._by_title = {each.title: each for each in self._pages.pages}
        self.tabs = Tabs(list(self._by_title), self.guarded(lambda _: self.refresh()), "dq-segments")
        self.show(self.tabs, self._pages)

    def refresh(self) -> None:
        self._pages.turn_to(self._by_title[self.tabs.chosen])
        self._pages.current.refresh()

    def catch_up(self) -> None:
        self._pages.current.catch_up()

    @property
    def unapplied(self) -> bool:
        return self.contacts.unapplied or self.shifts.unapplied

    def still(self) -> Still:
        return self.outbox.still()
