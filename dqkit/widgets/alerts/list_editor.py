"""A list of definitions, with a form that opens under it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic

from dqkit.core.errors import DefinitionError
from dqkit.widgets.forms.draft import D
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import Widget, reveal
from dqkit.widgets.parts.layout import Slot, row, stack
from dqkit.widgets.parts.markup import Text, action
from dqkit.widgets.parts.screen import Screen, Still
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.questions import ask_to_drop
from dqkit.widgets.state.keyed import Keyed, keyed


class ListEditor(Screen, Generic[D]):
    """A subclass shows `table` and `panel`, and says how to make a form and where the items go."""

    noun: str

    def __init__(self, cols: Sequence[Col], when_empty: object) -> None:
        super().__init__()
        self.entries: tuple[Keyed[D], ...] = ()
        self.form: Form[D] | None = None
        self._open: Keyed[D] | None = None
        self.panel, self._dropped = Slot(), 0
        self.table = Table(
            [
                *(replace(col, cell=_of_item(col)) for col in cols),
                Col("", lambda _: action("Edit", "open") + action("Remove", "remove"), "116px", numeric=True),
            ],
            key=lambda each: each.key,
            on_click=self.guarded(self.edit),
            actions={"remove": self.guarded(self.remove)},
            search=lambda each: repr(each.item),
            when_empty=when_empty,
        )
        self.add_button = self.button(f"Add {self.noun}", lambda: self.edit(None), icon="plus")

    @property
    def items(self) -> tuple[D, ...]:
        return tuple(each.item for each in self.entries)

    @property
    def unapplied(self) -> bool:
        return bool(self.form and (self._open is None or self.form.edited))

    def make_form(self, start: D | None) -> Form[D]:
        raise NotImplementedError

    def change(self, items: tuple[D, ...]) -> None:
        """Keep the new list and `load` it, or raise to refuse it."""
        raise NotImplementedError

    def around(self, form: Form[D], buttons: list[Widget]) -> Widget:
        return stack(form, row(*buttons))

    def opened_or_closed(self) -> None:
        """For a subclass to follow the form."""

    def still(self) -> Still:
        return "", self.table.as_records(self.entries)

    def load(self, items: Iterable[D]) -> None:
        """An open form stays open."""
        self.entries = keyed(items, self.entries)
        self.table.set_rows(self.entries)

    def unless_edited(self, then: Callable[[], object]) -> None:
        form, whose = self.form, f"The {self.noun} that is open"
        ask_to_drop(self.notice, form and form.edited, whose, then, lambda: self.form is form)

    def edit(self, entry: Keyed[D] | None) -> None:
        """None starts a new item."""
        if self.form is None or entry != self._open:
            self.table.select(self._open)
            self.unless_edited(lambda: self._open_form(entry))

    def apply(self) -> None:
        if not (self.form and (item := self.form.submit())):
            return
        form = self.form
        self.refresh()
        if self.form is not form:
            self.notice.warn(f"What the {self.noun} belonged to is gone, so it was not saved.")
        elif self._open is None or self._open in self.entries:
            self.put(self._open, item)
        else:
            offers = {"Keep mine too": self._apply_as_new, "Drop mine": self.cancel}
            self.notice.warn(f"That {self.noun} has changed elsewhere.", offers, lambda: self.form is form)

    def put(self, old: Keyed[D] | None, new: D) -> None:
        items = tuple(new if each == old else each.item for each in self.entries)
        self.change(items if old else (*items, new))
        self.cancel()

    def cancel(self) -> None:
        self.form = self._open = None
        self.work.forget()
        self.panel.show()
        reveal(self.table).select(None)
        self.opened_or_closed()

    def drop(self) -> None:
        """The list is about to be another's, so nothing that was begun or offered for this one stays."""
        self.entries, self._dropped = (), self._dropped + 1
        self.table.start_over()
        self.notice.clear()
        self.cancel()

    def remove(self, entry: Keyed[D]) -> None:
        self.refresh()
        if entry not in self.entries:
            self.notice.warn(f"That {self.noun} has changed elsewhere, so it was not removed.")
            return
        self.take_out(entry)

    def take_out(self, entry: Keyed[D]) -> None:
        before = self.entries
        # Its key goes first, or an equal item would inherit it.
        self.entries = tuple(each for each in before if each != entry)
        try:
            self.change(self.items)
        except Exception:
            self.entries = before
            raise
        if entry == self._open:
            self.cancel()
        undo = partial(self._put_back, entry.item, before.index(entry), self._dropped)
        self.notice.done(f"The {self.noun} was removed.", {"Undo": undo})

    def _put_back(self, item: D, position: int, owner: int) -> None:
        self.refresh()
        if owner != self._dropped:
            raise DefinitionError(f"What the {self.noun} belonged to is gone, so it was not put back.")
        self.change((*self.items[:position], item, *self.items[position:]))

    def _apply_as_new(self) -> None:
        self._open = None
        self.apply()

    def _open_form(self, entry: Keyed[D] | None) -> None:
        self._open, self.form = entry, self.make_form(entry.item if entry else None)
        buttons = [
            self.button("Apply" if entry else "Add", self.apply, "primary"),
            self.button("Cancel", self.cancel),
        ]
        heading = Text(f"{'Edit' if entry else 'New'} {self.noun}", "dq-heading")
        self.panel.show(stack(heading, self.around(self.form, buttons), classes="dq-nested"))
        reveal(self.table, self.entries).select(entry)
        self.opened_or_closed()


def _of_item(col: Col) -> Callable[[Keyed[Any]], object]:
    return lambda each: col.cell(each.item)
