"""dbt's properties files, such as schema.yml: their tests, constraints and sources' freshness."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import dbt_tests
from dqkit.exchange.converting import Check, Converter, named, one_of
from dqkit.exchange.dbt_tests import seconds
from dqkit.exchange.drafts import Holds, column, filled
from dqkit.exchange.spans import compared, parse_span

SECTIONS = ("models", "seeds", "snapshots")
_LABELS = (
    "tags", "meta", "alias", "schema", "database", "store_failures", "store_failures_as", "description",
    "group", "quote_columns", "is_raw", "display_inconsistent_columns",
)  # fmt: skip


def _primary_key(check: Check, columns: list[str]) -> None:
    for each in columns:
        check.add(filled(each))
    check.add({"kind": "unique", "cols": columns})


_CONSTRAINTS: dict[str, Callable[[Check, list[str]], None]] = {
    "not_null": lambda c, columns: c.add(filled(columns[0])),
    "unique": lambda c, columns: c.add(
        {"kind": "unique", "cols": columns, "where": dbt_tests.whole_key(columns)}
    ),
    "primary_key": _primary_key,
    "check": lambda c, columns: c.add(Holds(c["expression"])),
}


def read(document: dict[str, Any], converter: Converter) -> None:
    for table, node in _nodes(document):
        converter.imported.tables.setdefault(table, [])
        if freshness := _setting(node, "freshness") if node.get("is_source") else None:
            with converter.check(table, "freshness") as check:
                _freshness(check, freshness, _setting(node, "loaded_at_field"))
        for key in node:
            if key == "columns":
                for each in node[key] or ():
                    for inner in each:
                        _read_list(converter, table, str(each["name"]), inner, each[inner])
            elif key == "versions" and "tests'" in str(node[key]):
                converter.skip(table, "versions", "Tests of one version of a model are not read.")
            else:
                _read_list(converter, table, "", key, node[key])
    for each in document.get("unit_tests") or ():
        converter.skip(str(each.get("model")), str(each.get("name")), "A unit test checks SQL, not data.")


def _nodes(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A source's table is named with its source only where the name is taken."""
    taken = {str(node["name"]) for section in SECTIONS for node in document.get(section) or ()}
    for section, nodes in document.items():
        if section in SECTIONS:
            yield from ((str(node["name"]), node) for node in nodes or ())
        for source in nodes or () if section == "sources" else ():
            for node in source.get("tables") or ():
                name = str(node["name"])
                shared = {key: _setting(source, key) for key in ("freshness", "loaded_at_field")}
                yield f"{source['name']}.{name}" if name in taken else name, _inherit(shared, node)
                taken.add(name)


def _inherit(shared: dict[str, Any], node: dict[str, Any]) -> dict[str, Any]:
    merged = shared | node | (node.get("config") or {})
    if shared["freshness"] and merged["freshness"]:
        merged["freshness"] = shared["freshness"] | merged["freshness"]
    return merged | {"config": None, "is_source": True}


def _setting(node: dict[str, Any], name: str) -> Any:
    return (node.get("config") or {}).get(name, node.get(name))


def _read_list(converter: Converter, table: str, col: str, key: str, entries: Any) -> None:
    for entry in entries or () if key in ("tests", "data_tests") else ():
        name, options = named(entry)
        if isinstance(entry, Mapping) and "test_name" in entry:
            name, options = entry["test_name"], entry
        with converter.check(table, name, col) as check:
            _test(check, name, options)
    for entry in entries or () if key == "constraints" else ():
        with converter.check(table, f"{entry.get('type')} constraint", col) as check:
            check.take(entry, ("name", "warn_unenforced", "warn_unsupported"))
            one_of(_CONSTRAINTS, check["type"], "constraint")(check, check.names("columns") or [col])


def _test(check: Check, name: str, options: Any) -> None:
    test = one_of(dbt_tests.TESTS, name, "test")
    check.take(options, (*_LABELS, "test_name", "arguments", "config"))
    for nested in ("arguments", "config"):
        check.take(check.options.get(nested))
    check.col = column(check.get("column_name")) if check.get("column_name") else check.col
    check.where = [check.get("where"), check.get("row_condition"), check.get("condition")]
    check.labels = {"name": check.get("name"), "enabled": check.flag("enabled", True)}
    failing, warning = (~parse_span(check.get(each, "!= 0")) for each in ("error_if", "warn_if"))
    if one_of({"warn": True, "error": False}, str(check.get("severity", "error")).lower(), "severity"):
        check.labels["severity"], failing = "weak", warning
    if failing.only_zero:
        if made := test(check):
            check.add(made)
    elif counted := dbt_tests.COUNTS.get(name, test if name in dbt_tests.ROW_TESTS else None):
        made = counted(check)
        assert made
        check.add(made, failing, None if failing == warning else warning)
    else:
        raise DefinitionError("error_if and warn_if count the rows of dbt's own query for this test.")


def _freshness(check: Check, options: Any, col: Any) -> None:
    check.take(options)
    if not col:
        raise DefinitionError("It has no loaded_at_field, so it reads the warehouse's own records.")
    check.col, check.where = column(check.plain(col)), [check.get("filter")]
    limits = [check.get(name) for name in ("error_after", "warn_after")]
    spans = [each and compared("<=", seconds(each["count"], each["period"])) for each in limits]
    check.add(check.metric("freshness"), spans[0] or None, spans[1] or None, "s")
