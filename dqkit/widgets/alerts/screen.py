"""The workbench's tab for alerts."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from dqkit.widgets.alerts.outbox_log import OutboxLog
from dqkit.widgets.alerts.people import ContactsEditor, ShiftsEditor
from dqkit.widgets.parts import Screen, Tabs, reveal

if TYPE_CHECKING:
    from dqkit.workspace import Workspace


class AlertsScreen(Screen):
    title = "Alerts"

    def __init__(self, ws: "Workspace") -> None:
        super().__init__()
        self.outbox, self.contacts, self.shifts = OutboxLog(ws), ContactsEditor(ws), ShiftsEditor(ws)
        self._pages: dict[str, Screen] = {
            each.title: each for each in (self.outbox, self.contacts, self.shifts)
        }
        self.tabs = Tabs(
            {title: title for title in self._pages}, self.guarded(lambda _: self.refresh()), "dq-segments"
        )
        self.show(self.tabs, self.outbox, reveal(self.contacts, False), reveal(self.shifts, False))

    def refresh(self) -> None:
        for title, page in self._pages.items():
            reveal(page, title == self.tabs.chosen)
        self._pages[self.tabs.chosen].refresh()

    def catch_up(self) -> None:
        self._pages[self.tabs.chosen].catch_up()

    @property
    def unapplied(self) -> bool:
        return self.contacts.unapplied or self.shifts.unapplied

    def still(self) -> tuple[str, Sequence[Mapping[str, object]]]:
        return self.outbox.still()
