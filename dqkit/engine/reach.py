"""Which other tables a rules file may open. It may be anyone's, and it runs with its reader's rights."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from dqkit.core.errors import DefinitionError
from dqkit.core.locations import DATABASE_FILE_URL, Location
from dqkit.core.secrets import mask_url
from dqkit.core.tables import FileRef, Table, TableRef
from dqkit.rules.base import Rule
from dqkit.rules.other_tables import unvetted_tables


def require_reach(
    rule: Rule,
    *,
    file: str | None = None,
    connection: str | None = None,
    sources: Iterable[str] = (),
    locate: Callable[[Table], Table] = lambda table: table,
) -> None:
    """The checked table is a `file`, or on a `connection`, which is "" if it is a live one.

    `locate` gives the path that a table's relative one stands for.
    """
    for table, passed in unvetted_tables(rule):
        allowed = [*passed, *sources]
        match locate(table):
            case TableRef(connection=str(place)) as ref:
                if any(_is_within(place, each) for each in filter(None, [connection, *allowed])):
                    _require_no_files(ref)
                    continue
            case FileRef(path=place) | str(place):
                is_name = isinstance(table, str) and not (Location(table).is_files or Location(table).is_url)
                if is_name and connection is not None and (place == table or not os.path.exists(place)):
                    continue
                if (file and _is_beside(place, file)) or any(_is_within(place, each) for each in allowed):
                    continue
            case _:
                continue
        shown = mask_url(place)
        raise DefinitionError(
            f"A rules file may not reach {shown}, which is not where the checked table is. To allow it, use "
            f"dq.load_rules(path, sources=[{shown!r}]), --source or, for a monitor, ws.add_source."
        )


def _require_no_files(ref: TableRef) -> None:
    from dqkit.sources.sql.connecting import connect
    from dqkit.sources.sql.custom_sql import name_parts, one_query

    with closing(connect(ref.connection, 60)) as database:
        query = ref.query if ref.name is None else f"SELECT * FROM {database.quote(*name_parts(ref.name))}"
        database.require_no_files(one_query(str(query), database.grammar))


def _is_within(place: str, source: str) -> bool:
    """Text with a variable or a host in it must start the same, as nothing of it may be expanded."""
    if Location(source).holds(Location(place)):
        return True
    inner, outer = _path(place), _path(source)
    return place == source or bool(inner and outer and inner.is_relative_to(outer))


def _is_beside(place: str, file: str) -> bool:
    """As the tables of a folder are: not hidden, not further down, and one at a time."""
    other, own = _path(place), _path(file)
    if not other or not own:
        return place == file
    return other == own or (other.parent == own.parent and not re.search(r"^\.|[*?\[]", other.name))


def _path(place: str) -> Path | None:
    place = found[1] if (found := DATABASE_FILE_URL.fullmatch(place)) else place
    if Location(place).is_url or "${" in place or "\0" in place or (".." in place and "*" in place):
        return None
    return Path(os.path.realpath(os.path.expanduser(place)))
