"""How much of the tables is watched: which of a source's have a monitor, and which columns a rule."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dqkit.core.errors import DqError
from dqkit.core.schema import Schema
from dqkit.definitions import Context, names_of
from dqkit.monitoring.sources import list_tables, schemas_of, table_of
from dqkit.monitors import DataSource, Monitor
from dqkit.rules.base import Rule
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.rules.kinds.structure import HasSchema
from dqkit.sources.open import open_source

_SECONDS = 3.0
_NAMING = ("col", "cols", "other", "condition", "query")


@dataclass(frozen=True)
class KnownTables:
    """`columns` are by monitor, where they are known. `unread` are the sources that did not answer."""

    columns: dict[str, list[str]]
    unwatched: list[str]
    unread: list[str]


def catalogue_of(ws: Context, monitors: Sequence[Monitor]) -> KnownTables:
    """A `schema` rule saves asking for the columns. What does not answer in a few seconds is left out."""
    columns = {
        monitor.name: [name for name, kind in rule.columns.items() if kind != "absent"]
        for monitor in monitors
        for rule in monitor.rules
        if isinstance(rule, HasSchema)
    }
    tables: dict[str, list[str]] = {}
    unknown = defaultdict(list)
    for monitor in monitors:
        if monitor.name not in columns and monitor.table is not None:
            unknown[monitor.source].append(monitor)

    def ask(sources: Iterable[str]) -> None:
        for source in sources:
            with suppress(DqError):
                tables[source] = list(list_tables(ws, source))
                found = schemas_of(ws, source, [each.table_label for each in unknown[source]])
                for each in unknown[source]:
                    if isinstance(schema := found.get(each.table_label), Schema):
                        columns[each.name] = list(schema.names)
        for each in unknown[None]:
            with suppress(DqError):
                source_of = open_source(table_of(ws, each))
                columns[each.name] = list(source_of.schema.names)
                source_of.close()

    sources = names_of(ws, DataSource)
    asking = threading.Thread(target=ask, args=[sources], name="dqkit-coverage", daemon=True)
    asking.start()
    asking.join(_SECONDS)
    listed = dict(tables)
    watched = {(m.source, _bare(m.table_label)) for m in monitors if m.enabled and m.rules}
    unwatched = [
        f"{source}/{table}" if sources[1:] else table
        for source, names in listed.items()
        for table in names
        if (source, _bare(table)) not in watched
    ]
    return KnownTables(dict(columns), unwatched, [source for source in sources if source not in listed])


def covered(columns: Sequence[str], rules: Iterable[Rule]) -> set[str]:
    """The columns whose values these rules look at. A schema only says that they are there."""
    named: set[str] = set()
    for rule in rules:
        if isinstance(rule, Anomalies):
            named |= {*map(str.casefold, rule.cols or columns)} - {*map(str.casefold, rule.ignore)}
        else:
            for text in _texts([getattr(rule, name, None) for name in _NAMING]):
                named |= {text, *(part.strip('"') for part in re.findall(r'"[^"]+"|\w+', text))}
    return {column for column in columns if column.casefold() in named}


def _texts(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, tuple):
            yield from _texts(value)
        elif isinstance(value, str):
            yield value.casefold()


def _bare(table: str) -> str:
    return table.casefold().rstrip("/").removeprefix("public.").removeprefix("main.")
