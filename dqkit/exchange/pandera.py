"""pandera's schemas, as `to_yaml` and `to_json` write them, in the flat layout and the two before it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import drafts as d
from dqkit.exchange.converting import Check, Converter, is_on, one_of
from dqkit.exchange.drafts import Holds

_SETTINGS = frozenset({
    "title", "description", "dtype", "nullable", "unique", "coerce", "required", "regex", "checks", "name",
    "drop_invalid_rows", "default", "metadata", "report_duplicates", "allow_duplicates", "pandas_dtype",
})  # fmt: skip
_LABELS = ("check_name", "options", "error", "n_failure_cases", "title", "description", "name")


def _value(c: Check, name: str) -> Any:
    return c["value" if c.get(name) is None else name]


def _length(c: Check) -> Holds:
    exact = c.get("exact_value", c.get("value"))
    return d.long(c.col, c.get("min_value", exact), c.get("max_value", exact))


def _same_values(c: Check) -> Holds:
    values = _value(c, "values")
    c.add_all_found(values, d.among(c.col, values))
    return d.among(c.col, values)


_CHECKS: dict[str, Callable[[Check], Holds]] = {
    "equal_to": lambda c: d.among(c.col, [c["value"]]),
    "not_equal_to": lambda c: ~d.among(c.col, [c["value"]]),
    "greater_than": lambda c: d.within(c.col, _value(c, "min_value"), None, strict_low=True),
    "greater_than_or_equal_to": lambda c: d.within(c.col, _value(c, "min_value"), None),
    "less_than": lambda c: d.within(c.col, None, _value(c, "max_value"), strict_high=True),
    "less_than_or_equal_to": lambda c: d.within(c.col, None, _value(c, "max_value")),
    "in_range": lambda c: d.within(
        c.col,
        c["min_value"],
        c["max_value"],
        not c.flag("include_min", True),
        not c.flag("include_max", True),
    ),
    "isin": lambda c: d.among(c.col, _value(c, "allowed_values")),
    "notin": lambda c: ~d.among(c.col, _value(c, "forbidden_values")),
    "str_matches": lambda c: d.containing(c.col, f"^(?:{_value(c, 'pattern')})"),
    "str_contains": lambda c: d.containing(c.col, _value(c, "pattern")),
    "str_startswith": lambda c: Holds(f"starts_with({d.name_of(c.col)}, {d.literal(_value(c, 'string'))})"),
    "str_endswith": lambda c: Holds(f"ends_with({d.name_of(c.col)}, {d.literal(_value(c, 'string'))})"),
    "str_length": _length,
    "unique_values_eq": _same_values,
}


def read(document: dict[str, Any], converter: Converter) -> None:
    table = str(document.get("name") or converter.name)
    columns = {name: column or {} for name, column in (document.get("columns") or {}).items()}
    levels = {str(level.get("name") or ""): level for level in document.get("index") or ()}
    fixed = [name for name, column in columns.items() if not _why_not(column)]
    if columns:
        with converter.check(table, "columns") as check:
            strict = document.get("strict") != "filter" and is_on(document.get("strict"))
            if strict and len(fixed) < len(columns):
                converter.skip(
                    table, "strict", "Some of the columns that it allows are optional or patterns."
                )
            exact = strict and len(fixed) == len(columns)
            # A named level of the index counts as a column.
            names = [*fixed, *filter(None, levels)] if exact else fixed
            check.add({"kind": "schema", "columns": names, "exact": exact})
            if is_on(document.get("ordered")):
                check.add({"kind": "schema", "columns": fixed, "ordered": True})
    for name, column in (columns | levels).items():
        if name:
            _read_column(converter, table, name, column, document)
        else:
            converter.skip(table, "the index", "A rule cannot address an index without a name.")
    if keys := document.get("unique"):
        with converter.check(table, "unique") as check:
            for key in keys if isinstance(keys[0], list) else [keys]:
                check.add_unique_with_missing([key] if isinstance(key, str) else key)
    for name, _ in _checks({"checks": document.get("checks")}):
        converter.skip(table, name, "A check on the whole frame has no counterpart.")
    if is_on(document.get("unique_column_names")):
        converter.skip(table, "unique_column_names", "It has no counterpart.")


def _why_not(column: Mapping[str, Any]) -> str | None:
    is_optional = not is_on(column.get("required", True))
    reasons = {
        "A rule names its column, and this is a pattern for several.": is_on(column.get("regex")),
        "The column is optional, and a rule on an absent column is an error.": is_optional,
        "pandera fills the missing values in before it checks.": column.get("default") is not None,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _read_column(
    converter: Converter, table: str, name: str, column: Mapping[str, Any], schema: Mapping[str, Any]
) -> None:
    dtype = schema.get("dtype") or column.get("dtype") or column.get("pandas_dtype")
    settings = {
        "dtype": dtype not in (None, "object"),
        "not nullable": not is_on(column.get("nullable")),
        "unique": is_on(column.get("unique")) or not is_on(column.get("allow_duplicates", True)),
    }
    for kind, options in [*((kind, None) for kind, is_set in settings.items() if is_set), *_checks(column)]:
        with converter.check(table, kind, name) as check:
            if reason := _why_not(column):
                raise DefinitionError(reason)
            if kind == "dtype":
                if is_on(column.get("coerce")) or is_on(schema.get("coerce")):
                    check.notes.append("pandera converts the column to its type first, and dqkit does not.")
                check.add(check.of_type(dtype))
            elif kind == "not nullable":
                check.add(d.filled(name))
            elif kind == "unique" and is_on(column.get("nullable")):
                check.add_unique_with_missing([name])
            elif kind == "unique":
                check.add({"kind": "unique", "cols": [name]})
            else:
                _add(check, kind, options)


def _checks(column: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from ((name, options) for name, options in column.items() if name not in _SETTINGS)
    listed = column.get("checks") or {}
    if isinstance(listed, Mapping):
        yield from listed.items()
    else:
        yield from ((str((each.get("options") or {}).get("check_name")), each) for each in listed)


def _add(check: Check, kind: str, options: Any) -> None:
    check.take(options if isinstance(options, Mapping) else {"value": options}, _LABELS)
    check.take(check.options.get("options"))
    check.labels = {"severity": "weak" if check.flag("raise_warning") else "strong"}
    test = one_of(_CHECKS, kind)(check)
    # A missing value differs from all others, and meets no other check.
    skips_missing = check.flag("ignore_na", True) or kind in ("not_equal_to", "notin")
    check.add(test if skips_missing else test.even_if_missing)
