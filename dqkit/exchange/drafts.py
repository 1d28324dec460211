"""What the tools' checks have in common, as rules in their YAML form and as SQL."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sqlglot.dialects.duckdb import DuckDB

from dqkit.core.errors import DefinitionError
from dqkit.expr.conditions import quote
from dqkit.expr.regex import check_pattern

Draft = dict[str, Any]
TABLE = "${tableName}"
AGGREGATES = {
    "sum": "sum({})", "mean": "avg({})", "min": "min({})", "max": "max({})", "stddev": "stddev_samp({})",
    "distinct_count": "count(distinct {})",
}  # fmt: skip
_WORD = re.compile(r"[^\W\d]\w*")
_RESERVED = frozenset(word for words in DuckDB.Tokenizer.KEYWORDS for word in words.split())
_TYPES = {
    r"u?int(eger)?[0-9]*|(big|small|tiny|huge)int|long|short|byte": "integer",
    r"float[0-9]*|double( precision)?|real": "float",
    r"decimal|numeric": "decimal",
    r"number": "number",
    r"str|string|utf8|text|n?(var)?char(acter)?( varying)?|category|categorical": "text",
    r"bool(ean)?": "boolean",
    r"date": "date",
    r"datetime[0-9]*|timestamp.*": "timestamp",
}


class Expression(str):
    """SQL that stands where a column's name or a value would."""


def column(written: Any) -> str:
    """A tool that pastes a column's name into its SQL takes an expression there too."""
    found = re.fullmatch(r'(\w+)|"([^"]+)"|`([^`]+)`', str(written))
    return found[found.lastindex or 0] if found else Expression(written)


def name_of(column: str) -> str:
    if isinstance(column, Expression):
        return f"({column})"
    return column if _WORD.fullmatch(column) and column.upper() not in _RESERVED else quote(column)


def names_of(columns: Iterable[str]) -> str:
    return ", ".join(map(name_of, columns))


def literal(value: Any) -> str:
    if isinstance(value, Expression | int | float | Decimal):
        return str(value)
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    raise DefinitionError(f"{value!r:.80} is not a number, text or boolean.")


def joined(word: str, conditions: Iterable[str | None]) -> str:
    parts = [each.strip() for each in conditions if each]
    if len(parts) == 1 and "--" not in parts[0]:
        return parts[0]
    # A closing comment would swallow the bracket.
    return f" {word} ".join(f"({each}\n)" if "--" in each else f"({each})" for each in parts)


def present(columns: Iterable[str], word: str = "and") -> str:
    return f" {word} ".join(f"{name_of(each)} is not null" for each in columns)


def references(mine: list[str], table: Any, theirs: list[str]) -> Draft:
    col, other_col = (key if key[1:] else key[0] for key in (mine, theirs))
    return {"kind": "references", "col": col, "other_table": table, "other_col": other_col}


def type_family(*written: Any) -> str:
    """The one word of `r.schema` that takes in all of these types."""
    families = set()
    for each in written:
        word = re.split(r"[(\[]", str(each).lower())[0].strip().removesuffix("type").rstrip("_")
        families.add(next((family for names, family in _TYPES.items() if re.fullmatch(names, word)), None))
    if len(families) > 1 and families <= {"integer", "float", "decimal", "number"}:
        return "number"
    if len(families) != 1 or not (family := families.pop()):
        raise DefinitionError(f"No column type of dqkit's is {' or '.join(map(str, written))}.")
    return family


@dataclass(frozen=True)
class Holds:
    """A condition that good rows meet, and the kind of rule that says it better, if there is one."""

    sql: str
    plain: Draft | None = None
    opposite: Draft | None = None

    def __invert__(self) -> "Holds":
        return Holds(f"not ({self.sql})", self.opposite, self.plain)

    @property
    def draft(self) -> Draft:
        if self.plain and not isinstance(self.plain["col"], Expression):
            return self.plain
        return {"kind": "satisfies", "condition": self.sql}

    @property
    def even_if_missing(self) -> "Holds":
        return Holds(f"coalesce({self.sql}, false)")


def all_of(tests: Sequence[Holds], word: str = "and") -> Holds:
    if not tests:
        raise DefinitionError("It does not say what is valid.")
    return tests[0] if len(tests) == 1 else Holds(joined(word, (each.sql for each in tests)))


def filled(col: str) -> Holds:
    return Holds(present([col]), {"kind": "not_null", "col": col})


def within(col: str, low: Any, high: Any, strict_low: bool = False, strict_high: bool = False) -> Holds:
    ends = [(">" if strict_low else ">=", low), ("<" if strict_high else "<=", high)]
    if not (ends := [(sign, end) for sign, end in ends if end is not None]):
        raise DefinitionError("It has no bounds.")
    sql = " and ".join(f"{name_of(col)} {sign} {literal(end)}" for sign, end in ends)
    # `between` would take in the whole of a last day, so dates stay in SQL.
    is_plain = all("=" in sign and type(end) in (int, float, Decimal) for sign, end in ends)
    return Holds(sql, {"kind": "between", "col": col, "low": low, "high": high} if is_plain else None)


def long(col: str, low: Any, high: Any, strict_low: bool = False, strict_high: bool = False) -> Holds:
    test = within(Expression(f"length({name_of(col)})"), low, high, strict_low, strict_high)
    return Holds(test.sql, test.plain and test.plain | {"kind": "length", "col": col})


def among(col: str, values: Any) -> Holds:
    if not isinstance(values, list):
        raise DefinitionError(f"{values!r:.80} is not a list of values.")
    if not (values := [each for each in values if each is not None]):
        return Holds(f"{name_of(col)} <> {name_of(col)}")
    sql, fields = f"{name_of(col)} in ({', '.join(map(literal, values))})", {"col": col, "values": values}
    if any(isinstance(each, Expression) for each in values):
        return Holds(sql)
    return Holds(sql, {"kind": "in_set", **fields}, {"kind": "not_in_set", **fields})


def containing(col: str, regex: str) -> Holds:
    """The other tools look for a pattern anywhere in the value, where `matches` wants all of it."""
    bare = re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", "x", check_pattern(regex))
    while (flatter := re.sub(r"\((?!\?[a-zA-Z-]*\))[^()]*\)", "x", bare)) != bare:
        bare = flatter
    if re.search(r"[|(]|^\^[*+?{]", bare):
        whole = f"(?s:.*)(?:{regex})(?s:.*)"
    else:
        whole = regex[1:] if bare.startswith("^") else f"(?s:.*){regex}"
        whole = whole[:-1] if bare.endswith("$") else f"{whole}(?s:.*)"
    sql = f"regexp_matches(cast({name_of(col)} as varchar), {literal(regex)})"
    return Holds(sql, {"kind": "matches", "col": col, "regex": whole})


def like(col: str, pattern: str) -> Holds:
    return Holds(f"{name_of(col)} like {literal(pattern)}")


def distinct_in_row(columns: Sequence[str]) -> Holds:
    pairs = [(a, b) for place, a in enumerate(columns) for b in columns[place + 1 :]]
    return Holds(" and ".join(f"{name_of(a)} is distinct from {name_of(b)}" for a, b in pairs))


def among_pairs(first: str, second: str, pairs: Iterable[Sequence[Any]]) -> Holds:
    def equals(col: str, value: Any) -> str:
        return f"{name_of(col)} is null" if value is None else f"{name_of(col)} = {literal(value)}"

    return Holds(joined("or", (f"{equals(first, a)} and {equals(second, b)}" for a, b in pairs)))
