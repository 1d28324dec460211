"""Contracts in the Open Data Contract Standard, version 3."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import drafts as d
from dqkit.exchange import metrics
from dqkit.exchange.converting import Check, Converter, is_on, one_of
from dqkit.exchange.drafts import Draft, Holds, name_of, references
from dqkit.exchange.odcs_entries import ENGINE, SIGNS, standard_entry
from dqkit.exchange.spans import ZERO, Span, compared, ranged
from dqkit.rules.base import as_rule

_LABELS = (
    "id", "authoritativeDefinitions", "businessImpact", "customProperties", "dimension", "method", "schedule",
    "scheduler", "tags",
)  # fmt: skip
_OLDER_NAMES = {
    "duplicateCount": "duplicateValues",
    "validValues": "invalidValues",
    "nullCheck": "nullValues",
}
TYPES = {"string": "text", **{name: name for name in ("integer", "number", "boolean", "date", "timestamp")}}
_OPTIONS: dict[str, Callable[[str, Any], Holds]] = {
    "minimum": lambda col, given: d.within(col, given, None),
    "maximum": lambda col, given: d.within(col, None, given),
    "exclusiveMinimum": lambda col, given: d.within(col, given, None, strict_low=True),
    "exclusiveMaximum": lambda col, given: d.within(col, None, given, strict_high=True),
    "minLength": lambda col, given: d.long(col, given, None),
    "maxLength": lambda col, given: d.long(col, None, given),
    "pattern": d.containing,
    "multipleOf": lambda col, given: Holds(f"{name_of(col)} % {_whole(given)} = 0"),
}


def read(document: dict[str, Any], converter: Converter) -> None:
    if not str(document.get("apiVersion")).startswith("v3"):
        raise DefinitionError(f"Only version 3 of ODCS is read, and this is {document.get('apiVersion')}.")
    for node in document.get("schema") or ():
        table, columns = _physical(node), node.get("properties") or []
        converter.imported.tables.setdefault(table, [])
        if columns:
            with converter.check(table, "properties") as check:
                types = {_physical(each): TYPES.get(each.get("logicalType"), "any") for each in columns}
                check.add({"kind": "schema", "columns": types})
        key = [each for each in columns if is_on(each.get("primaryKey"))]
        key.sort(key=lambda column: column.get("primaryKeyPosition", 0))
        if key:
            with converter.check(table, "primaryKey") as check:
                check.add({"kind": "unique", "cols": [_physical(each) for each in key]})
        for column in columns:
            _read_column(converter, table, column)
        _read_lists(converter, table, "", node)
    for level in document.get("slaProperties") or ():
        converter.skip(
            "", f"service level {level.get('property')}", "A service level is not a check of data."
        )


def _physical(node: Mapping[str, Any]) -> str:
    return str(node.get("physicalName") or node["name"])


def _whole(given: Any) -> int:
    if type(given) is not int:
        raise DefinitionError("Multiples of a fraction cannot be told exactly in floats.")
    return given


def _read_column(converter: Converter, table: str, column: Mapping[str, Any]) -> None:
    col = _physical(column)
    for name, value in _constraints(column):
        with converter.check(table, name, col) as check:
            if name == "required":
                check.add(d.filled(col))
            elif name == "unique":
                check.add({"kind": "unique", "cols": [col]})
            elif name == "enum":
                check.add(d.among(col, [each["value"] for each in value]))
            elif name == "format":
                check.take({"valid_format": value})
                check.add(metrics.valid(check))
            elif isinstance(value, bool):
                raise DefinitionError(f"{name} as true or false has no counterpart.")
            else:
                check.add(one_of(_OPTIONS, name, "constraint")(col, value))
    _read_lists(converter, table, col, column)


def _constraints(column: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    if is_on(column.get("required")) or is_on(column.get("primaryKey")):
        yield "required", True
    if is_on(column.get("unique")):
        yield "unique", True
    yield from ((name, column[name]) for name in ("enum", "properties", "items") if column.get(name))
    for name, value in (column.get("logicalTypeOptions") or {}).items():
        # The format of a number or a date says how it is stored.
        if value is not False and (name != "format" or column.get("logicalType") == "string"):
            yield name, value


def _link_end(given: Any) -> tuple[str, list[str]]:
    """Its table, and the columns of its key."""
    named = given if isinstance(given, list) else [given]
    parts = [found for each in named if (found := re.fullmatch(r"(\w+)\.(\w+)", str(each)))]
    if len(parts) < len(named) or len({each[1] for each in parts}) != 1:
        raise DefinitionError("Each end of a link must be a table.column, or a list of them in one table.")
    return parts[0][1], [each[2] for each in parts]


def _read_lists(converter: Converter, table: str, col: str, node: Mapping[str, Any]) -> None:
    for link in node.get("relationships") or ():
        with converter.check(table, "relationship", col) as check:
            mine = [col] if col else _link_end(link.get("from"))[1]
            other, theirs = _link_end(link.get("to"))
            check.col = "" if mine[1:] else mine[0]
            check.add(references(mine, check.other(other), theirs))
    for entry in node.get("quality") or ():
        label = next(
            (entry[key] for key in ("name", "metric", "rule", "description", "type") if entry.get(key)), ""
        )
        with converter.check(table, str(label), col) as check:
            read_quality(check, entry)


def read_quality(c: Check, entry: Mapping[str, Any]) -> None:
    if entry.get("engine") == ENGINE:
        return c.rules.append(as_rule(entry["implementation"]))
    for own in (each["value"] for each in entry.get("customProperties") or () if each["property"] == ENGINE):
        # An entry that was edited after its export says more than the rule that it came from.
        if standard_entry(as_rule(own), bool(c.col)) == {
            key: entry[key] for key in entry if key != "customProperties"
        }:
            return c.rules.append(as_rule(own))
    c.take(entry, (*_LABELS, "arguments", "query"))
    c.take(entry.get("arguments"))
    weak = str(c.get("severity")).lower() in ("info", "warn", "warning")
    c.labels = {"name": c.get("name"), "description": c.get("description")}
    c.labels["severity"] = "weak" if weak else "strong"
    kind, unit = c.get("type", "library"), "%" if c.get("unit") == "percent" else ""
    if kind == "sql":
        query = re.sub(r"\$?\{(?:object|table|model)\}", d.TABLE, entry["query"])
        query = re.sub(r"\$?\{(?:property|column|field)\}", lambda _: name_of(c.col), query)
        return c.add({"kind": "sql", "query": query}, _span(c))
    if kind != "library":
        raise DefinitionError("It is only a description." if kind == "text" else "It is for another engine.")
    name = c.get("metric") or c["rule"]
    draft = one_of(_METRICS, _OLDER_NAMES.get(name, name), "metric")(c)
    return c.add(draft, _span(c) or (ZERO if name in _OLDER_NAMES else None), unit=unit)


def _span(c: Check) -> Span | None:
    tests = [compared(sign, c[name]).tests[0] for sign, name in SIGNS.items() if c.get(name) is not None]
    if ends := None if tests else c.get("mustBeBetween") or c.get("mustNotBeBetween"):
        c.notes.append("A range is read as including its ends.")
        return ranged(*ends[:2]) if c.get("mustBeBetween") else ~ranged(*ends[:2])
    return Span(tuple(tests)) if tests else None


def _with(c: Check, **options: Any) -> Check:
    c.take(options)
    return c


_METRICS: dict[str, Callable[[Check], Draft | Holds]] = {
    "rowCount": lambda c: {"kind": "row_count"},
    "nullValues": lambda c: d.filled(c.col),
    "missingValues": lambda c: metrics.filled(_with(c, missing_values=c.get("missingValues"))),
    "invalidValues": lambda c: metrics.valid(
        _with(c, valid_values=c.get("validValues"), valid_regex=c.get("pattern"))
    ),
    "duplicateValues": lambda c: {"kind": "unique", "cols": c.names("properties") or c.col or ()},
}
