"""Editors for a workspace's contacts and shift schedules. Each change is saved at once."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from markupsafe import Markup

from dqkit.alerting.sender import directory_of
from dqkit.alerts import Contact, Shift, ShiftSchedule
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import zone
from dqkit.widgets.alerts.list_editor import ListEditor
from dqkit.widgets.forms import Form
from dqkit.widgets.parts import Col, Tabs, Text, badge, card, empty, reveal, row, stack, tag, two_lines

if TYPE_CHECKING:
    from dqkit.workspace import Workspace

_WEEK = Markup(
    '<div class="dq-label">{}</div>'
    '<div style="display:grid;grid-template-columns:repeat(7,minmax(0,1fr));gap:6px">{}</div>'
)
_DAY = Markup('<div class="dq-nested"><div class="dq-muted">{}</div>{}</div>')


class ContactsEditor(ListEditor[Contact]):
    title = "Contacts"
    noun = "contact"

    def __init__(self, ws: "Workspace") -> None:
        cols = [
            Col("Name", lambda each: each.name, "26%"),
            Col("Email", lambda each: each.email),
            Col("Phone", lambda each: each.phone, "22%"),
        ]
        super().__init__(cols, empty("No contacts yet", "Add those who get email, text messages or calls."))
        self._ws = ws
        hint = "Subscriptions, owners and shifts refer to them by name."
        self.show(card(self.title, self.table, self.panel, hint=hint, actions=[self.add_button]))
        self.refresh()

    def refresh(self) -> None:
        with self.notice.catching():
            if (saved := tuple(self._ws.contacts())) != self.items:
                self.load(saved)

    def make_form(self, start: Contact | None) -> Form[Contact]:
        return Form(Contact, start)

    def change(self, items: tuple[Contact, ...]) -> None:
        before, names = {each.name: each for each in self.items}, [each.name for each in items]
        changed = [each for each in items if each not in self.items]
        if len(set(names)) < len(names):
            raise DefinitionError(
                "There is a contact of that name already. Choose another, or edit that one."
            )
        with self._ws.database.transaction():
            on_disk = directory_of(self._ws).contacts
            if any(on_disk.get(each.name) != before.get(each.name) for each in changed):
                raise DefinitionError(
                    "That contact has changed elsewhere. Cancel, and open this screen again."
                )
            for contact in changed:
                self._ws.save(contact)
            for name in before.keys() - set(names):
                self._ws.delete(Contact, name)
        self.load(items)

    def still(self) -> tuple[str, Sequence[Mapping[str, object]]]:
        return "", [{"Name": e.name, "Email": e.email or "", "Phone": e.phone or ""} for e in self.items]


class ShiftsEditor(ListEditor[Shift]):
    title = "Shift schedules"
    noun = "shift"

    def __init__(self, ws: "Workspace") -> None:
        cols = [
            Col("From", lambda each: each.start),
            Col("To", lambda each: each.end),
            Col("Repeats", lambda each: f"every {each.repeat}" if each.repeat else "no"),
            Col("Primary", lambda each: self._person(each.primary)),
            Col("Secondary", lambda each: self._person(each.secondary)),
        ]
        super().__init__(cols, empty("No shifts yet", "While nobody is on shift, the owner is told."))
        self._ws, self._revision = ws, ""
        self._contacts: list[str] = []
        self.schedule: ShiftSchedule | None = None
        self.tabs, self.week = Tabs({"": ""}, self.guarded(self.choose), "dq-segments"), Text()
        self.tabs.add_class("dq-grow")
        self.naming = Form(ShiftSchedule, fields=["name", "timezone"])
        buttons = row(self.button("Create", self.create, "primary"), self.button("Cancel", self._hide_naming))
        self._naming = reveal(stack(self.naming, buttons, classes="dq-nested"), False)
        self._nothing = Text(empty("No schedule yet", "Create one to send alerts to whoever is on duty."))
        tools = row(self.tabs, self.button("Delete schedule", self.delete, "danger"), self.add_button)
        self._body = stack(tools, self.week, self.table, self.panel)
        creating = self.button("New schedule", lambda: reveal(self._naming), icon="plus")
        hint = "Subscribe shift:NAME to reach whoever is on duty. Where shifts overlap, the lower one wins."
        self.show(card(self.title, self._naming, self._nothing, self._body, hint=hint, actions=[creating]))
        self.refresh()

    def refresh(self) -> None:
        with self.notice.catching():
            self.choose(self.schedule.name if self.schedule else "")

    def choose(self, name: str) -> None:
        """That schedule or, if it is gone, the first."""
        names, self._contacts = self._ws.names(ShiftSchedule), self._ws.names(Contact)
        reveal(self._body, names)
        reveal(self._nothing, not names)
        if not names:
            self.schedule = None
            self.load(())
            return
        name = name if name in names else names[0]
        self.tabs.relabel({each: each for each in names})
        self.tabs.highlight(name)
        self._revision, saved = self._ws.revision(ShiftSchedule, name), self._ws.load(ShiftSchedule, name)
        if saved != self.schedule:
            self.schedule = saved
            self.load(saved.shifts)
        self.table.redraw()
        self.week.show(self._coming_week(saved))

    def create(self) -> None:
        if schedule := self.naming.submit():
            if schedule.name in self._ws.names(ShiftSchedule):
                raise DefinitionError(f"There is a schedule {schedule.name!r} already. Choose another name.")
            self.choose(self._ws.save(schedule).name)
            self._hide_naming()

    def delete(self) -> None:
        if schedule := self.schedule:
            self._ws.delete(schedule)
            self.choose("")
            undo = {"Undo": lambda: self.choose(self._ws.save(schedule, revision="").name)}
            self.notice.done(f"{schedule.name} was deleted.", undo)

    def make_form(self, start: Shift | None) -> Form[Shift]:
        return Form(Shift, start, options=dict.fromkeys(["primary", "secondary"], self._contacts))

    def change(self, items: tuple[Shift, ...]) -> None:
        if self.schedule:
            self.choose(self._ws.save(self.schedule.replace(shifts=items), revision=self._revision).name)
            self.cancel()

    def still(self) -> tuple[str, Sequence[Mapping[str, object]]]:
        rows = [{"From": each.start, "To": each.end, "Primary": each.primary} for each in self.items]
        return self.schedule.name if self.schedule else "", rows

    def _hide_naming(self) -> None:
        self.naming.load(None)
        reveal(self._naming, False)

    def _person(self, name: str | None) -> object:
        if name is None or name in self._contacts:
            return name
        return Markup("{} {}").format(name, tag("no contact", "warning"))

    def _coming_week(self, schedule: ShiftSchedule) -> Markup:
        now, days = self._ws.now().astimezone(zone(schedule.timezone)), []
        for ahead in range(7):
            shift = schedule.on_duty(at := now + timedelta(days=ahead))
            who = two_lines(shift.primary, shift.secondary) if shift else badge("warning", "Nobody")
            days.append(_DAY.format(f"{at:%a} {at.day}" if ahead else "Now", who))
        return _WEEK.format(f"On duty each day at {now:%H:%M} ({now.tzinfo})", Markup().join(days))
