"""SodaCL, the checks files of Soda Core 3."""

import re
from collections.abc import Mapping
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import drafts as d
from dqkit.exchange import metrics
from dqkit.exchange.converting import OWN_METHOD, Check, Converter, named, one_of
from dqkit.exchange.drafts import Draft, Holds, name_of
from dqkit.exchange.spans import ZERO, Span, number
from dqkit.thresholds import Dynamic

SECTION = re.compile(
    r"(checks for|for each (?:dataset|table|column)|configurations for) +(.+?)(?: *\[(.+)\])?$"
)
_LABELS = (
    "identity",
    "attributes",
    "samples_limit",
    "samples_columns",
    "collect_failed_rows",
    "failed_rows_query",
)
_NOT_CHECKS = ("filter ", "configurations for ", "variables", "discover ", "profile ", "sample ")
_REFERENCE = re.compile(r"values in \(?(.+?)\)? must (not )?exist in (\S+) \(?(.+?)\)?")
_CROSS = re.compile(r"row_count same as (\S+)")
_HISTORY = re.compile(r"(?:anomaly (?:detection|score)|change( same day last week)?( percent)?) for (.+)")
_COLUMNS = {
    "when_required_column_missing": lambda c, names: dict.fromkeys(names, "any"),
    "when_forbidden_column_present": lambda c, names: dict.fromkeys(names, "absent"),
    "when_wrong_column_type": lambda c, types: {name: c.typed(each) for name, each in types.items()},
}


def read(document: dict[str, Any], converter: Converter) -> None:
    for section, body in document.items():
        if not (found := SECTION.match(section)) or found[1] in ("for each column", "configurations for"):
            if not section.startswith(_NOT_CHECKS):
                converter.skip("", section, "This kind of section has no counterpart.")
        elif found[1] == "checks for":
            _read_checks(converter, document, found[2], found[3], body)
        else:
            listed = [str(each).removeprefix("include ") for each in body.get("datasets") or body["tables"]]
            if any(re.search(r"[%*]|^exclude ", each) for each in listed):
                for entry in body["checks"]:
                    converter.skip(", ".join(listed), named(entry)[0], "Its tables are picked by a pattern.")
            else:
                for table in listed:
                    _read_checks(converter, document, table, None, body["checks"])


def _read_checks(
    converter: Converter, document: dict[str, Any], table: str, partition: str | None, entries: Any
) -> None:
    for line, options in map(named, entries or ()):
        with converter.check(table.strip('"'), line) as check:
            check.take(_underscored(options or {}), _LABELS)
            check.labels = {"name": check.get("name")}
            check.where = [check.get("filter")]
            if partition:
                check.where.append(check.plain(document[f"filter {table} [{partition}]"]["where"]))
            _convert(check, " ".join(check.plain(line).split()), document.get(f"configurations for {table}"))


def _underscored(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace(" ", "_"): value for name, value in options.items()}


def _convert(c: Check, line: str, configured: Mapping[str, Any] | None) -> None:
    if line == "schema":
        return _schema(c)
    if found := _REFERENCE.fullmatch(line):
        return _reference(c, found)
    if found := _CROSS.fullmatch(line):
        if any(c.where):
            raise DefinitionError("It filters only one of the two tables.")
        return c.add({"kind": "reconcile", "metric": {"kind": "row_count"}, "other_table": c.other(found[1])})
    text, asserted = metrics.split_assertion(line.removesuffix(" < default"))
    passing, quiet = metrics.spans(c, asserted)
    if text == "failed rows":
        query = {"kind": "sql_rows", "query": c.get("fail_query")}
        failed = query if query["query"] else ~Holds(c["fail_condition"])
        return c.add(failed, passing if passing or quiet else ZERO, quiet)
    history = _HISTORY.fullmatch(text)
    name, arguments = metrics.split_call(history[3] if history else text)
    c.col = arguments[0] if arguments else ""
    for key, value in (configured or {}).items():
        option, _, col = key.rpartition(" for ")
        if col.strip('"') == c.col:
            c.options.setdefault(option := option.replace(" ", "_"), value)
            c.read.add(option)
    any_fails = not history and all(each.only_zero for each in (passing, quiet) if each)
    draft, unit = _metric(c, name, arguments, any_fails)
    if not history:
        return c.add(draft, passing, quiet, unit)
    return _judge_by_history(c, draft, history, unit, passing, quiet)


def _judge_by_history(
    c: Check, draft: Draft | Holds, found: re.Match[str], unit: str, passing: Span | None, quiet: Span | None
) -> None:
    if found[0].startswith("anomaly"):
        c.notes.append(OWN_METHOD)
        c.add_judged(draft, Dynamic())
    elif unit:
        raise DefinitionError("A change in a percentage or an age has no counterpart.")
    else:
        c.add_judged(
            draft, metrics.change(["7d" if found[1] else "previous"], bool(found[2]), passing, quiet)
        )


def _metric(c: Check, name: str, arguments: list[str], any_fails: bool) -> tuple[Draft | Holds, str]:
    own = name.replace(" ", "_")
    if c.get(f"{own}_query"):
        return {"kind": "sql", "query": c[f"{own}_query"], "name": c.get("name", name)}, ""
    if c.get(f"{own}_expression"):
        return c.aggregate(c[f"{own}_expression"]) | {"name": c.get("name", name)}, ""
    if unit := "%" if name.endswith("_percent") else "":
        c.notes.append("Soda rounds a percentage to two decimals before it judges, and dqkit does not.")
    match name.removesuffix("_percent").removesuffix("_count"):
        case "row":
            return {"kind": "row_count"}, ""
        case "missing":
            return metrics.filled(c), unit
        case "invalid":
            return metrics.valid(c), unit
        case "duplicate" if any_fails and not unit:
            return {"kind": "unique", "cols": arguments, "where": d.present(arguments[1:] and arguments)}, ""
        case "duplicate":
            counted = f"100.0 * count(*) / (select count(*) from {c.rows()})" if unit else "count(*)"
            label = c.get("name", f"{name} of {', '.join(arguments)}")
            return c.repeated_keys(arguments, d.present(arguments), counted=counted) | {"name": label}, ""
        case "freshness" if len(arguments) == 1:
            return c.metric("freshness"), "s"
        case "percentile":
            order = f"within group (order by {name_of(c.col)})"
            return c.aggregate(f"percentile_disc({number(arguments[1])}) {order}"), ""
    only = [*metrics.validity(c), *(~each for each in metrics.tests_of(c, "missing"))]
    return metrics.statistic(c, name, only), ""


def _reference(c: Check, found: re.Match[str]) -> None:
    mine, theirs, table = metrics.split_names(found[1]), metrics.split_names(found[4]), found[3]
    if found[2]:
        pairs = " and ".join(f"a.{name_of(x)} = b.{name_of(y)}" for x, y in zip(mine, theirs, strict=True))
        rows = f"(select * from {c.rows(d.present(mine, 'or'))}) as a"
        matched = f"exists (select 1 from {table} as b where {pairs})"
        c.add({"kind": "sql_rows", "query": f"select * from {rows} where {matched}"})
        return
    c.add(d.references(mine, c.other(table), theirs))
    if mine[1:]:
        # Soda fails a key that is partly missing, which `references` skips.
        c.add({"kind": "satisfies", "condition": f"({d.present(mine)}) or not ({d.present(mine, 'or')})"})


def _schema(c: Check) -> None:
    for level, severity in (("fail", "strong"), ("warn", "weak")):
        for when, given in _underscored(c.get(level, {})).items():
            if when == "when_schema_changes" and given in ("any", ["any"]):
                c.notes.append("A column that only moves is no change of schema to dqkit.")
                c.add({"kind": "schema_change", "severity": severity})
                continue
            columns = one_of(_COLUMNS, when, "condition")(c, given)
            if any(re.search("[%*]", name) for name in columns):
                raise DefinitionError("Its columns are picked by a pattern.")
            c.add({"kind": "schema", "columns": columns, "severity": severity})
    if not c.rules:
        raise DefinitionError("It has no condition.")
