"""Lists and JSON. A path such as `user.zip` is a column by the time that a condition gets here."""

from typing import Any

from sqlglot import exp

from dqkit.core.schema import Type
from dqkit.engine.sql.conditions.terms import Term, truth
from dqkit.engine.sql.conditions.translator import Translator, writes


@writes("arraysize")
def _length(to: Translator, node: Any) -> Term:
    if (listed := to.term(node.this)).type is not Type.LIST or node.expression:
        raise to.cannot(node)
    return Term(to.sql.form("list_length", listed.sql), Type.INTEGER)


@writes("arraycontains")
def _contains(to: Translator, node: Any) -> Term:
    column = (listed := to.term(node.this)).column
    if not column or column.type is not Type.LIST or column.is_json:
        raise to.cannot(node)
    element = column.inner[0]
    if to.term(node.expression).type is not element.type or element.zoned:
        raise to.cannot(node)
    sought = to.value(node.expression, element.type)
    found = to.sql.form("some", listed.sql, "member", f"{to.sql.clean('member', element)} = {sought}")
    return truth(f"CASE WHEN {listed.sql} IS NOT NULL AND {sought} IS NOT NULL THEN {found} END")


@writes("jsonextract", "jsonextractscalar")
def _json(to: Translator, node: Any) -> Term:
    document, path = to.term(node.this), node.expression
    keys = path.expressions[1:] if isinstance(path, exp.JSONPath) else []
    is_plain = keys and all(isinstance(key, exp.JSONPathKey) and isinstance(key.this, str) for key in keys)
    if document.type is not Type.JSON or not is_plain:
        raise to.cannot(node)
    value = document.sql
    for key in keys:
        value = to.sql.form("json_field", value, to.sql.text(key.this))
    if node.key == "jsonextract":
        return Term(value, Type.JSON)
    return Term(to.sql.form("clean_text", to.sql.form("json_text", value)), Type.TEXT)
