"""Writing and removing a definition's file."""

import hashlib
import os
from pathlib import Path
from typing import cast

from dqkit.core.definition import Definition
from dqkit.core.documents import write_document
from dqkit.core.errors import DefinitionError
from dqkit.definitions.change_log import note_change
from dqkit.definitions.context import FORMAT_VERSION, Context, kind_of
from dqkit.definitions.files import D, existing_path, lacks_base, load_monitor, names_of, path_of, text_of
from dqkit.monitors import Monitor


class ChangedOnDisk(DefinitionError):
    """The file is no longer the revision that the caller started from."""


def save(ws: Context, definition: D, *, revision: str | None = None) -> D:
    """Store it under its name, and return it as stored. With `revision`, a newer file is not replaced."""
    kind, name = type(definition), getattr(definition, "name", "")
    path = path_of(ws, kind, name)
    kind_of(ws, kind).refuse_name(name)
    with ws.database.transaction():
        if revision is not None and revision != revision_of(ws, kind, name):
            raise ChangedOnDisk(f"{path} has changed since it was loaded. Load it again, or save over it.")
        if twin := [n for n in names_of(ws, kind) if n != name and n.casefold() == name.casefold()]:
            raise DefinitionError(f"{name!r} differs from {twin[0]!r} only in case. Choose another name.")
        stored, existed = prepared(ws, definition), note_change(ws, kind, name)
        write_document(path, {"version": FORMAT_VERSION} | stored.to_data())
        note_change(ws, kind, name, "changed" if existed else "created")
        kind_of(ws, kind).after_change(ws, name)
    return stored


def delete(ws: Context, kind: type[Definition] | Definition, name: str | None = None) -> None:
    """Remove a definition, given as itself or by type and name. Its history and changes stay."""
    if isinstance(kind, Definition):
        kind, name = type(kind), getattr(kind, "name", "")
    elif isinstance(kind, str):
        raise DefinitionError(f"Say what {kind!r} is, as in ws.delete(dq.Monitor, {kind!r}).")
    with ws.database.transaction():
        path = existing_path(ws, kind, name or "")
        kind_of(ws, kind).refuse_deleting(ws, name or "")
        note_change(ws, kind, name or "")
        path.unlink()
        note_change(ws, kind, name or "", "deleted")
        kind_of(ws, kind).after_change(ws, name or "")


def revision_of(ws: Context, kind: type[Definition], name: str) -> str:
    """Changes whenever the file does, and is empty if there is none."""
    text = text_of(ws, kind, name)
    return text and hashlib.sha256(text.encode()).hexdigest()[:16]


def as_saved(ws: Context, monitor: str | Monitor) -> Monitor:
    saved = load_monitor(ws, monitor)
    if isinstance(monitor, Monitor) and saved not in (monitor, prepared(ws, monitor)):
        raise DefinitionError(f"This is not the {saved.name!r} that is saved. Save it, or use ws.test_run.")
    return saved


def prepared(ws: Context, definition: D) -> D:
    """The definition as saving would store it."""
    definition = cast(D, kind_of(ws, type(definition)).prepare(ws, definition))
    if not lacks_base(definition):
        return definition
    here = Path.cwd()
    # Folders that share more than the root are one project, which may be moved or cloned as a whole.
    together = here.parts[:2] == ws.folder.parts[:2]
    return definition.replace(base=Path(os.path.relpath(here, ws.folder) if together else here).as_posix())
