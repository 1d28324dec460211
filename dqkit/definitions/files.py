"""Definitions as one YAML file each, in a folder per collection, with a record of their changes."""

import difflib
import getpass
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import unquote

from dqkit import store
from dqkit.core.definition import Definition
from dqkit.core.documents import check_version, line_of, parse_document, read_text, write_document
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.deadlines import Pipeline
from dqkit.definitions.context import FORMAT_VERSION, Context, kind_of
from dqkit.monitors import Monitor
from dqkit.rules.base import as_rules

D = TypeVar("D", bound=Definition)
_UNSAFE = re.compile(r"[^\w.-]|^[.-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).", re.IGNORECASE)
_SUFFIXES = (".yaml", ".yml")
_LONGEST_FILE_NAME = 200
_BASE_OF_HANDWRITTEN = ".."


class ChangedOnDisk(DefinitionError):
    """The file is no longer the revision that the caller started from."""


@dataclass(frozen=True)
class Change:
    """`action` is created, changed, renamed, deleted, or edited: outside dqkit, and noticed at `at`."""

    at: datetime
    action: str
    author: str | None
    text: str
    diff: str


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


def load(ws: Context, kind: type[D], name: str) -> D:
    """The saved definition of that type and name."""
    path = _existing(ws, kind, name)
    loaded = _parsed(kind, name, read_text(path), str(path))
    if isinstance(loaded, Monitor) and not loaded.timezone:
        # A file written by hand keeps the zone that it ran in, or cron's zone would start another history.
        timezone = store.runs.last_timezone(ws.database, name)
        loaded = loaded.replace(timezone=timezone) if timezone else loaded
    return cast(D, loaded)


def load_all(ws: Context, kind: type[D]) -> list[D]:
    """The saved definitions of a type, such as `dq.Monitor`. A broken one is left out, with a warning."""
    return list(usable(ws, kind, or_last_good=False))


def names_of(ws: Context, kind: type[Definition]) -> list[str]:
    """The names of the saved definitions of a type, in order."""
    files = (ws.folder / kind_of(ws, kind).folder).glob("[!.]*")
    return sorted({unquote(path.stem) for path in files if path.suffix in _SUFFIXES})


def delete(ws: Context, kind: type[Definition] | Definition, name: str | None = None) -> None:
    """Remove a definition, given as itself or by type and name. Its history and changes stay."""
    if isinstance(kind, Definition):
        kind, name = type(kind), getattr(kind, "name", "")
    elif isinstance(kind, str):
        raise DefinitionError(f"Say what {kind!r} is, as in ws.delete(dq.Monitor, {kind!r}).")
    with ws.database.transaction():
        path = _existing(ws, kind, name or "")
        kind_of(ws, kind).refuse_deleting(ws, name or "")
        note_change(ws, kind, name or "")
        path.unlink()
        note_change(ws, kind, name or "", "deleted")
        kind_of(ws, kind).after_change(ws, name or "")


def revision_of(ws: Context, kind: type[Definition], name: str) -> str:
    """Changes whenever the file does, and is empty if there is none."""
    text = text_of(ws, kind, name)
    return text and hashlib.sha256(text.encode()).hexdigest()[:16]


def changes(ws: Context, kind: type[Definition], name: str) -> list[Change]:
    """Each version of a definition, oldest first."""
    note_change(ws, kind, name)
    rows = store.changes.listed(ws.database, kind_of(ws, kind).folder, name)
    before = ["", *(row.text for row in rows)]
    return [
        Change(row.at, row.action, row.author, row.text, _diff(old, row.text))
        for old, row in zip(before, rows, strict=False)
    ]


def path_of(ws: Context, kind: type[Definition], name: str) -> Path:
    """The file that holds a definition, or would."""
    paths = _spellings(ws, kind, name)
    return next(filter(os.path.isfile, paths), paths[0])


def _spellings(ws: Context, kind: type[Definition], name: str) -> list[Path]:
    folder = ws.folder / kind_of(ws, kind).folder
    if not isinstance(name, str):
        raise DefinitionError(f"{name!r} is not a name. Give text.")
    path = folder / f"{file_name(name)}.yaml"
    if not name or len(path.name.encode()) > _LONGEST_FILE_NAME:
        raise DefinitionError(f"{name[:40]!r} is empty or too long to name a file. Choose a short name.")
    # A file that somebody named by hand, with a space for one, is found under that spelling too.
    plain = folder / f"{name}.yaml"
    spelled = [path, plain] if plain.parent == folder and "%" not in name and plain != path else [path]
    return [each.with_suffix(suffix) for suffix in _SUFFIXES for each in spelled]


def base_of(ws: Context, definition: Any) -> Path:
    """The folder that a definition's relative paths start from. For an unsaved one, the current."""
    return Path.cwd() if definition.base is None else (ws.folder / definition.base).resolve()


def prepared(ws: Context, definition: D) -> D:
    """The definition as saving would store it."""
    definition = cast(D, kind_of(ws, type(definition)).prepare(ws, definition))
    if not _lacks_base(definition):
        return definition
    here = Path.cwd()
    # Folders that share more than the root are one project, which may be moved or cloned as a whole.
    together = here.parts[:2] == ws.folder.parts[:2]
    return definition.replace(base=Path(os.path.relpath(here, ws.folder) if together else here).as_posix())


def note_change(ws: Context, kind: type[Definition], name: str, action: str = "edited") -> bool:
    """Record the file's text if it is not the last on record. Returns whether there is a file."""
    text = text_of(ws, kind, name)
    with ws.database.transaction():
        last = store.changes.last(ws.database, kind_of(ws, kind).folder, name)
        # Text that does not load may spell out a secret.
        if text != (last.text if last else "") and (not text or can_load(ws, kind, name)):
            author = None if action == "edited" else user_name()
            change = {"at": ws.now(), "action": action if text else "deleted", "author": author}
            store.changes.add(ws.database, kind_of(ws, kind).folder, name, change | {"text": text})
    return bool(text)


def given_or_saved(ws: Context, kind: type[D], given: str | D) -> D:
    """The definition itself, saved or not, or else the saved one of that name."""
    return given if isinstance(given, kind) else load(ws, kind, cast(str, given))


def last_good(ws: Context, kind: type[D], name: str) -> D | None:
    """What a file said before it was broken, so that a slip in editing it silences no alert."""
    last = store.changes.last(ws.database, kind_of(ws, kind).folder, name)
    with suppress(DefinitionError):
        return cast(D, _parsed(kind, name, last.text, name)) if last and last.text else None
    return None


def last_changed(ws: Context, kind: type[Definition], name: str) -> datetime | None:
    if can_load(ws, kind, name):
        note_change(ws, kind, name)
    last = store.changes.last(ws.database, kind_of(ws, kind).folder, name)
    return last.at if last else None


def can_load(ws: Context, kind: type[Definition], name: str) -> bool:
    try:
        load(ws, kind, name).to_data()
    except DefinitionError:
        return False
    return True


def text_of(ws: Context, kind: type[Definition], name: str) -> str:
    """Whatever its file says, even if that does not load."""
    path = path_of(ws, kind, name)
    return path.read_text("utf-8-sig", "replace") if path.exists() else ""


def _existing(ws: Context, kind: type[Definition], name: str) -> Path:
    if not (paths := list(filter(os.path.isfile, _spellings(ws, kind, name)))):
        known = suggest_names(name, names_of(ws, kind))
        raise DefinitionError(
            f"There is no {name!r} among the workspace's {kind_of(ws, kind).folder}. {known}"
        )
    if len(paths) > 1:
        raise DefinitionError(f"{paths[0]} and {paths[1].name} both define {name!r}. Remove one.")
    return paths[0]


def several(given: Any) -> list[Any]:
    """Wherever several names, paths or rules may be given, so may one."""
    return [given] if isinstance(given, str | Definition) or not isinstance(given, Iterable) else list(given)


def file_name(name: str) -> str:
    """The name with all that a file system could misread written as %XX."""
    return _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def user_name() -> str | None:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return None


@lru_cache(maxsize=2048)
def _parsed(kind: type[Definition], name: str, text: str, origin: str) -> Definition:
    fields = {"name": name} | check_version(parse_document(text, origin), origin, FORMAT_VERSION)
    if fields["name"] != name:
        raise DefinitionError(f"{origin} has the name {fields['name']!r}. Make the two names the same.")
    try:
        loaded = kind.from_data(fields)
    except DefinitionError as error:
        raise DefinitionError(f"{origin}, line {line_of(text, *_blamed(fields, error))}: {error}") from None
    return loaded.replace(base=_BASE_OF_HANDWRITTEN) if _lacks_base(loaded) else loaded


def _blamed(fields: dict[str, Any], error: DefinitionError) -> list[str | int]:
    """The keys that lead to the wrong value, which for rules is the first wrong rule."""
    keys: list[str | int] = [*islice(error.problems, 1)]
    for position, rule in enumerate(
        fields["rules"] if keys == ["rules"] and isinstance(fields["rules"], list) else ()
    ):
        try:
            as_rules(rule)
        except DefinitionError:
            return ["rules", position]
    return keys


def _lacks_base(definition: Any) -> bool:
    return getattr(definition, "has_relative_paths", False) and definition.base is None


def _diff(old: str, new: str) -> str:
    return "\n".join(list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[2:])


def load_monitor(ws: Context, monitor: str | Monitor) -> Monitor:
    """The saved monitor of that name."""
    return load(ws, Monitor, monitor.name if isinstance(monitor, Monitor) else monitor)


def load_pipeline(ws: Context, pipeline: str | Pipeline) -> Pipeline:
    """The saved pipeline of that name. Its tasks' functions are only names until `bind`."""
    return load(ws, Pipeline, pipeline.name if isinstance(pipeline, Pipeline) else pipeline)


def usable(ws: Context, kind: type[D], *, or_last_good: bool = True) -> Iterator[D]:
    """Each definition or, where its file is broken, the last version that loaded."""
    for name in names_of(ws, kind):
        try:
            yield load(ws, kind, name)
        except DefinitionError as error:
            logging.getLogger("dqkit").warning("%s", error)
            if or_last_good and (last := last_good(ws, kind, name)):
                yield last
