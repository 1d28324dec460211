"""Users' conditions: one DuckDB expression over a table's columns."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dqkit.core.errors import DefinitionError
from dqkit.core.schema import Column, Schema, Type
from dqkit.expr.nodes import Condition

LONGEST = 100_000


@dataclass(frozen=True)
class _Parsed:
    pieces: tuple[str, ...]
    """The text around the column names: one piece more than there are names."""
    names: tuple[str, ...]
    windowed: bool


def bind(text: str, schema: Schema) -> Condition:
    """The user's own text is kept, with only the column names replaced."""
    parsed = parse(text)
    columns = [schema.find(name) for name in parsed.names]
    keys = [f"c{column.position}" for column in columns]
    sql = "".join(piece + key for piece, key in zip(parsed.pieces, [*keys, ""], strict=True))
    texts = [column for column in columns if column.type is Type.TEXT]
    if texts and all(column.holds_uuids for column in texts):
        sql = re.sub(
            r"'[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){4}[0-9A-Fa-f]{8}'", lambda uuid: uuid[0].lower(), sql
        )
    return Condition(sql, tuple(dict.fromkeys(columns)), parsed.windowed)


def with_names(text: str, columns: tuple[Column, ...]) -> str:
    """A bound condition, or an engine's message about it, with the columns' names put back."""
    names = {f"c{column.position}": column.name for column in columns}
    return re.sub(r"\bc[0-9]+\b", lambda key: names.get(key[0], key[0]), text)


def conjuncts(text: str) -> list[str]:
    """The conditions that are joined by the outermost ANDs."""
    if not text:
        return []
    import sqlglot

    tree = sqlglot.parse_one(text, read="duckdb").unnest()
    return [part.sql("duckdb") for part in tree.flatten()] if isinstance(tree, sqlglot.exp.And) else [text]


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@lru_cache(maxsize=4096)
def parse(text: str) -> _Parsed:
    import sqlglot
    from sqlglot import exp

    if len(text) > LONGEST:
        raise DefinitionError(f"A condition may have up to {LONGEST:,} characters.")
    try:
        tokens = sqlglot.tokenize(text, read="duckdb")
        (tree,) = sqlglot.parse(text, read="duckdb")
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError) as error:
        near = next((f" near {each['highlight']!r}" for each in getattr(error, "errors", [])), "")
        raise _not_a_condition(text, f"cannot be read{near}") from None
    if not isinstance(tree, exp.Condition) or tokens[-1].token_type is sqlglot.TokenType.SEMICOLON:
        raise _not_a_condition(text, "is not one condition")
    if tree.find(exp.Select, exp.Table, exp.Placeholder, exp.Parameter, exp.Columns):
        raise _not_a_condition(text, "may only use the row's own columns; for a query, use r.sql_rows")
    if any(not call.find_ancestor(exp.Window) for call in tree.find_all(exp.AggFunc)):
        raise _not_a_condition(text, "aggregates rows; add OVER () to the call, or use r.sql")
    names = sorted((column.parts[0] for column in tree.find_all(exp.Column)), key=lambda c: c.meta["start"])
    # Ending at the last token drops a closing comment, which would swallow what is written after it.
    cuts = [0, *(at for c in names for at in (c.meta["start"], c.meta["end"] + 1)), tokens[-1].end + 1]
    pieces = tuple(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return _Parsed(pieces, tuple(name.name for name in names), tree.find(exp.Window) is not None)


def _not_a_condition(text: str, why: str) -> DefinitionError:
    return DefinitionError(
        f"{text[:200]!r} {why}. A condition is SQL such as \"amount > 0 and city = 'Oslo'\"."
    )
