"""The record of each version of a definition, whether dqkit saved it or a person edited it."""

import difflib
from dataclasses import dataclass
from datetime import datetime

from dqkit import store
from dqkit.core.definition import Definition
from dqkit.definitions.context import Context, kind_of
from dqkit.definitions.files import text_of, try_load
from dqkit.definitions.helpers import user_name


@dataclass(frozen=True)
class Change:
    """`action` is created, changed, renamed, deleted, or edited: outside dqkit, and noticed at `at`."""

    at: datetime
    action: str
    author: str | None
    text: str
    diff: str


def changes(ws: Context, kind: type[Definition], name: str) -> list[Change]:
    """Each version of a definition, oldest first."""
    note_change(ws, kind, name)
    rows = store.changes.listed(ws.database, kind_of(ws, kind).folder, name)
    before = ["", *(row.text for row in rows)]
    return [
        Change(row.at, row.action, row.author, row.text, _diff(old, row.text))
        for old, row in zip(before, rows, strict=False)
    ]


def note_change(ws: Context, kind: type[Definition], name: str, action: str = "edited") -> bool:
    """Record the file's text if it is not the last on record. Returns whether there is a file."""
    text = text_of(ws, kind, name)
    with ws.database.transaction():
        last = store.changes.last(ws.database, kind_of(ws, kind).folder, name)
        # Text that does not load may spell out a secret.
        if text != (last.text if last else "") and (not text or try_load(ws, kind, name)):
            author = None if action == "edited" else user_name()
            change = {"at": ws.now(), "action": action if text else "deleted", "author": author}
            store.changes.add(ws.database, kind_of(ws, kind).folder, name, change | {"text": text})
    return bool(text)


def last_changed(ws: Context, kind: type[Definition], name: str) -> datetime | None:
    if try_load(ws, kind, name):
        note_change(ws, kind, name)
    last = store.changes.last(ws.database, kind_of(ws, kind).folder, name)
    return last.at if last else None


def _diff(old: str, new: str) -> str:
    return "\n".join(list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[2:])
