"""A report as people read it: HTML in a notebook or a file, and text in a terminal."""

import math
from collections.abc import Sequence
from typing import Any

from dqkit.checks.findings import Findings
from dqkit.checks.judging import name_group
from dqkit.checks.peeking import Peek, peeks
from dqkit.checks.result import Result
from dqkit.core.numbers import Unit, format_beside, format_share, format_value, plural
from dqkit.core.status import Status
from dqkit.render.columns import roughly
from dqkit.render.look import SYMBOLS

_PEEK_RULES, _GROUPS_SHOWN = 12, 5


def headline(report: Findings) -> str:
    if report.unjudged:
        return "Nothing was judged"
    if report.blocked:
        return "Blocked"
    if report.status.failed:
        return "Passed with warnings" if report.ok else "Failed, not blocked"
    return "Passed" if Status.PASSED in report.counts else report.status.capitalize()


def as_text(report: Findings) -> str:
    tally = ", ".join(f"{count:,} {status}" for status, count in report.counts.items())
    lines = [f"{headline(report)}: {' · '.join(_about(report))} · {tally}"]
    causes = _causes(report.failures)
    for result in report.ranked():
        lines.append(_line(result, causes) if result.status.failed else _short_line(result))
    lines += map(printable, _remarks(report))
    lines += map(printable, report.notes)
    return "\n".join([*lines, _why_unjudged(report)] if report.unjudged else lines)


def why_blocked(report: Findings) -> str:
    blocking = [result for result in report.ranked() if report.policy.blocks(result)]
    subject = " ".join(filter(None, [report.monitor or report.table, report.partition]))
    if report.unjudged:
        return f"{subject} is blocked, as nothing was judged. {_why_unjudged(report)}"
    lead = f"{subject} is blocked by {len(blocking):,} of {plural(len(report.results), 'rule')}:"
    causes = _causes(blocking)
    return "\n".join([lead, *(_line(result, causes) for result in blocking)])


def as_html(report: Findings, peek: Peek, most_passing: int | None = None) -> str:
    from dqkit.render.html import fragment

    failures = report.failures
    others = [result for result in report.ranked() if not result.status.failed]
    shown = [*failures, *others[:most_passing]]
    causes = _causes(failures)
    peeked = peeks(report, failures[:_PEEK_RULES], peek) if peek else {}
    return fragment(
        "report.html",
        headline=headline(report),
        status=_seal(report),
        unjudged=report.unjudged and _why_unjudged(report),
        about=_about(report),
        notes=report.notes,
        remarks=_remarks(report),
        counts=report.counts,
        lines=[
            _html_line(report, result) | {"peek": peeked.get(id(result)), "cause": causes.get(id(result))}
            for result in shown
        ],
        hidden=len(report.results) - len(shown),
    )


def _seal(report: Findings) -> Status:
    if report.unjudged:
        return report.status
    return Status.CRITICAL if report.blocked else report.status if report.status.failed else Status.PASSED


def _why_unjudged(report: Findings) -> str:
    if report.status is Status.SKIPPED:
        return report.results[0].message if report.monitor else "Every rule is disabled."
    return "No enabled rule has a threshold. Give one expect=."


def _remarks(report: Findings) -> list[str]:
    return [*dict.fromkeys(result.message for result in report.results if result.closed), *report.remarks]


def _about(report: Findings) -> list[str]:
    counted = (each for each in report.results if each.rule.scoped and not each.rule.counts_elements)
    rows = max((result.rows or 0 for result in counted), default=0)
    run = f"run of {report.at:%Y-%m-%d %H:%M}" if report.monitor else None
    about = [report.monitor or report.table, run, report.partition, plural(rows, "row") if rows else None]
    return list(filter(None, about))


def printable(text: str) -> str:
    """Names and values cannot move a terminal's cursor or start a line of their own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _lead(result: Result) -> str:
    weak = " (weak)" if result.rule.severity == "weak" else ""
    return f"  {SYMBOLS[result.status]} {result.status:<9}{printable(result.rule.label)}{weak}"


def _causes(failures: Sequence[Result]) -> dict[int, str]:
    """By each result's id. That there are no rows is said under the first rule only."""
    said = {id(result): result.untold_cause for result in failures if result.untold_cause}
    empty = [id(each) for each in failures if id(each) in said and each.causes[0].kind == "empty"]
    for repeat in empty[1:]:
        del said[repeat]
    if empty[1:]:
        said[empty[0]] += f", which also explains {plural(len(empty) - 1, 'more failure')}"
    return said


def _line(result: Result, causes: dict[int, str]) -> str:
    said = [result.message, *([f"Cause: {cause}"] if (cause := causes.get(id(result))) else [])]
    return "\n".join([_lead(result), *(f"{'':13}{printable(each)}" for each in said)])


def _short_line(result: Result) -> str:
    if result.status is Status.SKIPPED or (result.rule.unit is Unit.VIOLATIONS and not result.value):
        return _lead(result)
    return f"{_lead(result)}: {printable(_value(result))}"


def _value(result: Result) -> str:
    if result.by_group and result.rule.unit is not Unit.VIOLATIONS and not result.status.failed:
        values = [value for value in result.by_group.values if value is not None]
        return " to ".join(dict.fromkeys(format_value(end(values), result.rule.unit) for end in (min, max)))
    return format_beside(result.value, result.rule.unit, (result.low, result.high))


def _html_line(report: Findings, result: Result) -> dict[str, Any]:
    rule, threshold = result.rule, result.rule.threshold
    told_by_cells = not (result.by_group or result.value is None or rule.needs_history)
    plain = told_by_cells and not (result.status.failed and result.share == 0) and rule.splittable
    skipped = f"{result.skipped:,} skipped as missing" if result.skipped else ""
    return {
        "status": result.status,
        "label": rule.label,
        "description": rule.description,
        "weak": rule.severity == "weak",
        "blocks": report.policy.blocks(result),
        "value": _value(result),
        "expect": passing_range(result) or (threshold.describe() if threshold else ""),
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
        for row in result.groups.head(_GROUPS_SHOWN).iter_rows()
        if Status(row[width + 2]).failed
    ]


def passing_range(result: Result) -> str:
    """The numbers that a threshold on history came to. Empty for any other, which spells its own."""
    rule, low, high = result.rule, result.low, result.high
    if not rule.needs_history:
        return ""
    if rule.unit in (Unit.COUNT, Unit.VIOLATIONS):
        # Inwards, so that a count which failed never appears to lie inside.
        low, high = low and max(math.ceil(low), 0), high and math.floor(high)
    least, most = ("" if end is None else roughly(end, rule.unit) for end in (low, high))
    if least and most:
        return f"{least} to {most}"
    return f"at least {least}" if least else most and f"at most {most}"
