"""Text. LIKE becomes a pattern, unless the engine's own is known to be exact."""

import re
from functools import reduce
from typing import Any

from sqlglot import exp

from dqkit.core.errors import DefinitionError, MeasureError
from dqkit.core.schema import Type
from dqkit.engine.sql.conditions.terms import Term, truth
from dqkit.engine.sql.conditions.translator import Translator, writes
from dqkit.expr.regex import check_pattern
from dqkit.sources.sql.dialect import Dialect

_ANYTHING = "(?s:.*)"
_LONGEST = 2**30


def _text(to: Translator, node: Any) -> str:
    return to.value(node, Type.TEXT)


@writes("like", "ilike", "escape")
def _like(to: Translator, node: Any) -> Term:
    escape, like = (to.fixed(node.expression), node.this) if node.key == "escape" else ("", node)
    if like.key not in ("like", "ilike"):
        raise to.cannot(node)
    pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", to.fixed(like.expression), re.DOTALL)
    write = _own_like if "like" in to.sql.forms else _like_as_pattern
    test = write(to.sql, _text(to, like.this), pieces, like.key == "ilike")
    return truth(f"NOT {test}" if like.args.get("negate") else test)


def _own_like(sql: Dialect, text: str, pieces: list[str], any_case: bool) -> str:
    escaped = (each if each in ("%", "_") else re.sub("[%_!]", r"!\g<0>", each[-1]) for each in pieces)
    sides = [text, sql.text("".join(escaped))]
    if any_case:
        sides = [sql.form("lower", sql.form("to_text", side)) for side in sides]
    return sql.form("like", *sides)


def _like_as_pattern(sql: Dialect, text: str, pieces: list[str], any_case: bool) -> str:
    atoms = ({"%": _ANYTHING, "_": "(?s:.)"}.get(each, rf"\x{{{ord(each[-1]):X}}}") for each in pieces)
    return sql.matches(text, "(?i)" * any_case + "".join(atoms))


@writes("regexplike", "regexpfullmatch", "similarto")
def _regex(to: Translator, node: Any) -> Term:
    given = node.args.get("flag") or node.args.get("options")
    flags = to.fixed(given).replace("c", "") if given else ""
    if set(flags) - set("is"):
        raise to.cannot(node)
    try:
        pattern = f"(?{flags}:{check_pattern(to.fixed(node.expression))})"
    except DefinitionError as error:
        raise MeasureError(str(error)) from None
    around = _ANYTHING if node.key == "regexplike" and not node.args.get("full_match") else ""
    return truth(to.sql.matches(_text(to, node.this), around + pattern + around))


@writes("lower", "upper")
def _case(to: Translator, node: Any) -> Term:
    return Term(to.sql.form(node.key, _text(to, node.this)), Type.TEXT)


@writes("trim")
def _trim(to: Translator, node: Any) -> Term:
    if node.expression:
        raise to.cannot(node)
    end = node.args.get("position")
    return Term(
        to.sql.trimmed(_text(to, node.this), left=end != "TRAILING", right=end != "LEADING"), Type.TEXT
    )


@writes("length")
def _length(to: Translator, node: Any) -> Term:
    if (term := to.term(node.this)).type is Type.LIST:
        return Term(to.sql.form("list_length", term.sql), Type.INTEGER)
    if term.type is not Type.TEXT:
        raise to.cannot(node)
    return Term(to.sql.form("length", _text(to, node.this)), Type.INTEGER)


@writes("dpipe", "concat")
def _concat(to: Translator, node: Any) -> Term:
    if node.key == "dpipe":
        parts = [_text(to, node.this), _text(to, node.expression)]
    else:
        parts = [f"COALESCE({_text(to, part)}, '')" for part in node.expressions]
    return Term(reduce(lambda left, right: to.sql.form("concat", left, right), parts), Type.TEXT)


@writes("replace")
def _replace(to: Translator, node: Any) -> Term:
    parts = (_text(to, part) for part in (node.this, node.expression, node.args["replacement"]))
    return Term(to.sql.form("replace", *parts), Type.TEXT)


@writes("substring", "left", "right")
def _piece(to: Translator, node: Any) -> Term:
    text = _text(to, node.this)
    given = node.args.get("length") or node.expression
    count, start = to.fixed(given) if given else _LONGEST, to.fixed(node.args.get("start") or exp.convert(1))
    if start < 1 or count < 0:
        raise to.cannot(node)
    piece = _last(to, text, count) if node.key == "right" else to.sql.form("substring", text, start, count)
    return Term(piece, Type.TEXT)


@writes("startswith", "endswith")
def _edge(to: Translator, node: Any) -> Term:
    text, part = _text(to, node.this), _text(to, node.expression)
    count = to.sql.form("length", part)
    edge = _last(to, text, count) if node.key == "endswith" else to.sql.form("substring", text, 1, count)
    return truth(f"{edge} = {part}")


@writes("contains", "strposition")
def _position(to: Translator, node: Any) -> Term:
    place = to.sql.form("position", _text(to, node.this), _text(to, node.expression or node.args["substr"]))
    return truth(f"{place} > 0") if node.key == "contains" else Term(place, Type.INTEGER)


def _last(to: Translator, text: str, count: object) -> str:
    length = to.sql.form("length", text)
    start = f"CASE WHEN {length} > {count} THEN {length} - {count} + 1 ELSE 1 END"
    return to.sql.form("substring", text, start, count)
