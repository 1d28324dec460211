"""What a use case sees of a workspace. `dq.Workspace` fits it, and takes such functions as its methods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment
from dqkit.store import Database

FORMAT_VERSION = 1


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


def kind_of(ws: Context, kind: type[Definition]) -> Kind:
    if kind not in ws._kinds:
        held = ", ".join(sorted(each.folder for each in ws._kinds.values()))
        raise DefinitionError(f"A workspace holds {held}, and no {getattr(kind, '__name__', kind)}.")
    return ws._kinds[kind]
