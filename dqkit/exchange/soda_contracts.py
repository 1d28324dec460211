"""The data contracts of Soda Core 4."""

from collections.abc import Callable, Mapping
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import drafts as d
from dqkit.exchange import metrics
from dqkit.exchange.converting import Check, Converter, named, one_of
from dqkit.exchange.drafts import Draft, Expression, Holds
from dqkit.exchange.spans import ZERO, Span, compared, number

_LABELS = ("qualifier", "attributes", "store_failed_rows", "description")
_SIGNS = {
    "": "=", "greater_than": ">", "greater_than_or_equal": ">=", "less_than": "<", "less_than_or_equal": "<=",
}  # fmt: skip
_UNITS = {"minute": "m", "hour": "h", "day": "d"}


def read(document: dict[str, Any], converter: Converter) -> None:
    table = str(document["dataset"]).rsplit("/", 1)[-1]
    columns = document.get("columns") or []
    for section in document:
        owners = columns if section == "columns" else [{"checks": document[section]}] * (section == "checks")
        for column in owners:
            for kind, options in map(named, column.get("checks") or ()):
                with converter.check(table, kind, str(column.get("name", ""))) as check:
                    check.take(options, _LABELS)
                    _inherit(check, column)
                    check.labels = {"name": check.get("name")}
                    check.where = [check.plain(document.get("filter")), check.get("filter")]
                    if kind == "schema":
                        _schema(check, columns)
                    else:
                        _add(check, kind)
        if section == "reconciliation":
            converter.skip(table, section, "It reads another data source.")


def _inherit(c: Check, column: Mapping[str, Any]) -> None:
    """A column says what is missing and what is valid, unless the check does."""
    for sides in (("missing_",), ("valid_", "invalid_")):
        if not any(name.startswith(sides) for name in c.options):
            shared = {name: value for name, value in column.items() if name.startswith(sides)}
            c.take(shared, shared)
    if expression := c.get("column_expression", c.plain(column.get("column_expression"))):
        c.col = Expression(expression)


def _span(threshold: Mapping[str, Any]) -> Span | None:
    given = {name: value for name, value in threshold.items() if name.startswith("must_")}
    if len(given) != 1:
        if given:
            raise DefinitionError("Soda does not judge a threshold with several comparisons.")
        return None
    ((name, value),) = given.items()
    if name == "must_not_be":
        return compared("!=", value)
    if not name.endswith("between"):
        return compared(one_of(_SIGNS, name.removeprefix("must_be").lstrip("_"), "comparison"), value)
    ends = Span(tuple(sorted(((_SIGNS[end], number(at)) for end, at in value.items()), reverse=True)))
    if name == "must_be_between":
        return ends
    # Each end of must_be_not_between names the side that passes.
    return ~Span(tuple((~Span((test,))).tests[0] for test in reversed(ends.tests)))


def _add(c: Check, kind: str) -> None:
    threshold = c.get("threshold", {})
    usual = {"row_count": compared(">", 0), "aggregate": None, "metric": None, "freshness": None}.get(
        kind, ZERO
    )
    levels = {str(threshold.get("level", "fail")).lower(): _span(threshold) or usual}
    if additional := threshold.get("additional"):
        levels[str(additional.get("level", "fail")).lower()] = _span(additional)
    unit = "%" if threshold.get("metric") == "percent" else ""
    unit = one_of(_UNITS, threshold.get("unit", "hour"), "unit") if kind == "freshness" else unit
    if kind == "duplicate" and not c.col:
        # Rows that lack all of the key are copies of each other.
        surplus = c.repeated_keys(c["columns"], counted="coalesce(sum(n - 1), 0)")
        if levels == {"fail": ZERO}:
            return c.add_unique_with_missing(c["columns"])
        if unit:
            surplus["query"], unit = f"select 100.0 * ({surplus['query']}) / count(*) from {c.rows()}", ""
        return c.add(surplus, levels.get("fail"), levels.get("warn"))
    return c.add(one_of(_CHECKS, kind)(c), levels.get("fail"), levels.get("warn"), unit)


def _invalid(c: Check) -> Draft | Holds:
    if not (known := c.get("valid_reference_data")):
        return metrics.valid(c)
    if metrics.validity(c) or metrics.tests_of(c, "missing"):
        raise DefinitionError("Reference data cannot be combined with other kinds of validity.")
    other = c.other(known["dataset"].rsplit("/", 1)[-1])
    return c.metric("references", other_table=other, other_col=known["column"])


def _duplicate(c: Check) -> Draft:
    is_share = c.get("threshold", {}).get("metric") == "percent"
    where = metrics.filled(c).sql if metrics.tests_of(c, "missing") or is_share else None
    return {"kind": "unique", "cols": [c.col], "where": where}


def _aggregate(c: Check) -> Draft:
    """Where it is told what is valid, Soda leaves out only the values that are both missing and invalid."""
    kept = [metrics.filled(c), *([d.all_of(tests)] if (tests := metrics.validity(c)) else [])]
    return metrics.statistic(
        c, c["function"], [d.all_of(kept, "or")] if metrics.tests_of(c, "missing") else []
    )


_CHECKS: dict[str, Callable[[Check], Draft | Holds]] = {
    "row_count": lambda c: {"kind": "row_count"},
    "missing": metrics.filled,
    "invalid": _invalid,
    "duplicate": _duplicate,
    "aggregate": _aggregate,
    "freshness": lambda c: {"kind": "freshness", "col": c.get("column") or c.col},
    "metric": lambda c: (
        {"kind": "sql", "query": c["query"]} if c.get("query") else c.aggregate(c["expression"])
    ),
    "failed_rows": lambda c: (
        {"kind": "sql_rows", "query": c["query"]} if c.get("query") else ~d.Holds(c["expression"])
    ),
}


def _schema(c: Check, columns: list[dict[str, Any]]) -> None:
    types = {each["name"]: c.typed(each["data_type"]) if each.get("data_type") else "any" for each in columns}
    exact, ordered = not c.flag("allow_extra_columns"), not c.flag("allow_other_column_order")
    c.add({"kind": "schema", "columns": types, "exact": exact, "ordered": ordered})
