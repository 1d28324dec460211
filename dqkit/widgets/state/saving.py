"""Changes to saved definitions that reach only the revision which the user has seen."""

from typing import TYPE_CHECKING, Any, NamedTuple

from dqkit.core.errors import DefinitionError
from dqkit.rules.base import listed

if TYPE_CHECKING:
    from dqkit.workspace import Workspace

_NOUNS = {"ShiftSchedule": "schedule", "SqlTemplate": "template", "DataSource": "source"}
_MOST_NAMED = 5


class Seen(NamedTuple):
    """A definition, and the revision of the file that it came from."""

    definition: Any
    revision: str

    @property
    def name(self) -> str:
        return str(self.definition.name)


def see(ws: "Workspace", kind: Any, name: str) -> Seen:
    # In this order a save in between makes a needless question, and never a lost edit.
    revision = ws.revision(kind, name)
    return Seen(ws.load(kind, name), revision)


def see_all(ws: "Workspace", kind: Any) -> tuple[list[Seen], list[str]]:
    """Those that load, and what is wrong with each of the others."""
    found, broken = [], []
    for name in ws.names(kind):
        try:
            found.append(see(ws, kind, name))
        except DefinitionError as error:
            broken.append(str(error))
    return found, broken


def save_as_seen(ws: "Workspace", definition: Any, seen: Seen | None, over: str | None = None) -> Seen:
    """Save an edit of `seen`, or a new one. Another name renames it, with its past and all that names it.

    Raises ChangedOnDisk rather than replace any revision but the one that was seen, or else `over`.
    """
    kind, name, revision = type(definition), definition.name, seen.revision if seen else ""
    revision = revision if over is None else over
    with ws.database.transaction():
        if seen and revision and seen.name != name:
            if ws.revision(kind, name):
                raise DefinitionError(f"There is a {noun_of(kind)} {name!r} already. Choose another name.")
            ws.save(definition.replace(name=seen.name), revision=revision)
            stored = ws.rename(kind, seen.name, name)
        else:
            stored = ws.save(definition, revision=revision)
        return Seen(stored, ws.revision(kind, name))


def delete_as_seen(ws: "Workspace", seen: Seen) -> None:
    with ws.database.transaction():
        if ws.revision(type(seen.definition), seen.name) != seen.revision:
            raise DefinitionError(f"{seen.name} has changed elsewhere, so it was not deleted.")
        ws.delete(seen.definition)


def put_back(ws: "Workspace", definition: Any) -> None:
    """Undo a deletion, unless the name has been taken since."""
    with ws.database.transaction():
        if ws.revision(type(definition), definition.name):
            raise DefinitionError(f"A newer {definition.name} has been saved since, and was left as it is.")
        ws.save(definition)


def users_of(ws: "Workspace", definition: Any) -> str:
    """The definitions that name this one, in words. Empty if there are none."""
    found: list[Any] = ws.referrers(type(definition), definition.name)
    return listed(tuple(f"the {noun_of(type(each))} {each.name}" for each in found), _MOST_NAMED)


def noun_of(kind: type) -> str:
    return _NOUNS.get(kind.__name__, kind.__name__.lower())
