"""Adding a database or a folder to the workspace, after testing the connection."""

import os
import re
from collections.abc import Callable
from typing import Any

from dqkit.core.locations import Location
from dqkit.core.numbers import plural
from dqkit.core.secrets import expand, literal_secrets
from dqkit.monitors import DataSource
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import card, row
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.questions import save_or_ask
from dqkit.widgets.state.saving import Seen
from dqkit.widgets.state.session import Session

_HALF_TYPED = re.compile(r"\$(\{\w*)?")


class SourceEditor(Screen):
    """Hidden until `begin`. `on_saved` gets the new source's name."""

    def __init__(self, session: Session, on_saved: Callable[[str], object]) -> None:
        super().__init__()
        self._session, self._on_saved = session, on_saved
        fields = ["name", "description", "connection"]
        self.form = Form(DataSource, fields=fields, wide=["connection"], on_change=self._edited)
        buttons = row(
            self.button("Save source", self._save, "primary"),
            self.button("Test connection", self._test),
            self.button("Cancel", self._close),
        )
        hint = "Write a password as ${NAME}, and keep it in that environment variable."
        self.show(card("New source", self.form, self.notice, self.work, buttons, hint=hint))
        reveal(self, False)

    def begin(self) -> None:
        self.notice.clear()
        reveal(self)

    def _close(self) -> None:
        self.form.load(None)
        reveal(self, False)

    def _edited(self) -> None:
        self.work.forget()
        self.notice.clear()
        refuse_pasted_secret(self, self.form, "connection")

    def _test(self) -> None:
        if source := self.form.submit():
            self.work.run(lambda: _tested(source.connection), self.notice.done, "Connecting…")

    def _save(self) -> None:
        if source := self.form.submit():
            save_or_ask(self.notice, self._session.use_workspace(), source, None, self._saved)

    def _saved(self, source: Seen) -> None:
        self._session.forget_measurements()
        self._close()
        self._on_saved(source.name)


def refuse_pasted_secret(screen: Screen, form: Form[Any], field: str) -> None:
    """A widget's state can be saved with the notebook, so a password must not stay in its box."""
    typed = form.controls[field].read() or ""
    if secrets := [secret for secret in literal_secrets(typed) if not _HALF_TYPED.fullmatch(secret)]:
        for secret in secrets:
            typed = typed.replace(f":{secret}@", ":${PASSWORD}@").replace(f"={secret}", "=${PASSWORD}")
        form.update(**{field: typed})
        screen.notice.warn(
            "A password is never saved, so ${PASSWORD} took its place. Set that environment variable."
        )


def _tested(connection: str) -> str:
    from dqkit.sources.lakes import tables_in
    from dqkit.sources.sql import check_connection

    if (place := Location(connection)).is_remote and place.service != "web":
        return f"It answers, with {plural(len(tables_in(place)), 'entry', 'entries')}."
    if place.is_remote:
        return "A web server cannot be listed, so it is first tried when a monitor names one of its files."
    if not place.is_url and os.path.isdir(folder := os.path.expanduser(expand(connection))):
        return f"The folder is there, with {plural(len(os.listdir(folder)), 'entry', 'entries')}."
    return check_connection(connection)
