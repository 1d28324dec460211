"""What a use case sees of a workspace. `dq.Workspace` fits it, and takes such functions as its methods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment
from dqkit.store import Database
from dqkit.store.renaming import Mover

FORMAT_VERSION = 1
References = Mapping[tuple[type[Definition], str], tuple[str, ...]]
"""The fields that may name a definition, each with its spellings: `{}` is the name, and `*` the rest."""


class Context(Protocol):
    folder: Path
    settings: dict[str, Any]
    database: Database

    @property
    def _kinds(self) -> Mapping[type[Definition], "Kind"]: ...

    def now(self, now: Moment | None = None) -> datetime: ...


@dataclass(frozen=True)
class Kind:
    """How a workspace treats one type of definition. `dqkit.workspace.kinds` has the table of them."""

    folder: str
    prepare: Callable[[Context, Any], Any] = lambda ws, definition: definition
    """Checks a definition, or fills it in, as it is saved."""
    refuse_deleting: Callable[[Context, str], None] = lambda ws, name: None
    refuse_name: Callable[[str], None] = lambda name: None
    references: References = field(default_factory=dict)
    move_past: Callable[[Context, Mover, str, str], None] = lambda ws, mover, old, new: None
    """Moves what is on record from an old name to a new one."""
    after_change: Callable[[Context, str], None] = lambda ws, name: None
    """Follows saving or deleting, in the same transaction."""


def kind_of(ws: Context, kind: type[Definition]) -> Kind:
    if kind not in ws._kinds:
        held = ", ".join(sorted(each.folder for each in ws._kinds.values()))
        raise DefinitionError(f"A workspace holds {held}, and no {getattr(kind, '__name__', kind)}.")
    return ws._kinds[kind]
