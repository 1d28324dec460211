"""The editor of a workspace's shift schedules. Each change is saved at once."""

from datetime import timedelta

from markupsafe import Markup

from dqkit.alerts import Contact, Shift, ShiftSchedule
from dqkit.core.periods import zone
from dqkit.widgets.alerts.list_editor import ListEditor
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import Widget, reveal
from dqkit.widgets.parts.layout import ButtonsFor, card, row, stack
from dqkit.widgets.parts.markup import Tabs, Text, badge, empty, tag, tagged, two_lines
from dqkit.widgets.parts.screen import Still
from dqkit.widgets.parts.table import Col
from dqkit.widgets.questions import ask_first, delete_with_undo, rename_or_save
from dqkit.widgets.state.saving import Seen, save_as_seen, see_all, users_of
from dqkit.workspace import Workspace

_WEEK = Markup('<div class="dq-label">{}</div><div class="dq-cells">{}</div>')
_DAY = Markup('<div class="dq-nested"><div class="dq-muted">{}</div>{}</div>')


class ShiftsEditor(ListEditor[Shift]):
    title = "Shift schedules"
    noun = "shift"

    def __init__(self, ws: Workspace) -> None:
        cols = [
            Col("From", lambda each: each.start),
            Col("To", lambda each: each.end),
            Col("Repeats", lambda each: f"every {each.repeat}" if each.repeat else "no", spare=True),
            Col("Primary", lambda each: self._person(each.primary)),
            Col("Secondary", lambda each: self._person(each.secondary)),
        ]
        super().__init__(cols, empty("No shifts yet", "While nobody is on shift, the owner is told."))
        self._ws, self._broken = ws, Text("", "dq-problem")
        self._seen: Seen | None = None
        self._named: Seen | None = None
        """The schedule whose name and time zone are being edited, if it is not a new one."""
        self._contacts: list[str] = []
        self.tabs, self.week = Tabs([""], self.guarded(self._switch), "dq-segments"), Text()
        self.tabs.add_class("dq-spacer")
        self.naming = Form(ShiftSchedule, fields=["name", "timezone"], on_change=self.notice.clear)
        self._save_naming = self.button("Create", self.save_schedule, "primary")
        buttons = row(self._save_naming, self.button("Cancel", lambda: reveal(self._naming, False)))
        self._naming = reveal(stack(self.naming, buttons, classes="dq-nested"), False)
        self._tools = ButtonsFor()
        self._nothing = Text(empty("No schedule yet", "Create one to send alerts to whoever is on duty."))
        tools = row(self.tabs, self._tools, self.add_button)
        self._body = stack(tools, self.week, self.table, self.panel)
        creating = self.button("New schedule", lambda: self._name(None), icon="plus")
        hint = "Subscribe shift:NAME to reach whoever is on duty. Where shifts overlap, the lower one wins."
        parts = self._broken, self._naming, self._nothing, self._body
        self.show(card(self.title, *parts, hint=hint, actions=[creating]))
        self.refresh()

    @property
    def schedule(self) -> ShiftSchedule | None:
        return self._seen.definition if self._seen else None

    def refresh(self) -> None:
        self.choose(self._seen.name if self._seen else "")

    catch_up = refresh

    def choose(self, name: str) -> None:
        """That schedule or, if it is gone, the first."""
        (found, broken), self._contacts = see_all(self._ws, ShiftSchedule), self._ws.names(Contact)
        seen = next((each for each in found if each.name == name), found[0] if found else None)
        self._broken.show(" ".join(broken))
        reveal(self._body, found)
        reveal(self._nothing, not found and not broken)
        if self._seen and self._seen.name != (seen and seen.name):
            self.drop()
        self._seen = seen
        self.load(seen.definition.shifts if seen else ())
        if seen:
            self._tools.offer(seen, lambda: self._tools_for(seen))
            self.tabs.relabel([each.name for each in found])
            self.tabs.highlight(seen.name)
            self.week.show(self._coming_week(seen.definition))

    def save_schedule(self) -> None:
        def saved(stored: Seen) -> None:
            reveal(self._naming, False)
            self.naming.load(None)
            # Under its new name it is the same schedule, and its open shift stays open.
            if seen and self._seen and seen.name == self._seen.name:
                self._seen = stored
            self._switch(stored.name)

        if schedule := self.naming.submit():
            seen = self._named
            if seen and self._seen and _label(seen) == _label(self._seen):
                seen, schedule = self._seen, schedule.replace(shifts=self._seen.definition.shifts)
            rename_or_save(self.notice, self._ws, schedule, seen, saved)

    def delete(self, seen: Seen) -> None:
        def remove() -> None:
            delete_with_undo(
                self.notice, self._ws, seen, f"{seen.name} was deleted.", lambda: self._switch(seen.name)
            )

        users = users_of(self._ws, seen.definition)
        effect = users and f"{seen.name} is named by {users}, whose alerts would no longer reach its people."
        ask_first(self.notice, effect, "Delete anyway", remove)

    def make_form(self, start: Shift | None) -> Form[Shift]:
        return Form(Shift, start, options=dict.fromkeys(["primary", "secondary"], self._contacts))

    def change(self, items: tuple[Shift, ...]) -> None:
        if seen := self._seen:
            self.choose(save_as_seen(self._ws, seen.definition.replace(shifts=items), seen).name)

    def still(self) -> Still:
        return self.schedule.name if self.schedule else "", super().still()[1]

    def _switch(self, name: str) -> None:
        if self._seen and self._seen.name != name:
            self.tabs.highlight(self._seen.name)
            self.unless_edited(lambda: self.choose(name))
        else:
            self.choose(name)

    def _tools_for(self, seen: Seen) -> list[Widget]:
        return [
            self.button("Edit schedule", lambda: self._name(seen)),
            self.button("Delete schedule", lambda: self.delete(seen), "danger"),
        ]

    def _name(self, seen: Seen | None) -> None:
        self._named, self._save_naming.description = seen, "Save schedule" if seen else "Create"
        self.naming.load(seen.definition if seen else None)
        reveal(self._naming)

    def _person(self, name: str | None) -> object:
        return name and tagged(name, name not in self._contacts and tag("no contact", "warning"))

    def _coming_week(self, schedule: ShiftSchedule) -> Markup:
        now, days = self._ws.now().astimezone(zone(schedule.timezone)), []
        for ahead in range(7):
            shift = schedule.on_duty(at := now + timedelta(days=ahead))
            who = two_lines(shift.primary, shift.secondary) if shift else badge("warning", "Nobody")
            days.append(_DAY.format(f"{at:%a} {at.day}" if ahead else "Now", who))
        return _WEEK.format(f"On duty each day at {now:%H:%M} ({now.tzinfo})", Markup().join(days))


def _label(seen: Seen) -> tuple[str, str | None]:
    """What the schedule's own form shows of it. Its shifts may change while that is open."""
    return seen.name, seen.definition.timezone
