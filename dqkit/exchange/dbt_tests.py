"""The generic tests of dbt, dbt-utils and dbt-expectations. Each returns its rule, or adds its own."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import drafts as d
from dqkit.exchange.converting import Check, one_of
from dqkit.exchange.drafts import Draft, Expression, Holds, column, name_of, names_of
from dqkit.exchange.spans import Span, compared, number, ranged

Test = Callable[[Check], Draft | Holds | None]
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_REFERENCE = re.compile(r"""(?:\{\{ *)?(ref|source)\( *(?:['"](\w+)['"] *, *)?['"](\w+)['"] *\)(?: *\}\})?""")


def seconds(count: Any, period: Any) -> Decimal:
    return number(count) * int(one_of(_SECONDS, period, "period"))


def whole_key(columns: list[str]) -> str | None:
    return d.present(columns) if len(columns) > 1 else None


def _columns(c: Check, *options: str) -> list[str]:
    return [column(each) for option in options for each in c.names(option)]


def _by(c: Check) -> list[str]:
    return _columns(c, "group_by_columns", "group_by")


def _table(c: Check, option: str) -> str:
    c.read.add(option)
    if not (found := _REFERENCE.fullmatch(str(c.options.get(option)).strip())):
        raise DefinitionError(f"{option!r} is not a plain ref() or source().")
    return f"{found[2]}.{found[3]}" if found[1] == "source" else found[3]


def _sql(value: Any) -> Any:
    """Text that dbt does not quote is SQL."""
    return Expression(value) if isinstance(value, str) else value


def _listed(c: Check, option: str = "values", quoted: str = "quote") -> Holds:
    return d.among(c.col, c[option] if c.flag(quoted, True) else list(map(_sql, c[option])))


def _in_set(c: Check) -> Holds:
    return _listed(c, "value_set", "quote_values")


def _bounds(c: Check) -> tuple[Any, Any, bool, bool]:
    strictly = c.flag("strictly") or not c.flag("inclusive", True)
    return _sql(c.get("min_value")), _sql(c.get("max_value")), strictly, strictly


def _unique(c: Check, columns: list[str]) -> Draft:
    return c.repeated_keys(columns, d.present(columns, "or"))


def _key(c: Check, columns: list[str]) -> Draft:
    is_plain = not any(isinstance(each, Expression) for each in columns)
    return {"kind": "unique", "cols": columns} if is_plain else _unique(c, columns)


def _combination(c: Check) -> None:
    columns = [column(each) for each in c["combination_of_columns"]]
    if any(isinstance(each, Expression) for each in columns):
        return c.add(c.repeated_keys(columns))
    return c.add_unique_with_missing(columns)


def _complete(c: Check) -> list[str]:
    columns = [column(each) for each in c["column_list"]]
    words = {"all_values_are_missing": "or", "any_value_is_missing": "and"}
    c.where.append(
        d.present(columns, one_of(words, c.get("ignore_row_if", "all_values_are_missing"), "choice"))
    )
    return columns


def _relationship(c: Check) -> Draft:
    table, field = _table(c, "to"), column(c["field"])
    c.where.append(c.get("from_condition"))
    if not c.get("to_condition") and Expression not in (type(c.col), type(field)):
        return {"kind": "references", "col": c.col, "other_table": c.other(table), "other_col": field}
    known = d.joined("and", [c.get("to_condition"), d.present([field])])
    orphans = f"{name_of(c.col)} not in (select {name_of(field)} from {table} where {known})"
    return {"kind": "sql_rows", "query": f"select * from {c.rows(d.present([c.col]), orphans)}"}


def _same_rows(mine: str, theirs: str) -> Draft:
    halves = (f"select * from ({a} except {b}) as q" for a, b in ((mine, theirs), (theirs, mine)))
    return {"kind": "sql_rows", "query": " union all ".join(halves)}


def _equality(c: Check) -> Draft:
    columns = names_of(_columns(c, "compare_columns")) or "*"
    return _same_rows(*(f"select {columns} from {each}" for each in (c.rows(), _table(c, "compare_model"))))


def _cardinality(c: Check) -> Draft:
    sides = ((name_of(c.col), c.rows()), (name_of(column(c["field"])), _table(c, "to")))
    return _same_rows(*(f"select {col}, count(*) as n from {rows} group by {col}" for col, rows in sides))


def _reconciled(c: Check, kind: str) -> Draft:
    if by := _columns(c, "group_by_columns"):
        c.notes.append("A group that only one of the tables has is a difference.")
    return {
        "kind": "reconcile",
        "metric": {"kind": kind},
        "other_table": c.other(_table(c, "compare_model")),
        "by": by,
    }


def _agreeing(c: Check, mine: str, theirs: str) -> Draft:
    """An aggregate of each table, group by group. A group that is absent counts as 0."""
    groups = c.names("group_by")
    where = f" where {c['compare_row_condition']}" if c.get("compare_row_condition") else ""
    other = (_table(c, "compare_model") if c.options.get("compare_model") else d.TABLE) + where
    a, b = (
        f"select {''.join(f'{each} as g{i}, ' for i, each in enumerate(by))}{value} as v from {rows}"
        + f"\ngroup by {', '.join(by)}" * bool(by)
        for value, rows, by in (
            (mine, c.rows(), groups),
            (theirs, other, c.names("compare_group_by") or groups),
        )
    )
    pairs = " and ".join(f"a.g{i} = b.g{i}" for i in range(len(groups)))
    join = f"full join ({b}) as b on {pairs}" if pairs else f"cross join ({b}) as b"
    gap, limit = "abs(coalesce(a.v, 0) - coalesce(b.v, 0))", c.get("tolerance", 0)
    if c.get("tolerance_percent"):
        gap, limit = f"{gap} / nullif(a.v * 1.0, 0)", c["tolerance_percent"]
    query = f"select a.*, b.v as theirs from ({a}) as a {join} where {gap} > {number(limit)}"
    return {"kind": "sql_rows", "query": query}


def _same_count(c: Check) -> Draft:
    if any(c.where) or c.options.keys() & {"group_by", "factor", "compare_row_condition"}:
        return _agreeing(c, "count(*)", f"count(*) * {number(c.get('factor', 1))}")
    return _reconciled(c, "row_count")


def _same_aggregate(c: Check) -> Draft:
    return _agreeing(c, c["expression"], c.get("compare_expression", c["expression"]))


def _fewer_rows(c: Check) -> None:
    theirs = f"(select count(*) from {_table(c, 'compare_model')})"
    c.add(c.aggregate(f"{theirs} - count(*)"), compared(">", 0))


def _exclusive_ranges(c: Check) -> Holds:
    low, high = (name_of(column(c[each])) for each in ("lower_bound_column", "upper_bound_column"))
    gap = one_of({"allowed": "<=", "not_allowed": "=", "required": "<"}, c.get("gaps", "allowed"), "choice")
    groups, sign = c.names("partition_by"), "<=" if c.flag("zero_length_range_allowed") else "<"
    following = f"lead({low}) {c.over(groups, f'{low}, {high}')}"
    last = f"row_number() {c.over(groups, f'{low} desc, {high} desc')} = 1"
    return Holds(f"coalesce({low} {sign} {high}, false) and coalesce({high} {gap} {following}, {last})")


def _before(c: Check, order: str) -> str:
    return f"lag({name_of(c.col)}) {c.over([name_of(each) for each in _by(c)], name_of(order))}"


def _sequential(c: Check) -> Holds:
    step = f"{number(c.get('interval', 1))}"
    step = f"interval {step} {c['datepart']}" if c.get("datepart") else step
    return Holds(f"{name_of(c.col)} = {_before(c, c.col)} + {step}")


def _ordered(sign: str) -> Test:
    return lambda c: Holds(
        f"{name_of(c.col)} {sign}{'' if c.flag('strictly', True) else '='} "
        + _before(c, column(c["sort_column"]) if c.get("sort_column") else c.col)
    )


def _recent(c: Check, col: str, only_past: bool = False) -> None:
    c.col, limit = col, compared("<=", seconds(c["interval"], c["datepart"]))
    if c.flag("ignore_time_component"):
        raise DefinitionError("Freshness is not measured in whole days.")
    where = f"{name_of(col)} <= current_timestamp" if only_past else None
    c.add(c.metric("freshness", by=_by(c), where=where), limit, unit="s")


def _every_day(c: Check) -> None:
    c.col = column(c["date_col"])
    c.add(c.metric(one_of({"day": "date_gaps"}, c.get("date_part", "day"), "period")))


def _filled_share(c: Check) -> None:
    missing = ranged(1 - number(c.get("at_most", 1)) or None, 1 - number(c["at_least"]))
    c.add(c.metric("null_rate", by=_by(c)), missing)


def _several(test: Callable[[str, str], Holds], option: str) -> Test:
    return lambda c: c.matching(test, option)


def _regex(c: Check) -> Holds:
    flags = one_of({"": "", "i": "(?i)"}, c.get("flags", ""), "flag")
    return d.containing(c.col, flags + c["regex"])


def _pair(c: Check, sign: str) -> Holds:
    return Holds(f" {sign} ".join(name_of(column(c[each])) for each in ("column_A", "column_B")))


def _metric(kind: str, span: Callable[[Check], Span] = lambda c: ranged(*_bounds(c))) -> Test:
    if kind in ("row_count", "column_count"):
        return lambda c: c.add({"kind": kind, "by": _by(c)}, span(c))
    return lambda c: c.add(c.metric(kind, by=_by(c)), span(c))


def _than(sign: str) -> Callable[[Check], Span]:
    return lambda c: compared(sign, c["value"])


def _schema(c: Check, word: str = "any", **fields: bool) -> Draft:
    c.get("transform")  # Names match in any case.
    return {"kind": "schema", "columns": dict.fromkeys(c["column_list"], word), **fields}


def _equal_set(c: Check) -> None:
    c.add(_in_set(c).even_if_missing)
    c.add_all_found(c["value_set"], _in_set(c))


ROW_TESTS: dict[str, Test] = {
    "not_null": lambda c: d.filled(c.col),
    "relationships": _relationship,
    "dbt_utils.not_null_where": lambda c: d.filled(c.col),
    "dbt_utils.relationships_where": _relationship,
    "dbt_utils.accepted_range": lambda c: d.within(c.col, *_bounds(c)),
    "dbt_utils.expression_is_true": lambda c: Holds(f"{c.col and name_of(c.col)} {c['expression']}".strip()),
    "dbt_utils.not_empty_string": lambda c: Holds(
        ("trim({}) <> ''" if c.flag("trim_whitespace", True) else "{} <> ''").format(name_of(c.col))
    ),
    "dbt_utils.mutually_exclusive_ranges": _exclusive_ranges,
    "dbt_utils.sequential_values": _sequential,
}
"""The tests for which dbt counts the same rows as the rule does."""

_VALUES: dict[str, Test] = {
    "values_to_not_be_null": lambda c: d.filled(c.col),
    "values_to_be_null": lambda c: ~d.filled(c.col),
    "values_to_be_between": lambda c: d.within(c.col, *_bounds(c)),
    "values_to_be_in_set": lambda c: _in_set(c).even_if_missing,
    "values_to_not_be_in_set": lambda c: ~_in_set(c),
    "values_to_be_increasing": _ordered(">"),
    "values_to_be_decreasing": _ordered("<"),
    "value_lengths_to_be_between": lambda c: d.long(c.col, *_bounds(c)),
    "value_lengths_to_equal": lambda c: d.long(c.col, c["value"], c["value"]),
    "values_to_match_regex": _regex,
    "values_to_not_match_regex": lambda c: ~_regex(c),
    "values_to_match_regex_list": _several(d.containing, "regex_list"),
    "values_to_not_match_regex_list": _several(lambda *given: ~d.containing(*given), "regex_list"),
    "values_to_match_like_pattern": lambda c: d.like(c.col, c["like_pattern"]),
    "values_to_not_match_like_pattern": lambda c: ~d.like(c.col, c["like_pattern"]),
    "values_to_match_like_pattern_list": _several(d.like, "like_pattern_list"),
    "values_to_not_match_like_pattern_list": _several(lambda *given: ~d.like(*given), "like_pattern_list"),
    "pair_values_A_to_be_greater_than_B": lambda c: _pair(c, ">=" if c.flag("or_equal") else ">"),
    "pair_values_to_be_equal": lambda c: _pair(c, "="),
    "pair_values_to_be_in_set": lambda c: (
        d.among_pairs(column(c["column_A"]), column(c["column_B"]), c["value_pairs_set"]).even_if_missing
    ),
}
ROW_TESTS |= {f"dbt_expectations.expect_column_{name}": test for name, test in _VALUES.items()}

_EXPECTATIONS: dict[str, Test] = {
    **{f"column_{kind}_to_be_between": _metric(kind) for kind in ("min", "max", "sum", "mean", "median")},
    "column_stdev_to_be_between": _metric("stddev"),
    "column_quantile_values_to_be_between": lambda c: c.add(
        c.metric("quantile", q=c["quantile"], by=_by(c)), ranged(*_bounds(c))
    ),
    "column_unique_value_count_to_be_between": _metric("distinct_count"),
    "column_distinct_count_to_equal": _metric("distinct_count", _than("=")),
    "column_distinct_count_to_be_greater_than": _metric("distinct_count", _than(">")),
    "column_distinct_count_to_be_less_than": _metric("distinct_count", _than("<")),
    "column_distinct_count_to_equal_other_table": lambda c: _agreeing(
        c, f"count(distinct {c.col})", f"count(distinct {c.get('compare_column_name', c.col)})"
    ),
    "column_proportion_of_unique_values_to_be_between": lambda c: c.add(
        c.metric("distinct_rate", where=d.present([c.col]), by=_by(c)), ranged(*_bounds(c))
    ),
    "column_distinct_values_to_be_in_set": lambda c: _in_set(c).even_if_missing,
    "column_distinct_values_to_contain_set": lambda c: c.add_all_found(c["value_set"], _in_set(c)),
    "column_distinct_values_to_equal_set": _equal_set,
    "column_values_to_be_unique": lambda c: _key(c, [c.col]),
    "column_values_to_have_consistent_casing": lambda c: c.aggregate(
        "count(distinct {0}) - count(distinct lower({0}))".format(name_of(c.col))
    ),
    "column_to_exist": lambda c: {"kind": "schema", "columns": [c.col]},
    "column_values_to_be_of_type": lambda c: c.of_type(c["column_type"]),
    "column_values_to_be_in_type_list": lambda c: c.of_type(*c["column_type_list"]),
    "compound_columns_to_be_unique": lambda c: _key(c, _complete(c)),
    "select_column_values_to_be_unique_within_record": lambda c: d.distinct_in_row(_complete(c)),
    "multicolumn_sum_to_equal": lambda c: c.add(
        c.aggregate(" + ".join(f"sum({each})" for each in c["column_list"])), compared("=", c["sum_total"])
    ),
    "row_values_to_have_recent_data": lambda c: _recent(c, c.col, only_past=True),
    "grouped_row_values_to_have_recent_data": lambda c: _recent(c, column(c["timestamp_column"]), True),
    "row_values_to_have_data_for_every_n_datepart": _every_day,
    "table_row_count_to_be_between": _metric("row_count"),
    "table_row_count_to_equal": _metric("row_count", _than("=")),
    "table_row_count_to_equal_other_table": _same_count,
    "table_row_count_to_equal_other_table_times_factor": _same_count,
    "table_aggregation_to_equal_other_table": _same_aggregate,
    "table_column_count_to_be_between": _metric("column_count"),
    "table_column_count_to_equal": _metric("column_count", _than("=")),
    "table_column_count_to_equal_other_table": lambda c: _reconciled(c, "column_count"),
    "table_columns_to_contain_set": _schema,
    "table_columns_to_not_contain_set": lambda c: _schema(c, "absent"),
    "table_columns_to_match_set": lambda c: _schema(c, exact=True),
    "table_columns_to_match_ordered_list": lambda c: _schema(c, exact=True, ordered=True),
}  # fmt: skip

TESTS: dict[str, Test] = {
    **ROW_TESTS,
    **{f"dbt_expectations.expect_{name}": test for name, test in _EXPECTATIONS.items()},
    "unique": lambda c: _key(c, [c.col]),
    "accepted_values": _listed,
    "dbt_expectations.expression_is_true": lambda c: Holds(c["expression"]),
    "dbt_expectations.equal_expression": _same_aggregate,
    "dbt_utils.unique_where": lambda c: _key(c, [c.col]),
    "dbt_utils.unique_combination_of_columns": _combination,
    "dbt_utils.not_accepted_values": lambda c: ~_listed(c),
    "dbt_utils.at_least_one": _metric("distinct_count", lambda c: compared(">", 0)),
    "dbt_utils.not_constant": _metric("distinct_count", lambda c: compared("!=", 1)),
    "dbt_utils.not_null_proportion": _filled_share,
    "dbt_utils.recency": lambda c: _recent(c, column(c["field"])),
    "dbt_utils.equal_rowcount": _same_count,
    "dbt_utils.fewer_rows_than": _fewer_rows,
    "dbt_utils.equality": _equality,
    "dbt_utils.cardinality_equality": _cardinality,
}

COUNTS: dict[str, Test] = {
    "unique": lambda c: _unique(c, [c.col]),
    "accepted_values": lambda c: c.aggregate(f"count(distinct {name_of(c.col)})", (~_listed(c)).sql),
    "dbt_utils.unique_combination_of_columns": lambda c: c.repeated_keys(
        _columns(c, "combination_of_columns")
    ),
}
"""What `error_if` and `warn_if` count, where that is values and not rows."""
