"""How results, rules and times read in the screens' tables."""

from datetime import datetime, tzinfo

from markupsafe import Markup

from dqkit.checks.history import Line
from dqkit.checks.presenting import passing_range
from dqkit.checks.result import Result
from dqkit.core.numbers import format_share, format_value
from dqkit.core.status import Status
from dqkit.explore.columns import ColumnProfile
from dqkit.explore.profile_view import line_for
from dqkit.render.columns import shortened
from dqkit.rules.base import Rule
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.widgets.parts.markup import badge, dotted, tag, tagged, two_lines
from dqkit.widgets.parts.templates import macro
from dqkit.widgets.state.subject import MOST_BAD_ROWS, BadRows

PENDING = Markup('<span class="dq-pending" aria-label="Loading"></span>')
CYCLES = [("Hourly", "1h"), ("Daily", "1d"), ("Weekly", "1w"), ("Monthly", "1mo")]
_LONGEST = 160


def short(text: str | None) -> str:
    return shortened(text or "", _LONGEST)


def bold(name: str) -> Markup:
    return Markup("<b>{}</b>").format(short(name))


def status_cell(result: Result | None) -> Markup:
    return PENDING if result is None else badge(result.status)


def rule_cell(rule: Rule, note: str | None = None) -> Markup:
    return two_lines(tagged(short(rule.label), rule.severity == "weak" and tag("weak")), short(note))


def value_cell(result: Result | None) -> Markup:
    if result is None:
        return Markup()
    return two_lines(
        format_value(result.value, result.rule.unit), result.share and format_share(result.share)
    )


def expected(rule: Rule) -> str:
    if isinstance(rule, Anomalies):
        return "nothing unusual"
    return rule.threshold.describe() if rule.threshold else "only measured"


def expected_of(result: Result) -> Markup:
    """A threshold on history with the numbers that it came to."""
    ends, words = passing_range(result), short(expected(result.rule))
    return two_lines(ends, words) if ends else two_lines(words)


def findings(line: Line) -> dict[datetime, Result]:
    """By period, the failures of a rule whose message says more than its value."""
    if not isinstance(line.rule, Anomalies):
        return {}
    return {
        at: each for at, each in zip(line.frame["period"], line.results, strict=True) if each.status.failed
    }


def count_bad_rows(rows: BadRows) -> str:
    count = "The first " * (rows.frame.height == MOST_BAD_ROWS) + f"{rows.frame.height:,}"
    if rows.share_a_key:
        return f"{count} rows that share their key"
    return f"{count} bad row" + "s" * (rows.frame.height != 1)


def verdict(status: Status, title: str, detail: object = "") -> Markup:
    return Markup('<div class="dq-verdict" role="status">{}</div>').format(
        macro("head", title, detail, status)
    )


def when(at: datetime | None) -> str:
    """A midnight is shown as its day."""
    return "" if at is None else f"{at:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def day_and_time(at: datetime, timezone: tzinfo) -> str:
    local = at.astimezone(timezone)
    return f"{local.day} {local:%b %H:%M}"


def rule_rows(rules: list[Rule]) -> list[dict[str, object]]:
    return [
        {"Rule": short(rule.label), "Expected": expected(rule), "Severity": rule.severity} for rule in rules
    ]


def missing_cell(column: ColumnProfile) -> object:
    return format_share(column.missing_share) if column.missing else Markup('<span class="dq-soft">–</span>')


def distinct_cell(column: ColumnProfile) -> Markup:
    return two_lines(line_for(column)["distinct"], column.is_unique and "unique")


def values_cell(column: ColumnProfile) -> Markup:
    line = line_for(column)
    notes = (Markup('<div class="dq-note dq-warning">▲ {}</div>').format(note) for note in line["notes"])
    values = macro("values", line | {"top": line["top"][:3]}, template="profile_parts.html")
    return values + Markup().join(notes)


def column_summary(column: ColumnProfile) -> Markup:
    line = line_for(column)
    distinct = line["distinct"] and f"{line['distinct']} distinct"
    facts = dotted(line["type"], f"{format_share(column.missing_share)} missing", distinct)
    about = two_lines(bold(column.name), facts)
    return Markup('<div class="dq-columns"><div>{}</div><div>{}</div></div>').format(
        about, values_cell(column)
    )
