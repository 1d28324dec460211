"""A report as people read it: HTML in a notebook or a file, and text in a terminal."""

from typing import TYPE_CHECKING, Any

from dqkit.checks.judging import name_group
from dqkit.checks.result import Result
from dqkit.core.errors import DqError
from dqkit.core.numbers import Unit, format_beside, format_share, format_value, plural
from dqkit.core.status import Status
from dqkit.expr import nodes as n
from dqkit.expr.build import columns_in
from dqkit.render.look import SYMBOLS

if TYPE_CHECKING:
    from dqkit.checks.report import Report

_PEEK_RULES, _PEEK_ROWS, _PEEK_COLUMNS = 12, 5, 10


def headline(report: "Report") -> str:
    if report.blocked:
        return "Blocked"
    if report.status.failed:
        return "Passed with warnings" if report.ok else "Failed, not blocked"
    return "Passed" if Status.PASSED in report.counts else report.status.capitalize()


def as_text(report: "Report") -> str:
    tally = ", ".join(f"{count:,} {status}" for status, count in report.counts.items())
    lines = [f"{headline(report)}: {' · '.join(_about(report))} · {tally}"]
    for result in report.ranked():
        lines.append(_line(result) if result.status.failed else _short_line(result))
    return "\n".join(lines)


def why_blocked(report: "Report") -> str:
    blocking = [result for result in report.ranked() if report.policy.blocks(result)]
    subject = " ".join(filter(None, [report.monitor or report.table, report.partition]))
    lead = f"{subject} is blocked by {len(blocking):,} of {plural(len(report.results), 'rule')}:"
    return "\n".join([lead, *map(_line, blocking)])


def as_html(report: "Report", peek: bool, most_passing: int | None = None) -> str:
    from dqkit.render.html import fragment

    failures = report.failures
    others = [result for result in report.ranked() if not result.status.failed]
    shown = [*failures, *others[:most_passing]]
    peeked = peeks(report, failures[:_PEEK_RULES]) if peek else {}
    return fragment(
        "report.html",
        headline=headline(report),
        status=Status.CRITICAL
        if report.blocked
        else report.status
        if report.status.failed
        else Status.PASSED,
        about=_about(report),
        counts=report.counts,
        lines=[_html_line(report, result) | {"peek": peeked.get(id(result))} for result in shown],
        hidden=len(report.results) - len(shown),
    )


def _about(report: "Report") -> list[str]:
    rows = max((result.rows or 0 for result in report.results if result.rule.scoped), default=0)
    run = f"run of {report.at:%Y-%m-%d %H:%M}" if report.monitor else None
    return list(
        filter(
            None,
            [report.monitor or report.table, run, report.partition, plural(rows, "row") if rows else None],
        )
    )


def printable(text: str) -> str:
    """Names and values cannot move a terminal's cursor or start a line of their own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _lead(result: Result) -> str:
    weak = " (weak)" if result.rule.severity == "weak" else ""
    return f"  {SYMBOLS[result.status]} {result.status:<9}{printable(result.rule.label)}{weak}"


def _line(result: Result) -> str:
    return f"{_lead(result)}\n{'':13}{printable(result.message)}"


def _short_line(result: Result) -> str:
    if result.status is Status.SKIPPED or (result.rule.unit is Unit.VIOLATIONS and not result.value):
        return _lead(result)
    return f"{_lead(result)}: {printable(_value(result))}"


def _value(result: Result) -> str:
    if result.by_group and result.rule.unit is not Unit.VIOLATIONS and not result.status.failed:
        values = [value for value in result.by_group.values if value is not None]
        return " to ".join(dict.fromkeys(format_value(end(values), result.rule.unit) for end in (min, max)))
    return format_beside(result.value, result.rule.unit, (result.low, result.high))


def _html_line(report: "Report", result: Result) -> dict[str, Any]:
    rule, threshold = result.rule, result.rule.threshold
    told_by_cells = not (result.by_group or result.value is None or (threshold and threshold.needs_history))
    plain = told_by_cells and rule.splittable
    skipped = f"{result.skipped:,} skipped as missing" if result.skipped else ""
    return {
        "status": result.status,
        "label": rule.label,
        "description": rule.description,
        "weak": rule.severity == "weak",
        "blocks": report.policy.blocks(result),
        "value": _value(result),
        "expect": threshold.describe() if threshold else "",
        "share": result.share,
        "percent": format_share(result.share) if result.share else "",
        "note": skipped if plain or not result.status.failed else result.message,
        "groups": _failing_groups(result),
    }


def _failing_groups(result: Result) -> list[tuple[str, str, str]]:
    if not result.status.failed or result.groups is None:
        return []
    width = len(result.rule.by)
    return [
        (row[width + 2], name_group(result.rule.by, row[:width]), format_value(row[width], result.rule.unit))
        for row in result.groups.head(_PEEK_ROWS).iter_rows()
        if Status(row[width + 2]).failed
    ]


def peeks(report: "Report", failures: list[Result]) -> dict[int, dict[str, Any]]:
    if report.scoped is None:
        return {}
    found = {}
    with report.scoped as scoped:
        for result in failures:
            if result.rule.unit is not Unit.VIOLATIONS or not result.value:
                continue
            try:
                picked = scoped.problems(result.rule)
                rows = scoped.some_problem_rows(result.rule, _PEEK_ROWS)
                rows.rows()
            except (DqError, ValueError, OverflowError):
                # The verdict stands even if the source has gone away, or has a year that Python has not.
                continue
            checked = (
                [] if isinstance(picked, n.Query) else [column.position for column in columns_in(picked)]
            )
            kept = list(dict.fromkeys([0, *checked, *range(rows.width)]))[:_PEEK_COLUMNS]
            marked = [rows.columns[i] for i in checked if len(checked) < rows.width]
            found[id(result)] = {
                "frame": rows[:, kept],
                "marked": marked,
                "more_columns": rows.width - len(kept),
            }
    return found
