"""The editor of a workspace's contacts. Each change is saved at once."""

from dqkit.alerts import Contact
from dqkit.widgets.alerts.list_editor import ListEditor
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import card
from dqkit.widgets.parts.markup import Text, empty
from dqkit.widgets.parts.table import Col
from dqkit.widgets.questions import ask_first, delete_with_undo, rename_or_save
from dqkit.widgets.state.keyed import Keyed
from dqkit.widgets.state.saving import Seen, see_all, users_of
from dqkit.workspace import Workspace


class ContactsEditor(ListEditor[Contact]):
    title = "Contacts"
    noun = "contact"

    def __init__(self, ws: Workspace) -> None:
        cols = [
            Col("Name", lambda each: each.name, "26%"),
            Col("Email", lambda each: each.email),
            Col("Phone", lambda each: each.phone, "22%"),
        ]
        super().__init__(cols, empty("No contacts yet", "Add those who get email, text messages or calls."))
        self._ws, self._broken = ws, Text("", "dq-problem")
        self._seen: dict[str, Seen] = {}
        hint = "Subscriptions, owners and shifts refer to them by name."
        self.show(
            card(self.title, self._broken, self.table, self.panel, hint=hint, actions=[self.add_button])
        )
        self.refresh()

    def refresh(self) -> None:
        found, broken = see_all(self._ws, Contact)
        self._seen = {each.name: each for each in found}
        self._broken.show(" ".join(broken))
        reveal(self.table, found or not (broken or self.form))
        self.load(each.definition for each in found)

    catch_up = refresh

    def make_form(self, start: Contact | None) -> Form[Contact]:
        return Form(Contact, start, on_change=self.notice.clear)

    def put(self, old: Keyed[Contact] | None, new: Contact) -> None:
        def saved(_stored: Seen) -> None:
            self.cancel()
            self.refresh()

        rename_or_save(self.notice, self._ws, new, self._seen[old.item.name] if old else None, saved)

    def take_out(self, entry: Keyed[Contact]) -> None:
        def remove() -> None:
            delete_with_undo(
                self.notice, self._ws, seen, f"The contact {seen.name} was removed.", self.refresh
            )
            if entry == self._open:
                self.cancel()

        seen, users = self._seen[entry.item.name], users_of(self._ws, entry.item)
        effect = users and f"{seen.name} is named by {users}, and would no longer be reached."
        ask_first(self.notice, effect, "Remove anyway", remove)
