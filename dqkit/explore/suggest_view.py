"""Suggested rules as people read them, with the rows that already break them first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from dqkit.checks.history import History
from dqkit.checks.peeking import peeks
from dqkit.checks.presenting import printable
from dqkit.checks.report import Report
from dqkit.checks.result import Result
from dqkit.core.numbers import format_share, plural
from dqkit.core.periods import PERIOD_NAMES, name_period, shift
from dqkit.core.status import Status
from dqkit.explore.profile_view import shown
from dqkit.render.look import SYMBOLS
from dqkit.rules.base import Rule

_MOST_PEEKED, _MOST_SHOWN, _MOST_ALARMS = 12, 80, 8
_FINDINGS = "Already in the table, and so no alarm unless it grows:"


@dataclass(frozen=True)
class SuggestionsView:
    """`findings` say what dirt no rule fails on, and `past` is what the rules say of earlier periods."""

    title: str
    rules: Sequence[Rule]
    report: Report
    findings: Sequence[str] = ()
    past: History | None = None
    advice: str = ""
    lag: int = 0
    """By how many periods the data of `past` is older than its runs."""

    def as_html(self) -> str:
        from dqkit.render.html import fragment

        lines, report = self._lines(), self.report
        return fragment(
            "suggestions.html",
            title=self.title,
            about=list(filter(None, [report.table, report.partition, self._rows()])),
            broken=sum(bool(line["broken"]) for line in lines),
            lines=lines[:_MOST_SHOWN],
            hidden=max(len(lines) - _MOST_SHOWN, 0),
            findings=self.findings[:_MOST_PEEKED],
            findings_title=_FINDINGS,
            past=self._past(),
            advice=self.advice,
        )

    def as_text(self) -> str:
        lines = self._lines()
        broken = sum(bool(line["broken"]) for line in lines)
        breaks = f", of which the data already breaks {broken:,}" if broken else ""
        text = [f"{self.title} for {self.report.table}{breaks}"]
        for line in lines:
            expect, weak = line["expect"] and f": {line['expect']}", " (weak)" if line["weak"] else ""
            text += [f"  {SYMBOLS[line['status']]} {line['label']}{expect}{weak}"]
            text += [f"      {line['reason']}"] if line["reason"] else []
            text += [f"      Broken by {line['broken']}{line['examples']}."] if line["broken"] else []
        if past := self._past():
            text += [past["headline"]]
            text += [f"  {SYMBOLS[status]} {period}  {said}" for period, status, said in past["alarms"]]
        if self.findings:
            text += [_FINDINGS, *(f"  {finding}" for finding in self.findings[:_MOST_PEEKED])]
        return "\n".join(map(printable, text))

    def _rows(self) -> str:
        rows = max((result.rows or 0 for result in self.report), default=0)
        return f"verified on all {plural(rows, 'row')}" if rows else ""

    def _lines(self) -> list[dict[str, Any]]:
        results = {result.rule: result for result in self.report}
        found = [results.get(rule) for rule in self.rules]
        peeked = peeks(self.report, [each for each in found if each and each.status.failed][:_MOST_PEEKED])
        lines = [
            _line(rule, each, peeked.get(id(each))) for rule, each in zip(self.rules, found, strict=True)
        ]
        tried = {line.rule: line for line in self.past.lines if line.frame.height} if self.past else {}
        for rule, line in zip(self.rules, lines, strict=True):
            if rule in tried and set(tried[rule].counts) - {Status.LEARNING, Status.MEASURED}:
                failed = sum(count for status, count in tried[rule].counts.items() if status.failed)
                line["status"] = Status.WARNING if failed else Status.PASSED
                line["said"] = plural(failed, "alarm") if failed else "holds"
        return sorted(lines, key=lambda line: not line["broken"])

    def _past(self) -> dict[str, Any] | None:
        """One line for each of the last periods that alarmed, in the words of the rule that knows most."""
        if not self.past or not self.past.periods:
            return None
        every, periods = self.past.every, self.past.periods

        def named(period: datetime) -> str:
            return name_period(shift(period, every, -self.lag), every)

        length = plural(len(periods), PERIOD_NAMES[every])
        span = f"{length} of data, {named(periods[0])} to {named(periods[-1])}"
        alarms: dict[str, tuple[Status, str]] = {}
        for period, label, status, said in self.past.failures()["period", "rule", "status", "message"].rows():
            worst, first = alarms.get(name := named(period), (Status(status), ""))
            said = said if label == "anomalies" else first or f"{label}: {said}"
            alarms[name] = (max(worst, Status(status), key=lambda each: each.rank), said)
        more = f" The last {_MOST_ALARMS}:" if len(alarms) > _MOST_ALARMS else ""
        count = plural(len(alarms), "alarm") if alarms else "no alarm"
        return {
            "headline": f"Tried on {span}: {count}.{more}",
            "alarms": [(period, *rest) for period, rest in alarms.items()][-_MOST_ALARMS:],
        }


def in_sentences(report: Report, dirt: Sequence[Result]) -> list[str]:
    """What these failures of the report show of the table, the commonest first."""
    worst = sorted(dirt, key=lambda result: -(result.share or 0))
    peeked = peeks(report, worst[:_MOST_PEEKED])
    shown_rows = ((each, peeked.get(id(each))) for each in worst)
    return [
        f"{_fault(each.rule, _is_text(peek))} in {plural(int(each.value or 0), 'row')} "
        f"({format_share(each.share or 0)}){_examples(peek)}."
        for each, peek in shown_rows
    ]


def _is_text(peek: dict[str, Any] | None) -> bool:
    return peek is not None and any(peek["frame"].schema.get(name) == pl.String for name in peek["marked"])


def _fault(rule: Rule, is_text: bool) -> str:
    columns, fields = " and ".join(rule.named_columns), dict(rule)
    match rule.kind:
        case "not_null":
            return f"{columns} is missing"
        case "unique":
            return f"{columns or 'The whole row'} is a repeat"
        case "between":
            ends = {"below": fields["low"], "above": fields["high"]}
            return f"{columns} is {'unreadable or ' * is_text}" + " or ".join(
                f"{side} {at}" for side, at in ends.items() if at is not None
            )
        case "in_set":
            return f"{columns} has a rare value"
        case "not_in_set":
            return f"{columns} has what looks like a placeholder or a slip"
        case "matches" | "has_format":
            return f"{columns} is written unlike the rest"
    return f"It is not true that {rule.label}"


def _examples(peek: dict[str, Any] | None) -> str:
    if not peek or len(peek["marked"]) != 1 or peek["is_nested"]:
        return ""
    values: pl.Series = peek["frame"].get_column(peek["marked"][0]).drop_nulls().unique(maintain_order=True)
    listed = [
        repr(value[:40]) if isinstance(value, str) else shown(value).replace(",", "")
        for value in values
        if value == value
    ]
    return f", such as {', '.join(listed[:3])}" if listed else ""


def _line(rule: Rule, result: Result | None, peek: dict[str, Any] | None) -> dict[str, Any]:
    status, broken = Status.MEASURED, ""
    if result and result.status.failed:
        status = Status.WARNING
        share = result.share
        broken = (
            f"{plural(int(result.value or 0), 'row')} ({format_share(share)})" if share else "an empty table"
        )
    elif result:
        status = Status.PASSED
    elif rule.needs_history:
        status = Status.LEARNING
    return {
        "status": status,
        "label": rule.label,
        "expect": rule.expect.describe() if rule.expect else "",
        "weak": rule.severity == "weak",
        "reason": rule.description,
        "broken": broken,
        "said": broken
        or {Status.PASSED: "holds", Status.LEARNING: "needs history"}.get(status, "not checked"),
        "peek": peek,
        "examples": _examples(peek),
    }
