"""What users write in a source's own dialect: names, one read-only query, and flags."""

import re
from functools import lru_cache

from dqkit.core.errors import MeasureError

_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|([^.]+)')
_OPENERS = {"SELECT", "WITH", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT", "L_PAREN"}
_WRITING = {"INSERT", "UPDATE", "DELETE", "MERGE"}
_FLAG = re.compile(
    r"set\s+(?:(?:session|local)\s+|@@(?:session\.)?)?(?:(time\s+zone)\s+|([a-z_][\w.]*)\s*(?:=|\sto\s)\s*)(.+)",
    re.IGNORECASE | re.DOTALL,
)
_FLAG_PIECE = re.compile(r"""'[^'\\]*'|"[^"\\]*"|--[^\n]*|/\*.*?\*/|.""", re.DOTALL)
_FLAG_VALUE = re.compile(r"""(?:'[^'\\]*'|"[^"\\]*"|[\w\s.,:/+-])+""")
# These would lift the read-only guard, change how text is quoted, write files, or outlast the query.
_GUARDED_FLAGS = re.compile(
    r"transaction|read_only|autocommit|password|^role$|authorization|^global\.|^persist|conforming|escaped"
    r"|encoding|character_set|extension|external_access|lock_config|^allow|director|output|log_|_log|_path$"
)
_OUTSIDE_FUNCTIONS = re.compile(
    r"pg_(read_\w*file\w*|ls_\w+|stat_file)|lo_(import|export)|dblink\w*|query_to_xml\w*|ts_stat|load_file"
    r"|readfile|files|in_file|(try_)?reflect2?|java_method|json_serialize_plan"
)
# Spark reads text.`path` as a file.
_SPARKS_FORMATS = re.compile(r"text|csv|json|xml|parquet|orc|avro|delta|binaryfile|org\.apache\..*")


def name_parts(name: str) -> list[str]:
    """`shop.orders` as its two parts. A part with a dot in it is written in quotes."""
    return [
        double.replace('""', '"') or back.replace("``", "`") or plain
        for double, back, plain in _NAME_PART.findall(name)
    ] or [name]


def distinct_names(names: list[str]) -> list[str]:
    return [name if name not in names[:place] else f"{name}_{place}" for place, name in enumerate(names)]


@lru_cache(maxsize=1024)
def one_query(sql: str, grammar: str) -> str:
    """The text of a single query that only reads, ready to stand in parentheses."""
    import sqlglot

    try:
        tokens = sqlglot.tokenize(sql, read=grammar)
    except sqlglot.errors.SqlglotError:
        raise MeasureError("The query cannot be read: a quote or comment in it is never closed.") from None
    while tokens and tokens[-1].token_type.name == "SEMICOLON":
        tokens.pop()
    kinds = [token.token_type.name for token in tokens]
    if "SEMICOLON" in kinds:
        raise _not_read_only("has a second statement; SET statements go in flags=")
    if not kinds or kinds[0] not in _OPENERS:
        raise _not_read_only(f"starts with {tokens[0].text.upper()}" if tokens else "is empty")
    if grammar == "mysql" and re.search(r"/\*M?!", sql):
        raise _not_read_only("has a comment that the server would run")
    depth = 0
    for before, token, after in zip(["", *kinds], tokens, [*kinds[1:], ""], strict=False):
        kind = token.token_type.name
        is_statement = (
            kind in _WRITING and before in ("L_PAREN", "R_PAREN") and after not in ("L_PAREN", "R_PAREN")
        )
        if is_statement or kind == "INTO" or (token.text.lower() == "nextval" and after == "L_PAREN"):
            raise _not_read_only(f"has {token.text.upper()} in it")
        if (depth := depth + (kind == "L_PAREN") - (kind == "R_PAREN")) < 0:
            raise MeasureError("The query closes a parenthesis that it never opened.")
    return sql[tokens[0].start : tokens[-1].end + 1]


@lru_cache(maxsize=1024)
def outside_reference(query: str, grammar: str, own_ways: str = "") -> str | None:
    """The first function or path in a query by which a server reads a file, its environment or a host."""
    import sqlglot

    tokens = sqlglot.tokenize(query, read=grammar)
    words = [token.text.lower() for token in tokens]
    spaced = " ".join(f"'{t.text[:1]}'" if "STRING" in t.token_type.name else t.text for t in tokens)
    if own_ways and (found := re.search(own_ways, spaced, re.IGNORECASE)):
        return found[0]
    for word, after, third in zip(words, [*words[1:], ""], [*words[2:], "", ""], strict=False):
        if after == "(" and _OUTSIDE_FUNCTIONS.fullmatch(word):
            return word
        if (
            grammar in ("spark", "hive")
            and after == "."
            and _SPARKS_FORMATS.fullmatch(word)
            and re.search(r"[/.*]", third)
        ):
            return f"{word}.{third}"
    return None


def reads_outside(what: str) -> MeasureError:
    return MeasureError(
        f"A rule's SQL reads only the database's own tables, and {what[:200]!r} is none of them. "
        "For a file, make a view of it in the database."
    )


def read_flags(flags: str | None) -> list[tuple[str, str]]:
    """The names and values of `SET name = value; SET …`, with each value as it is written."""
    pieces = (" " if piece[:2] in ("--", "/*") else piece for piece in _FLAG_PIECE.findall(flags or ""))
    text = "".join("\0" if piece == ";" else piece for piece in pieces)
    statements = re.split(r"\0|\n(?=\s*set\s)", text, flags=re.IGNORECASE)
    return [_flag(statement.strip()) for statement in statements if statement.strip()]


def _flag(statement: str) -> tuple[str, str]:
    found = _FLAG.fullmatch(statement)
    if not found or not _FLAG_VALUE.fullmatch(found[3]):
        raise MeasureError(
            f"Flags are statements of the form SET name = value, and {statement[:80]!r} is not."
        )
    name = "timezone" if found[1] else found[2]
    if _GUARDED_FLAGS.search(name.lower()) and name.lower() != "search_path":
        raise MeasureError(f"The flag {name} is refused: it would reach beyond this one read-only query.")
    return name, found[3]


def _not_read_only(why: str) -> MeasureError:
    return MeasureError(f"Custom SQL must be one read-only query, but this {why}.")
