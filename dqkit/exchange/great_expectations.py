"""Great Expectations' suites, with the meaning that they have on a pandas frame."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import drafts as d
from dqkit.exchange.converting import Check, Converter, one_of
from dqkit.exchange.drafts import Draft, Holds, name_of
from dqkit.exchange.spans import ZERO, compared, number, ranged

_LABELS = ("result_format", "catch_exceptions", "include_config", "meta", "batch_id", "condition_parser")
_COMPARISON = re.compile(
    r"""(?:col\("([^"]+)"\)|`([^`]+)`|(\w+)) *"""
    r"""(?:([=!<>]=|[<>]) *(?:"([^"\\]*)"|'([^'\\]*)'|(-?[0-9.]+))|\.notnull\(\))""",
    re.IGNORECASE,
)
_SEVERITIES = {"critical": "strong", "warning": "weak", "info": "weak"}
_KEPT_ROWS = {
    "both_values_are_missing": "or", "all_values_are_missing": "or", "either_value_is_missing": "and",
    "any_value_is_missing": "and", "neither": None, "never": None,
}  # fmt: skip


def read(document: dict[str, Any], converter: Converter) -> None:
    table = str(document.get("name") or document.get("expectation_suite_name") or converter.name)
    for each in document["expectations"] or ():
        name, options = str(each.get("type") or each.get("expectation_type")), each.get("kwargs") or {}
        with converter.check(table, name, str(options.get("column", ""))) as check:
            check.take(options, _LABELS)
            check.get("column")
            check.where = [_condition(check["row_condition"])] if check.get("row_condition") else []
            severity = one_of(_SEVERITIES, str(each.get("severity") or "critical").lower(), "severity")
            check.labels = {"severity": severity, "description": each.get("description")}
            one_of(_EXPECTATIONS, name.lower().removeprefix("expect_"), "expectation")(check)


def _condition(given: Any) -> str:
    if isinstance(given, str):
        if not (found := _COMPARISON.fullmatch(given.strip())):
            raise DefinitionError(f"The row condition {given!r:.80} is more than one comparison.")
        col, value = found[1] or found[2] or found[3], found[5] or found[6] or ""
        return (
            _compared(col, found[4], number(found[7]) if found[7] else value)
            if found[4]
            else d.present([col])
        )
    if given["type"] in ("and", "or"):
        return d.joined(given["type"], map(_condition, given["conditions"]))
    if given["type"] == "nullity":
        return f"{name_of(given['column']['name'])} is {'' if given['is_null'] else 'not '}null"
    if given["type"] == "comparison":
        return _compared(given["column"]["name"], given["operator"], given["parameter"])
    return _condition(given["pass_through_filter"])


def _compared(col: str, sign: str, value: Any) -> str:
    """To pandas, a missing value differs from every other."""
    if sign in ("!=", "NOT_IN"):
        return f"not coalesce({_compared(col, '==' if sign == '!=' else 'IN', value)}, false)"
    signs = {"==": "=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
    return d.among(col, value).sql if sign == "IN" else f"{name_of(col)} {signs[sign]} {d.literal(value)}"


def _bounds(c: Check) -> tuple[Any, Any, bool, bool]:
    return c.get("min_value"), c.get("max_value"), c.flag("strict_min"), c.flag("strict_max")


def _mostly(c: Check, test: Holds | Draft) -> None:
    allowed = ((1 - number(c.get("mostly", 1))) * 100).normalize()
    c.add(test, compared("<=", allowed) if allowed else ZERO, unit="%" if allowed else "")


def _values(test: Callable[[Check], Holds | Draft]) -> Callable[[Check], None]:
    def add(c: Check) -> None:
        if c.get("mostly", 1) != 1:  # It is a share of the values that are there.
            c.where.append(d.present([c.col]))
        _mostly(c, test(c))

    return add


def _across(test: Callable[[Check, list[str]], Holds | Draft]) -> Callable[[Check], None]:
    def add(c: Check) -> None:
        columns = c.names("column_list") or [c["column_A"], c["column_B"]]
        if word := one_of(_KEPT_ROWS, c.get("ignore_row_if", "all_values_are_missing"), "choice"):
            c.where.append(d.present(columns, word))
        _mostly(c, test(c, columns))

    return add


def _unique(c: Check, columns: list[str]) -> Holds | Draft:
    if c.get("mostly", 1) == 1 and c.get("ignore_row_if") != "never":
        return {"kind": "unique", "cols": columns}
    return Holds(f"count(*) {c.over([name_of(each) for each in columns])} = 1")  # Every copy counts.


def _chain(columns: list[str], between: str, end: str = "") -> Holds:
    return Holds(f" {between} ".join(map(name_of, columns)) + end).even_if_missing


def _z_score(c: Check) -> Holds:
    col = name_of(c.col)
    score = f"({col} - avg({col}) {c.over()}) / stddev_samp({col}) {c.over()}"
    limit = number(c["threshold"])
    return Holds(f"abs({score}) < {abs(limit)}" if c.flag("double_sided") else f"{score} < {limit}")


def _quantiles(c: Check) -> None:
    """pandas takes the nearest value, and of two as near, that at the even place."""
    col, ranges = name_of(c.col), c["quantile_ranges"]
    method = one_of({False: "nearest", "linear": "linear"}, c.get("allow_relative_error", False), "method")
    places = f"{col} as v, row_number() over (order by {col}) - 1 as i, count(*) over () - 1 as n"
    ranked = f"select v from (select {places} from {c.rows(d.present([c.col]))}) as q"
    for q, (low, high) in zip(map(number, ranges["quantiles"]), ranges["value_ranges"], strict=True):
        nearest = f"{ranked} where abs(i - {q} * n) < 0.5 or abs(i - {q} * n) = 0.5 and i % 2 = 0"
        draft = {"kind": "sql", "query": nearest, "name": f"quantile {q} of {c.col}"}
        if (low, high) != (None, None):
            c.add(c.metric("quantile", q=q) if method == "linear" else draft, ranged(low, high))


def _commonest(c: Check) -> None:
    tally = f"select {name_of(c.col)} as v, rank() over (order by count(*) desc) as place"
    modes = f"from ({tally} from {c.rows(d.present([c.col]))} group by {name_of(c.col)}) as q where place = 1"
    listed = f"count(case when {d.among('v', c['value_set']).sql} then 1 end)"
    # Without ties_okay, a tie fails whatever the values are.
    query = (
        f"select {listed} {modes}" if c.flag("ties_okay") else f"select {listed} - 2 * (count(*) - 1) {modes}"
    )
    c.add({"kind": "sql", "query": query, "name": f"the commonest {c.col} is a listed one"}, compared(">", 0))


def _equal_set(c: Check) -> None:
    c.add(d.among(c.col, c["value_set"]))
    c.add_all_found(c["value_set"], d.among(c.col, c["value_set"]))


def _of_type(option: str) -> Callable[[Check], None]:
    return lambda c: c.add(c.of_type(*c.names(option)))


def _metric(kind: str) -> Callable[[Check], None]:
    return lambda c: c.add(c.metric(kind), ranged(*_bounds(c)))


def _unexpected_rows(c: Check) -> None:
    c.add({"kind": "sql_rows", "query": c["unexpected_rows_query"].replace("{batch}", d.TABLE)})


_VALUES: dict[str, Callable[[Check], Holds | Draft]] = {
    "values_to_be_between": lambda c: d.within(c.col, *_bounds(c)),
    "values_to_be_in_set": lambda c: d.among(c.col, c["value_set"]),
    "values_to_not_be_in_set": lambda c: ~d.among(c.col, c["value_set"]),
    "values_to_be_unique": lambda c: _unique(c, [c.col]),
    "value_lengths_to_be_between": lambda c: d.long(c.col, *_bounds(c)),
    "value_lengths_to_equal": lambda c: d.long(c.col, c["value"], c["value"]),
    "value_z_scores_to_be_less_than": _z_score,
    "values_to_match_regex": lambda c: d.containing(c.col, c["regex"]),
    "values_to_not_match_regex": lambda c: ~d.containing(c.col, c["regex"]),
    "values_to_match_regex_list": lambda c: c.matching(d.containing, "regex_list"),
    "values_to_not_match_regex_list": lambda c: d.all_of([~d.containing(c.col, x) for x in c["regex_list"]]),
    "values_to_match_like_pattern": lambda c: d.like(c.col, c["like_pattern"]),
    "values_to_not_match_like_pattern": lambda c: ~d.like(c.col, c["like_pattern"]),
    "values_to_match_like_pattern_list": lambda c: c.matching(d.like, "like_pattern_list"),
    "values_to_not_match_like_pattern_list": lambda c: d.all_of(
        [~d.like(c.col, each) for each in c["like_pattern_list"]]
    ),
    "distinct_values_to_be_in_set": lambda c: d.among(c.col, c["value_set"]),
}

_EXPECTATIONS: Mapping[str, Callable[[Check], None]] = {
    **{f"column_{name}": _values(test) for name, test in _VALUES.items()},
    **{f"column_{kind}_to_be_between": _metric(kind) for kind in ("min", "max", "sum", "mean", "median")},
    "column_stdev_to_be_between": _metric("stddev"),
    "column_unique_value_count_to_be_between": _metric("distinct_count"),
    "column_proportion_of_unique_values_to_be_between": lambda c: c.add(
        c.metric("distinct_rate", where=d.present([c.col])), ranged(*_bounds(c))
    ),
    "column_proportion_of_non_null_values_to_be_between": lambda c: c.add(
        {"kind": "match_rate", "condition": d.present([c.col])}, ranged(*_bounds(c))
    ),
    "column_quantile_values_to_be_between": _quantiles,
    "column_most_common_value_to_be_in_set": _commonest,
    "column_values_to_not_be_null": lambda c: _mostly(c, d.filled(c.col)),
    "column_values_to_be_null": lambda c: _mostly(c, ~d.filled(c.col)),
    "column_distinct_values_to_contain_set": lambda c: c.add_all_found(
        c["value_set"], d.among(c.col, c["value_set"])
    ),
    "column_distinct_values_to_equal_set": _equal_set,
    "column_to_exist": lambda c: c.add({"kind": "schema", "columns": [c.col]}),
    "column_type_to_be": _of_type("type_"),
    "column_values_to_be_of_type": _of_type("type_"),
    "column_values_to_be_in_type_list": _of_type("type_list"),
    "column_pair_values_to_be_equal": _across(lambda c, columns: _chain(columns, "=")),
    "column_pair_values_a_to_be_greater_than_b": _across(
        lambda c, columns: _chain(columns, ">=" if c.flag("or_equal") else ">")
    ),
    "column_pair_values_to_be_in_set": _across(
        lambda c, columns: d.among_pairs(columns[0], columns[1], c["value_pairs_set"]).even_if_missing
    ),
    "compound_columns_to_be_unique": _across(_unique),
    "multicolumn_sum_to_equal": _across(
        lambda c, columns: _chain(columns, "+", f" = {number(c['sum_total'])}")
    ),
    "multicolumn_values_to_be_equal": _across(
        lambda c, columns: d.all_of([~d.distinct_in_row([columns[0], each]) for each in columns[1:]])
    ),
    "select_column_values_to_be_unique_within_record": _across(lambda c, columns: d.distinct_in_row(columns)),
    "table_row_count_to_be_between": lambda c: c.add({"kind": "row_count"}, ranged(*_bounds(c))),
    "table_row_count_to_equal": lambda c: c.add({"kind": "row_count"}, compared("=", c["value"])),
    "table_row_count_to_equal_other_table": lambda c: c.add(
        {"kind": "reconcile", "metric": {"kind": "row_count"}, "other_table": c.other(c["other_table_name"])}
    ),
    "table_column_count_to_be_between": lambda c: c.add({"kind": "column_count"}, ranged(*_bounds(c))),
    "table_column_count_to_equal": lambda c: c.add({"kind": "column_count"}, compared("=", c["value"])),
    "table_columns_to_match_set": lambda c: c.add(
        {"kind": "schema", "columns": c["column_set"], "exact": c.flag("exact_match", True)}
    ),
    "table_columns_to_match_ordered_list": lambda c: c.add(
        {"kind": "schema", "columns": c["column_list"], "exact": True, "ordered": True}
    ),
    "unexpected_rows_expectation": _unexpected_rows,
}
