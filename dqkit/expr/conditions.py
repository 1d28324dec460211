"""Users' conditions: one DuckDB expression over a table's columns."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import QUOTED
from dqkit.core.schema import NESTED, Column, Schema, Type
from dqkit.expr.comparisons import by_value
from dqkit.expr.nodes import Condition

LONGEST = 100_000
_STEP = re.compile(r'\[\]|\.(?:"(?:[^"]|"")*"|[^\W\d]\w*\b(?!\s*\())')
# Quoted text, comments and the names of types are matched only to be passed over.
_ELEMENTS = re.compile(rf'({QUOTED}|(?i:::|\bas\s)\s*\w+(?:\[\])+|(?i:\barray)\[\])|(?<=[\w"\]])\[\]')


@dataclass(frozen=True)
class _Parsed:
    pieces: tuple[str, ...]
    """The text around the column names: one piece more than there are names."""
    names: tuple[str, ...]
    windowed: bool


def bind(text: str, schema: Schema) -> Condition:
    """The user's own text is kept, with only the columns' names and paths replaced."""
    parsed = parse(text)
    sql, columns = parsed.pieces[0], []
    for name, after in zip(parsed.names, parsed.pieces[1:], strict=True):
        column = schema.find(name)
        while column.type in NESTED and (step := _STEP.match(after)):
            if not (part := schema.follow(column, re.sub(r'"(")?', r"\1", step[0]))):
                if column.type is not Type.LIST or step[0] == "[]":
                    schema.find(column.name + step[0])  # which says what there is
                break
            column, after = part, after[step.end() :]
        columns.append(column)
        sql += f"c{column.position}{after}"
    read = tuple(dict.fromkeys(columns))
    return Condition(by_value(sql, read), read, parsed.windowed)


def with_names(text: str, columns: tuple[Column, ...]) -> str:
    """A bound condition, or an engine's message about it, with the columns' names put back."""
    names = {f"c{column.position}": column.name for column in columns}
    return re.sub(r"\bc[0-9]+\b", lambda key: names.get(key[0], key[0]), text)


def conjuncts(text: str) -> list[str]:
    """The conditions that are joined by the outermost ANDs."""
    if not text:
        return []
    import sqlglot

    if _ELEMENTS.sub(r"\1", text) != text:  # Its parts are about the same element.
        return [text]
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
    # `items[].qty` is no SQL. As `items.e.qty` it is, and everything keeps its place.
    readable = _ELEMENTS.sub(lambda found: found[1] or ".e", text) if "[]" in text else text
    try:
        tokens = sqlglot.tokenize(readable, read="duckdb")
        (tree,) = sqlglot.parse(readable, read="duckdb")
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
