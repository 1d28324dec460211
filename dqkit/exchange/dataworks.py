"""The Data Quality Spec of Alibaba Cloud's DataWorks."""

import re
from collections.abc import Callable
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import WHOLE_TABLE
from dqkit.exchange import drafts as d
from dqkit.exchange import metrics
from dqkit.exchange.converting import OWN_METHOD, Check, Converter, one_of
from dqkit.exchange.drafts import Draft, Holds
from dqkit.exchange.spans import parse_span
from dqkit.thresholds import Dynamic

_LABELS = ("identity", "id", "templateParameters", "valid", "missing")
_HISTORY = re.compile(r"(?:anomaly detection|change (.+?)( percent)?) for (.+)")
_PAIR = re.compile(r"\s*(\w+)\s*=\s*((?:\$\[[^\]]*\]|\$\{[^}]*\}|[\w$.:-])+)\s*(?:/|$)")
_BASELINES = {
    "1 day ago": "1d", "7 days ago": "7d", "1 month ago": "30d", "avg last 7 days": "avg_7d",
    "avg last 1 month": "avg_30d",
}  # fmt: skip
_TEMPLATE_METRICS = {
    "table_count": "row_count", "null_value": "missing_count", "duplicated_count": "duplicate_count",
    "count_distinct": "distinct_count", **{name: name for name in ("table_size", "avg", "sum", "min", "max")},
}  # fmt: skip
_TEMPLATE_CHECKS = {
    "fixed": "{}",
    "dynamic_threshold": "anomaly detection for {}",
    "flux:1_bizdate": "change 1 day ago percent for {}",
    "flux:7_bizdate": "change 7 days ago percent for {}",
    "flux:1m_bizdate": "change 1 month ago percent for {}",
    "flux:1_7_1m_bizdate": "change 1 day ago and 7 days ago and 1 month ago percent for {}",
}


def _duplicates(c: Check, columns: list[str]) -> Draft:
    c.notes.append("DataWorks counts missing values as duplicates, and dqkit skips them.")
    return {"kind": "unique", "cols": columns}


def _size(c: Check, columns: list[str]) -> Draft:
    if any(c.where):
        c.notes.append("The size is the whole table's, unless the check is given the partition as its scope.")
    return {"kind": "table_size"}


_METRICS: dict[str, Callable[[Check, list[str]], Draft | Holds]] = {
    "row_count": lambda c, columns: {"kind": "row_count"},
    "table_size": _size,
    "distinct_count": lambda c, columns: c.metric("distinct_count"),
    "distinct_percent": lambda c, columns: c.metric("distinct_rate"),
    **dict.fromkeys(("duplicate_count", "duplicate_percent"), _duplicates),
    **dict.fromkeys(("missing_count", "missing_percent"), lambda c, columns: metrics.filled(c)),
    **dict.fromkeys(("invalid_count", "invalid_percent"), lambda c, columns: metrics.valid(c)),
}


def read(document: dict[str, Any], converter: Converter) -> None:
    for dataset in document["datasets"]:
        for table in dataset["tables"]:
            for rule in document["rules"] or ():
                with converter.check(
                    str(table), str(rule.get("assertion") or rule.get("templateId"))
                ) as check:
                    check.take(rule, _LABELS)
                    check.take(rule.get("templateParameters"))
                    for side in ("valid", "missing"):
                        check.take(
                            {f"{side}_{name}": value for name, value in (rule.get(side) or {}).items()}
                        )
                    check.where = [_condition(dataset.get("filter")), _condition(check.get("filter"))]
                    _convert(check)


def _condition(text: str | None) -> str | None:
    if not text or text == WHOLE_TABLE:
        return None
    if _PAIR.sub("", text):
        return text
    return " and ".join(f"{d.name_of(key)} = {d.literal(value)}" for key, value in _PAIR.findall(text))


def _template(c: Check) -> str:
    """The assertion that a system template stands for."""
    found = re.fullmatch(r"SYSTEM:\w+:(\w+):(.+?)(:0)?", c["templateId"])
    if not found or found[1] not in _TEMPLATE_METRICS or found[2] not in _TEMPLATE_CHECKS:
        raise DefinitionError("This template is not known. Write the rule as an assertion.")
    if not (fields := c.names("fields")) and ":table:" not in found[0]:
        raise DefinitionError("It needs 'fields'.")
    metric = f"{_TEMPLATE_METRICS[found[1]]}({', '.join(fields)})"
    against_zero = (" > 0" if found[1] == "table_count" else " = 0") if found[3] else ""
    return _TEMPLATE_CHECKS[found[2]].format(metric) + against_zero


def _convert(c: Check) -> None:
    text, asserted = metrics.split_assertion(" ".join((c.get("assertion") or _template(c)).split()))
    passing, quiet = metrics.spans(c, asserted)
    if c.get("pass"):
        normal = parse_span(c["pass"])
        passing, quiet = (passing, quiet or normal) if c.get("fail") else (normal, quiet)
    severity = one_of({"High": "strong", "Normal": "weak"}, c.get("severity", "Normal"), "severity")
    c.labels = {"name": c.get("name"), "description": c.get("description"), "severity": severity}
    c.labels |= {"enabled": c.flag("enabled", True), "retain": c.flag("collectFailedRows")}
    history = _HISTORY.fullmatch(text)
    name, columns = metrics.split_call(history[3] if history else text)
    draft, unit = _metric(c, name, columns), "%" if name.endswith("_percent") and name in _METRICS else ""
    if not history:
        c.add(draft, passing, quiet, unit)
    elif unit:
        raise DefinitionError("The history of a percentage has no counterpart.")
    elif history[1]:
        baselines = [one_of(_BASELINES, each, "baseline") for each in history[1].split(" and ")]
        c.add_judged(draft, metrics.change(baselines, bool(history[2]), passing, quiet))
    else:
        c.notes.append(OWN_METHOD)
        c.add_judged(draft, Dynamic())


def _metric(c: Check, name: str, columns: list[str]) -> Draft | Holds:
    if own := c.get(name):
        query, rows = (
            each and each.replace("${table}", d.TABLE) for each in (own["query"], c.get("failedRowsQuery"))
        )
        return {"kind": "sql", "query": query, "rows": rows, "name": c.get("name", name)}
    if len(columns) > 1 and not name.startswith("duplicate"):
        raise DefinitionError(f"{name} of several fields has no counterpart.")
    c.col = columns[0] if columns else ""
    return _METRICS[name](c, columns) if name in _METRICS else metrics.statistic(c, name)
