"""The built-in templates: DataWorks' 70, then one for each other kind of rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dqkit.core.schema import NUMERIC, Type
from dqkit.rules.base import Rule
from dqkit.rules.templates.template import Catalogue, Level, Template
from dqkit.thresholds import Difference, Dynamic, Fixed, Fluctuation, Threshold

_NONE, _RARE = Fixed(normal="= 0"), Fixed(normal="< 1%")
_STEADY = Fixed(normal="< 0.1", critical="> 0.25")
_VARIANTS: dict[str, tuple[str, Threshold | None]] = {
    "fixed": ("against a fixed value", None),
    "custom": ("with any threshold", None),
    "positive": ("more than 0", Fixed(normal="> 0")),
    "dynamic": ("with a dynamic threshold", Dynamic()),
    **{
        f"difference_{name}": (f"difference from {words}", Difference(baselines=(name,), normal=">= 0"))
        for name, words in {"1d": "1 day earlier", "previous": "the previous period"}.items()
    },
    **{
        f"fluctuation_{name}": (f"fluctuation against {words}", Fluctuation(baselines=baselines))
        for name, words, baselines in [
            ("1d", "1 day earlier", ("1d",)),
            ("7d", "7 days earlier", ("7d",)),
            ("30d", "30 days earlier", ("30d",)),
            ("1_7_30d", "1, 7 and 30 days earlier", ("1d", "7d", "30d")),
            ("1_7_30d_month", "1, 7 and 30 days and the month's start", ("1d", "7d", "30d", "month_start")),
            ("avg_7d", "the 7-day average", ("avg_7d",)),
            ("avg_30d", "the 30-day average", ("avg_30d",)),
            ("previous", "the previous period", ("previous",)),
        ]
    },
}


def _one(category: str, id: str, title: str, kind: str, level: Level = "field", **defaults: Any) -> Template:
    rule = Rule.kinds[kind]
    required = [name for name, field in rule.model_fields.items() if field.is_required() and name != "col"]
    judged = rule.usual_threshold or defaults.get("expect")
    needs = [name for name in required if name not in defaults] + ([] if judged else ["expect"])
    given = {name: value for name, value in defaults.items() if value is not None}
    return Template(id, title, category, kind, level, rule.accepts, given, tuple(needs))


def _family(
    category: str, name: str, title: str, kind: str, variants: str, level: Level = "field"
) -> Iterator[Template]:
    for variant in variants.split():
        words, threshold = _VARIANTS[variant]
        yield _one(category, f"{name}_{variant}", f"{title}, {words}", kind, level, expect=threshold)


def _statistic(kind: str, title: str) -> Iterator[Template]:
    previous = "" if kind == "mean" else "fluctuation_previous"
    variants = f"fluctuation_1_7_30d fluctuation_1d {previous} dynamic custom"
    return (replace(each, accepts=NUMERIC) for each in _family(title, kind, title, kind, variants))


def _format(name: str, title: str, format: str) -> Template:
    template = _one("Format", f"format_{name}", title, "has_format", format=format)
    return replace(template, accepts=frozenset({Type.TEXT, Type.INTEGER}))


def _groups_and_their_counts() -> Template:
    variant = "fluctuation_1_7_30d"
    (groups,) = _family("Discrete values", "groups", "Groups and their row counts", "group_count", variant)
    (counts,) = _family("Discrete values", "group_rows", "Each group's row count", "row_count", variant)
    return replace(groups, also=counts)


DATAWORKS = (
    *_family(
        "Row count", "row_count", "Row count", "row_count",
        "fixed positive difference_1d difference_previous fluctuation_1d fluctuation_7d fluctuation_30d "
        "fluctuation_1_7_30d fluctuation_1_7_30d_month fluctuation_avg_7d fluctuation_avg_30d "
        "fluctuation_previous dynamic custom",
        "table",
    ),
    _one("Condition", "match_rate_custom", "Share of rows that match a condition", "match_rate", "table"),
    *_family(
        "Table size", "table_size", "Table size", "table_size",
        "fixed difference_1d difference_previous fluctuation_1d fluctuation_7d fluctuation_30d dynamic",
        "table",
    ),
    _one("Nulls", "null_count_fixed", "Null count, against a fixed value", "not_null"),
    _one("Nulls", "null_count_zero", "No nulls", "not_null"),
    _one("Nulls", "null_rate_fixed", "Null share, against a fixed value", "null_rate", expect=_RARE),
    _one("Duplicates", "duplicate_count_fixed", "Duplicate count, against a fixed value", "unique"),
    _one("Duplicates", "duplicate_count_zero", "No duplicates in a field", "unique"),
    _one("Duplicates", "duplicate_key_zero", "No duplicates across several fields", "unique", "fields"),
    _one(
        "Duplicates", "duplicate_rate_fixed", "Duplicate share, against a fixed value", "duplicate_rate",
        expect=_RARE,
    ),
    *_family(
        "Distinct values", "distinct_count", "Distinct values", "distinct_count",
        "fixed fluctuation_1_7_30d dynamic",
    ),
    *_family("Distinct values", "distinct_rate", "Distinct share", "distinct_rate", "fixed"),
    *_statistic("min", "Minimum"),
    *_statistic("max", "Maximum"),
    *_statistic("sum", "Sum"),
    *_statistic("mean", "Mean"),
    _one("Format", "format_regex", "Matches a regular expression", "matches"),
    _format("date", "Date format", "date"),
    _format("email", "Email address", "email"),
    _format("id_card", "ID card number (mainland China)", "cn_id_card"),
    _format("mobile", "Mobile number (mainland China)", "cn_mobile"),
    _format("landline", "Landline number (mainland China)", "cn_landline"),
    _format("currency", "Amount of money", "money"),
    _format("numeric", "Number", "decimal"),
    _one("Enumeration", "enum_rows_fixed", "Rows outside a list, against a fixed value", "in_set"),
    _one("Enumeration", "enum_rows_zero", "No rows outside a list", "in_set"),
    _one(
        "Enumeration", "enum_values_fixed", "Distinct values outside a list, against a fixed value",
        "unexpected_values", expect=_NONE,
    ),
    _one("Enumeration", "enum_rows_custom", "Rows outside a list, with any threshold", "in_set"),
    *_family("Discrete values", "group_rows", "Each group's row count", "row_count", "fixed dynamic"),
    *_family(
        "Discrete values", "group_count", "Number of groups", "group_count", "fixed dynamic fluctuation_1d"
    ),
    _groups_and_their_counts(),
)  # fmt: skip

_OTHERS = (
    _one("Nulls", "not_blank", "No nulls, empty text or only spaces", "not_blank"),
    _one("Duplicates", "duplicate_rows_zero", "No duplicate rows", "unique", "table"),
    _one("Range", "between", "Within bounds", "between"),
    _one("Range", "length", "Length within bounds", "length"),
    _one("Format", "format_named", "Any named format, such as uuid, url or ipv4", "has_format"),
    _one("Enumeration", "not_in_set", "No value from a list", "not_in_set"),
    _one("Condition", "satisfies", "Every row meets a condition", "satisfies", "table"),
    *(
        replace(_one("Distribution", kind, f"{title}, with any threshold", kind), accepts=NUMERIC)
        for kind, title in {
            "stddev": "Standard deviation",
            "median": "Median",
            "quantile": "Quantile",
        }.items()
    ),
    _one("Distribution", "drift", "Drift from a reference table", "drift", expect=_STEADY),
    _one("Range", "increasing", "Never falls back", "increasing"),
    _one("Distribution", "anomalies", "Anything unusual in any column", "anomalies", "table"),
    _one("Timeliness", "freshness", "Age of the newest value", "freshness", expect=Fixed(normal="< 2d")),
    _one("Timeliness", "undated_rows", "No rows without a time", "undated_rows"),
    _one("Timeliness", "date_gaps", "No days missing", "date_gaps", expect=_NONE),
    _one("Schema", "schema", "Columns and their types", "schema", "table"),
    _one("Schema", "column_count", "Number of columns", "column_count", "table"),
    _one("Schema", "schema_change", "Schema unchanged since the last run", "schema_change", "table"),
    _one("Other tables", "references", "Found in another table", "references"),
    _one("Other tables", "reconcile", "A metric agrees with another table's", "reconcile", "table"),
    _one("Other tables", "compare", "The same rows as another table", "compare", "table"),
    _one("Custom SQL", "sql", "The number that a query returns", "sql", "table"),
    _one("Custom SQL", "sql_rows", "A query returns no rows", "sql_rows", "table"),
)

templates = Catalogue([*DATAWORKS, *_OTHERS])
