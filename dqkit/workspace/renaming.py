"""Giving a definition another name, which its past and all references to it then follow."""

from collections.abc import Iterator
from typing import Any

from dqkit import store
from dqkit.alerts import ShiftSchedule
from dqkit.core.definition import Definition
from dqkit.core.documents import write_document
from dqkit.core.errors import DefinitionError
from dqkit.deadlines import Baseline, Pipeline
from dqkit.definitions import Context, load, load_all, names_of, note_change, path_of
from dqkit.definitions.context import FORMAT_VERSION, References, kind_of
from dqkit.definitions.files import D
from dqkit.monitors import Monitor
from dqkit.store.renaming import Mover


def rename(ws: Context, kind: type[D], old: str, new: str) -> D:
    """Rename a definition, as in `ws.rename(dq.Monitor, "orders", "sales")`. Its past and references follow.

    If the file has already been renamed, by hand or by a teammate, only those are brought over.
    """
    with ws.database.transaction() as connection:
        names, last = names_of(ws, kind), store.changes.last(ws.database, kind_of(ws, kind).folder, old)
        # One that somebody deleted here was not renamed, and its past belongs to no other.
        moved = old not in names and new in names and last and not (last.action == "deleted" and last.author)
        loaded = load(ws, kind, new if moved else old)
        renamed = loaded.replace(name=new)
        if (new := renamed.given()["name"]) == old:
            return renamed
        target, known = path_of(ws, kind, new), kind_of(ws, kind)
        if not moved and (twin := [n for n in names if n != old and n.casefold() == new.casefold()]):
            raise DefinitionError.of_field("name", f"The name {twin[0]!r} is taken. Choose another.")
        known.refuse_name(new)
        carried = [carry(each, known.references, old, new) for each in referrers(ws, kind, old)]
        if not moved:
            note_change(ws, kind, old)
        mover = Mover(connection)
        known.move_past(ws, mover, old, new)
        mover.move("name", old, new, collection=known.folder)
        for each in carried:
            note_change(ws, type(each), each.name)
            write_document(path_of(ws, type(each), each.name), {"version": FORMAT_VERSION} | each.to_data())
            note_change(ws, type(each), each.name, "changed")
        if not moved:
            # Written in place first, so that its comments stay.
            write_document(path := path_of(ws, kind, old), {"version": FORMAT_VERSION} | renamed.to_data())
            path.replace(target.with_suffix(path.suffix))
        note_change(ws, kind, new, "renamed")
    return renamed


def referrers(
    ws: Context, kind: type[Definition], name: str
) -> list[Monitor | Pipeline | Baseline | ShiftSchedule]:
    """The other definitions that name this one, and that renaming it would change."""
    references = kind_of(ws, kind).references
    saved: Iterator[Any] = (each for other in ws._kinds for each in load_all(ws, other))
    return [each for each in saved if carry(each, references, name, "?" if name != "?" else "!") != each]


def carry(value: Any, references: References, old: str, new: str, *spellings: str) -> Any:
    """A definition, or a value within one, with each reference to `old` made one to `new`."""
    match value:
        case Definition():
            fields = {
                name: carry(held, references, old, new, *references.get((type(value), name), ()))
                for name, held in value.given().items()
            }
            return value if fields == value.given() else value.replace(**fields)
        case tuple():
            return tuple(carry(each, references, old, new, *spellings) for each in value)
        case str():
            for spelling in spellings:
                before, after = (spelling.removesuffix("*").format(name) for name in (old, new))
                if value.startswith(before) if spelling.endswith("*") else value == before:
                    return after + value.removeprefix(before)
    return value
