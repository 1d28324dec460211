"""Logic, comparisons, choices and casts."""

import re
from dataclasses import replace
from typing import Any

from sqlglot import exp

from dqkit.core.schema import SCALAR, Type
from dqkit.engine.sql.conditions.reference import SIGNS
from dqkit.engine.sql.conditions.terms import Term, converted, failing, truth
from dqkit.engine.sql.conditions.translator import Translator, writes

_BITS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32}


@writes("and", "or")
def _connective(to: Translator, node: Any) -> Term:
    return truth(f" {node.key.upper()} ".join(to.value(part, Type.BOOLEAN) for part in node.flatten()))


@writes("not")
def _not(to: Translator, node: Any) -> Term:
    return truth(f"NOT {to.value(node.this, Type.BOOLEAN)}")


@writes(*(kind.__name__.lower() for kind in SIGNS))
def _comparison(to: Translator, node: Any) -> Term:
    left, right = to.aligned([node.this, node.expression])
    return truth(f"{left.sql} {SIGNS[type(node)]} {right.sql}")


@writes("nullsafeeq", "nullsafeneq")
def _distinct_from(to: Translator, node: Any) -> Term:
    left, right = (term.sql for term in to.aligned([node.this, node.expression]))
    same = f"COALESCE({left} = {right}, {left} IS NULL AND {right} IS NULL)"
    return truth(same if node.key == "nullsafeeq" else f"NOT {same}")


@writes("is")
def _is(to: Translator, node: Any) -> Term:
    if isinstance(node.expression, exp.Null):
        test = f"{to.term(node.this).sql} IS NULL"
    else:
        value = to.value(node.this, Type.BOOLEAN)
        test = f"COALESCE({'' if to.fixed(node.expression) else 'NOT '}{value}, FALSE)"
    return truth(f"NOT ({test})" if node.args.get("negate") else test)


@writes("between")
def _between(to: Translator, node: Any) -> Term:
    if node.args.get("symmetric"):
        raise to.cannot(node)
    value, low, high = (term.sql for term in to.aligned([node.this, node.args["low"], node.args["high"]]))
    return truth(f"{value} >= {low} AND {value} <= {high}")


@writes("in")
def _in(to: Translator, node: Any) -> Term:
    if not node.expressions:
        raise to.cannot(node)
    value, *members = (term.sql for term in to.aligned([node.this, *node.expressions]))
    return truth(to.sql.one_of(value, members))


@writes("case", "if")
def _case(to: Translator, node: Any) -> Term:
    if isinstance(node, exp.If):
        subject, branches, default = None, [node], node.args.get("false")
    else:
        subject, branches, default = node.this, node.args["ifs"], node.args.get("default")
    results = to.aligned([*(branch.args["true"] for branch in branches), *([default] if default else [])])
    tests = [exp.EQ(this=subject.copy(), expression=b.this.copy()) if subject else b.this for b in branches]
    cases = [f"WHEN {to.value(test, Type.BOOLEAN)} THEN {results[i].sql}" for i, test in enumerate(tests)]
    return replace(
        results[0], sql=f"CASE {' '.join(cases)}{f' ELSE {results[-1].sql}' if default else ''} END"
    )


@writes("coalesce")
def _coalesce(to: Translator, node: Any) -> Term:
    terms = to.aligned([node.this, *node.expressions])
    return replace(terms[0], sql=f"COALESCE({', '.join(term.sql for term in terms)}, NULL)")


@writes("nullif")
def _nullif(to: Translator, node: Any) -> Term:
    value, unwanted = to.aligned([node.this, node.expression])
    kept = to.term(node.this)
    return replace(
        kept, sql=f"CASE WHEN {value.sql} = {unwanted.sql} THEN NULL ELSE {kept.sql} END", constant=None
    )


@writes("greatest", "least")
def _extreme(to: Translator, node: Any) -> Term:
    """DuckDB skips NULL here, and most others do not."""
    terms, sign = to.aligned([node.this, *node.expressions]), ">=" if node.key == "greatest" else "<="
    cases = []
    for place, term in enumerate(terms[:-1]):
        beats = (f"({term.sql} {sign} {other.sql} OR {other.sql} IS NULL)" for other in terms[place + 1 :])
        cases.append(f"WHEN {term.sql} IS NOT NULL AND {' AND '.join(beats)} THEN {term.sql}")
    return replace(terms[0], sql=f"CASE {' '.join(cases)} ELSE {terms[-1].sql} END") if cases else terms[0]


@writes("cast", "trycast")
def _cast(to: Translator, node: Any) -> Term:
    target, lenient = to.reference.type_of(node), node.key == "trycast"
    if target.zoned or target.type not in SCALAR or target.native == "FLOAT" or target.native[0] == "U":
        raise to.cannot(node)
    given = to.term(node.this)
    if target.type is Type.DECIMAL:
        if given.type is Type.TEXT:
            raise to.cannot(node)
        digits, scale = map(int, re.findall(r"\d+", target.native))
        term = Term(to.sql.form("to_decimal", given.sql, digits, scale), Type.DECIMAL)
        fits = f"ABS({given.sql}) < {10 ** (digits - scale)}"
    else:
        term = replace(converted(to.sql, given, target.type, lenient), column=None)
        if target.native not in _BITS:
            return term
        size = 1 << _BITS[target.native] - 1
        fits = f"{term.sql} BETWEEN -{size} AND {size - 1}"
    fitted = f"CASE WHEN {fits} THEN {term.sql} END"
    return Term(fitted if lenient else failing(to.sql, f"NOT ({fits})", given.sql, fitted), term.type)
