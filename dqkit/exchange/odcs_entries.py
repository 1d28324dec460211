"""A rule as an entry of an ODCS contract's `quality`, in words that other tools can run."""

from collections.abc import Callable
from typing import Any

from dqkit.exchange import drafts as d
from dqkit.exchange.drafts import Draft, name_of
from dqkit.rules.base import Rule
from dqkit.thresholds import Fixed
from dqkit.thresholds.limits import parse_limit

ENGINE = "dqkit"
SIGNS = {
    "=": "mustBe", "!=": "mustNotBe", ">": "mustBeGreaterThan", ">=": "mustBeGreaterOrEqualTo",
    "<": "mustBeLessThan", "<=": "mustBeLessOrEqualTo",
}  # fmt: skip
_LIBRARY: dict[str, Callable[[Any], Draft]] = {
    "row_count": lambda rule: {"metric": "rowCount"},
    "not_null": lambda rule: {"metric": "nullValues"},
    "in_set": lambda rule: {"metric": "invalidValues", "arguments": {"validValues": list(rule.values)}},
    "matches": lambda rule: {"metric": "invalidValues", "arguments": {"pattern": f"^(?:{rule.regex})$"}},
    "unique": lambda rule: {"metric": "duplicateValues"},
}
_ROW_TESTS: dict[str, Callable[[Any], d.Holds]] = {
    "not_null": lambda rule: d.filled(rule.col),
    "between": lambda rule: d.within(rule.col, rule.low, rule.high),
    "length": lambda rule: d.long(rule.col, rule.low, rule.high),
    "in_set": lambda rule: d.among(rule.col, list(rule.values)),
    "not_in_set": lambda rule: ~d.among(rule.col, list(rule.values)),
    "matches": lambda rule: d.containing(rule.col, f"^(?:{rule.regex})$"),
    "satisfies": lambda rule: d.Holds(rule.condition),
}
_AGGREGATES = d.AGGREGATES | {"sum": "coalesce(sum({}), 0)", "row_count": "count(*)"}


def column_of(rule: Rule) -> str | None:
    columns = rule.named_columns
    return columns[0] if len(columns) == 1 else None


def standard_entry(rule: Rule, under_column: bool) -> Draft | None:
    """None if the standard cannot say what the rule does."""
    threshold = rule.threshold
    if (
        not isinstance(threshold, Fixed)
        or threshold.critical
        or rule.by
        or rule.reads_clock
        or not rule.enabled
    ):
        return None
    if getattr(rule, "expr", None) or "polars_" in repr(rule):
        return None
    limit = parse_limit(threshold.normal)
    is_share = limit.scale == "percent"
    unit, key = {"unit": "percent"} if is_share else {}, list(getattr(rule, "cols", ()))
    if rule.kind in _LIBRARY and not rule.where and (under_column or rule.kind == "row_count"):
        entry = _LIBRARY[rule.kind](rule) | unit
    elif rule.kind == "unique" and key and not rule.where:
        entry = {"metric": "duplicateValues", "arguments": {"properties": key}} | unit
    elif (query := _query(rule, is_share)) and (not is_share or rule.kind in _ROW_TESTS):
        entry = {"type": "sql", "query": query}
    else:
        return None
    scaled = [amount * (100 if is_share else 1) for _, amount in limit.tests]
    amounts = [int(each) if each == int(each) else float(each) for each in scaled]
    if len(set(amounts)) > 1:
        entry["mustBeBetween"] = amounts
    else:
        entry[SIGNS[limit.tests[0][0] if len(amounts) == 1 else "="]] = amounts[0]
    labels = {
        "name": rule.name,
        "description": rule.description,
        "severity": rule.severity == "weak" and "warning",
    }
    return {name: value for name, value in labels.items() if value} | entry


def _query(rule: Any, is_share: bool) -> str | None:
    if rule.kind == "sql":
        return None if rule.flags else str(rule.query).replace(d.TABLE, "{object}")
    if rule.kind == "between" and not _ROW_TESTS["between"](rule).plain:
        return None
    broken: str | None
    if rule.kind in _ROW_TESTS:
        measure, broken = "count(*)", (~_ROW_TESTS[rule.kind](rule)).sql
        if is_share:
            measure, broken = f"100.0 * count(case when {broken} then 1 end) / count(*)", None
    elif rule.kind in _AGGREGATES:
        measure, broken = _AGGREGATES[rule.kind].format(name_of(column_of(rule) or "")), None
    else:
        return None
    where = d.joined("and", [rule.where, broken])
    return f"select {measure} from {{object}}" + (f" where {where}" if where else "")
