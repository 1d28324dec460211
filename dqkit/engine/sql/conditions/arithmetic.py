"""Numbers, as DuckDB works them out."""

import re
from dataclasses import replace
from typing import Any

from dqkit.core.schema import NUMERIC, Type
from dqkit.engine.sql.conditions import times
from dqkit.engine.sql.conditions.terms import Term, failing, floor, rounded, truth
from dqkit.engine.sql.conditions.translator import Translator, key_of, writes
from dqkit.sources.sql.values import is_uint64

_SIGNS = {"add": "+", "sub": "-", "mul": "*"}


def _number(to: Translator, node: Any) -> Term:
    term = to.term(node)
    if term.sql == "NULL":
        return Term("NULL", Type.INTEGER)
    if term.type not in NUMERIC:
        raise to.cannot(node.parent)
    # Narrow and unsigned integers would overflow sooner than DuckDB's, or wrap.
    is_narrow = term.column and term.type is Type.INTEGER and not is_uint64(term.column)
    return Term(to.sql.form("to_integer", term.sql), term.type) if is_narrow else replace(term, column=None)


def _nan(*conditions: str | None) -> str | None:
    return " OR ".join(f"({each})" for each in conditions if each) or None


@writes(*_SIGNS)
def _operation(to: Translator, node: Any) -> Term:
    if node.key != "mul" and (moved := times.operation(to, node)):
        return moved
    terms = [_number(to, node.this), _number(to, node.expression)]
    kind = next(
        kind for kind in (Type.FLOAT, Type.DECIMAL, Type.INTEGER) if any(t.type is kind for t in terms)
    )
    left, right = (to.as_type(term, kind) for term in terms)
    sql = f"({left.sql} {_SIGNS[node.key]} {right.sql})"
    if kind is Type.DECIMAL and "exact_decimal" in to.sql.forms:
        sql = to.sql.form("exact_decimal", sql, re.findall(r"\d+", to.reference.type_of(node).native)[-1])
    return Term(sql, kind, nan=_nan(left.nan, right.nan))


@writes("div")
def _division(to: Translator, node: Any) -> Term:
    """Always in doubles, so 1 / 2 is 0.5, 1 / 0 is infinity and 0 / 0 is NaN."""
    top, bottom = (to.as_type(_number(to, part), Type.FLOAT) for part in (node.this, node.expression))
    plain, nan = f"({top.sql} / {bottom.sql})", _nan(top.nan, bottom.nan)
    if bottom.constant is not None and to.fixed(bottom.constant) != 0:
        return Term(plain, Type.FLOAT, nan=nan)
    infinity, has_nan = to.sql.form("infinity"), "nan" in to.sql.forms
    by_zero = (
        f"CASE WHEN {top.sql} > 0 THEN {infinity} WHEN {top.sql} < 0 THEN -{infinity} "
        f"WHEN {top.sql} = 0 THEN {to.sql.form('nan') if has_nan else 0} END"
    )
    nan = None if has_nan else _nan(nan, f"{top.sql} = 0 AND {bottom.sql} = 0")
    return Term(f"CASE WHEN {bottom.sql} = 0 THEN {by_zero} ELSE {plain} END", Type.FLOAT, nan=nan)


@writes("mod", "intdiv")
def _whole_division(to: Translator, node: Any) -> Term:
    top, bottom = _number(to, node.this), _number(to, node.expression)
    if top.type is not Type.INTEGER or bottom.type is not Type.INTEGER:
        raise to.cannot(node)
    form = "modulo" if node.key == "mod" else "divide_integers"
    if bottom.constant is not None and to.fixed(bottom.constant) != 0:
        return Term(to.sql.form(form, top.sql, bottom.sql), Type.INTEGER)
    safe = to.sql.form(form, top.sql, f"NULLIF({bottom.sql}, 0)")
    return Term(failing(to.sql, f"{bottom.sql} = 0 AND {top.sql} IS NOT NULL", top.sql, safe), Type.INTEGER)


@writes("neg", "abs")
def _sign_change(to: Translator, node: Any) -> Term:
    term = _number(to, node.this)
    return replace(term, sql=f"(-{term.sql})" if node.key == "neg" else f"ABS({term.sql})")


@writes("sign")
def _sign(to: Translator, node: Any) -> Term:
    value = _number(to, node.this).sql
    return Term(
        f"CASE WHEN {value} > 0 THEN 1 WHEN {value} < 0 THEN -1 WHEN {value} = 0 THEN 0 END", Type.INTEGER
    )


@writes("floor", "ceil")
def _whole(to: Translator, node: Any) -> Term:
    term = _number(to, node.this)
    if node.key == "floor":
        return replace(term, sql=floor(to.sql, term))
    return replace(term, sql=f"(-{floor(to.sql, replace(term, sql=f'(-{term.sql})'))})")


@writes("round")
def _round(to: Translator, node: Any) -> Term:
    term, places = _number(to, node.this), to.fixed(node.args["decimals"]) if node.args.get("decimals") else 0
    if term.type is Type.INTEGER:
        if places < 0:
            raise to.cannot(node)
        return term
    return replace(term, sql=rounded(to.sql, term, places))


@writes("sqrt", "ln", "exp")
def _function(to: Translator, node: Any) -> Term:
    term = to.as_type(_number(to, node.this), Type.FLOAT)
    value = to.sql.form(node.key, term.sql)
    outside = {"sqrt": f"{term.sql} < 0", "ln": f"{term.sql} <= 0"}.get(node.key)
    return replace(term, sql=failing(to.sql, outside, term.sql, value) if outside else value)


@writes("pow")
def _power(to: Translator, node: Any) -> Term:
    base, power = (to.as_type(_number(to, part), Type.FLOAT) for part in (node.this, node.expression))
    return Term(to.sql.form("power", base.sql, power.sql), Type.FLOAT, nan=_nan(base.nan, power.nan))


@writes("isnan", "isinf", "isfinite")
def _kind_of_number(to: Translator, node: Any) -> Term:
    term = to.as_type(_number(to, node.expressions[0] if node.key == "anonymous" else node.this), Type.FLOAT)
    is_nan = f"{term.sql} = {to.sql.form('nan')}" if "nan" in to.sql.forms else term.nan or "FALSE"
    is_infinite = f"ABS({term.sql}) = {to.sql.form('infinity')}"
    tests = {"isnan": is_nan, "isinf": is_infinite, "isfinite": f"NOT ({is_nan} OR {is_infinite})"}
    return truth(f"CASE WHEN {term.sql} IS NOT NULL THEN COALESCE({tests[key_of(node)]}, FALSE) END")
