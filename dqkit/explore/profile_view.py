"""A profile as people read it: HTML in a notebook or a file, and text in a terminal."""

from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from dqkit.checks.presenting import printable
from dqkit.core.durations import format_duration
from dqkit.core.numbers import format_number, format_share, plural
from dqkit.core.schema import NUMERIC, Type
from dqkit.explore.columns import ColumnProfile, Histogram
from dqkit.render.columns import aligned, roughly, shortened

if TYPE_CHECKING:
    from dqkit.explore.profile import Profile

_BARS = "▁▂▃▄▅▆▇█"
_SHOWN, _LONGEST = 4, 28


def shown(value: Any) -> str:
    """A value in few characters. Text is quoted where its edges would not show."""
    match value:
        case bool():
            return str(value).lower()
        case datetime():
            return value.replace(tzinfo=None).isoformat(" ", "minutes")
        case date():
            return value.isoformat()
        case time():
            return value.isoformat("seconds").removesuffix(":00")
        case timedelta():
            return format_duration(value)
        case str():
            short = printable(shortened(value, _LONGEST))
            return short if value and value == value.strip() else f'"{short}"'
        case int() if 1_800 <= value <= 2_200:
            # As likely a year as a quantity.
            return str(value)
    return format_number(value)


def as_html(profile: "Profile", most: int | None = None) -> str:
    from dqkit.render.html import fragment

    return fragment(
        "profile.html",
        about=[profile.table, *_about(profile)],
        lines=list(map(line_for, profile.columns[:most])),
        hidden=len(profile) - len(profile.columns[:most]),
        footnote=_footnote(profile),
    )


def as_text(profile: "Profile") -> str:
    rows = [["column", "type", "missing", "distinct", "values"]]
    for column in profile:
        missing = format_share(column.missing_share) if column.missing else "–"
        rows.append([printable(column.name), _type(column), missing, _distinct(column), _summary(column)])
    header, *lines = aligned(rows, right={2, 3})
    text = [" · ".join([printable(profile.table), *_about(profile)]), f"  {header}"]
    for column, line in zip(profile, lines, strict=True):
        text += [f"  {line}", *(f"    ▲ {printable(note)}" for note in _notes(column))]
    return "\n".join(filter(None, [*text, _footnote(profile)]))


def _about(profile: "Profile") -> list[str]:
    width = len(profile.scoped.schema)
    columns = plural(width, "column") if profile.is_whole else f"{profile.width:,} of {width:,} columns"
    return list(filter(None, [profile.scoped.partition, plural(profile.rows, "row"), columns]))


def _footnote(profile: "Profile") -> str:
    rows = profile.sample_rows
    return "" if rows is None else f"≈ marks an estimate from a sample of {rows:,} rows. All else is exact."


def _mark(column: ColumnProfile, field: str) -> str:
    return "≈" if field in column.approximate else ""


def _type(column: ColumnProfile) -> str:
    return column.native.lower() if column.type is Type.OTHER else column.type.value


def _distinct(column: ColumnProfile) -> str:
    return "" if column.distinct is None else f"{column.distinct:,}"


def _notes(column: ColumnProfile) -> list[str]:
    mark = _mark(column, "placeholders")
    listed = ", ".join(
        f'"{each.value}" in {mark}{plural(each.rows, "row")}' for each in column.placeholders[:3]
    )
    return list(filter(None, [listed and f"May stand for missing: {listed}", column.note]))


def _statistics(column: ColumnProfile) -> list[tuple[str, str]]:
    found = []
    if column.quantiles and column.distinct != 1:
        middle = column.quantiles[0.5]
        written = roughly(middle) if column.type in NUMERIC else shown(middle)
        found.append(("median", _mark(column, "quantiles") + written))
    if column.mean is not None and column.stddev:
        found += [("mean", _mark(column, "mean") + roughly(column.mean))]
        found += [("std dev", _mark(column, "stddev") + roughly(column.stddev))]
    if column.lengths:
        found.append(
            ("length", _mark(column, "lengths") + " to ".join(map(str, dict.fromkeys(column.lengths))))
        )
    return found


def _patterns(column: ColumnProfile) -> list[tuple[str, str]]:
    """Of a few categories, the values themselves say more."""
    if (column.distinct or 0) <= 2 * _SHOWN or sum(each.rows for each in column.patterns) < column.rows / 4:
        return []
    mark = _mark(column, "patterns")
    return [(shown(each.value), mark + format_share(each.share)) for each in column.patterns[:3]]


def _has_histogram(column: ColumnProfile) -> bool:
    return column.histogram is not None and ((column.distinct or 0) > _SHOWN or not column.top)


def _summary(column: ColumnProfile) -> str:
    if column.histogram and _has_histogram(column):
        counts = column.histogram.counts
        pairs = [sum(counts[at : at + 2]) for at in range(0, len(counts), 2)] if len(counts) > 12 else counts
        spark = "".join(_BARS[(count * 8 - 1) // max(pairs)] if count else " " for count in pairs)
        middle = "".join(
            f", {name} {value}" for name, value in _statistics(column)[:1] if column.type in NUMERIC
        )
        return f"{_mark(column, 'histogram') + spark:<13} {shown(column.min)} to {shown(column.max)}{middle}"
    if (not column.top or column.top[0].share < 0.01) and (patterns := _patterns(column)):
        return "like " + ", ".join(f"{shape} {share}" for shape, share in patterns[:2])
    mark = _mark(column, "top")
    common = ", ".join(f"{shown(each.value)} {mark}{format_share(each.share)}" for each in column.top[:3])
    return common or ", ".join(map(" ".join, _statistics(column)))


def _bars(column: ColumnProfile, histogram: Histogram) -> list[dict[str, Any]]:
    edges, mark, tallest = histogram.edges, _mark(column, "histogram"), max(*histogram.counts, 1)
    whole = column.type is Type.INTEGER

    def bar(count: int, span: str, outside: bool = False) -> dict[str, Any]:
        return {
            "height": min(count / tallest, 1),
            "title": f"{span}: {mark}{plural(count, 'row')}",
            "outside": outside,
        }

    inside = [
        bar(count, " to ".join(dict.fromkeys([shown(low), shown(high - 1 if whole else high)])))
        for low, high, count in zip(edges, edges[1:], histogram.counts, strict=False)
    ]
    below = [bar(histogram.below, f"Below {shown(edges[0])}", True)] if histogram.below else []
    above = [bar(histogram.above, f"From {shown(edges[-1])} up", True)] if histogram.above else []
    return [*below, *inside, *above]


def _ends(column: ColumnProfile, histogram: Histogram) -> tuple[str, str, str]:
    """Where outliers have a bar of their own, the scale's end is given beside the extreme."""
    first, last = (roughly(histogram.edges[at]) if column.type in NUMERIC else "" for at in (0, -1))
    low = f"{shown(column.min)} … {first}" if histogram.below else shown(column.min)
    high = f"{last} … {shown(column.max)}" if histogram.above else shown(column.max)
    return low, _mark(column, "histogram"), high


def line_for(column: ColumnProfile) -> dict[str, Any]:
    """What the templates show of a column."""
    histogram, mark = column.histogram if _has_histogram(column) else None, _mark(column, "top")
    top = () if histogram else column.top[:_SHOWN]
    return {
        "column": column,
        "type": _type(column),
        "distinct": _distinct(column),
        "bars": histogram and _bars(column, histogram),
        "ends": histogram and _ends(column, histogram),
        "top": [(shown(each.value), each.share, mark + format_share(each.share)) for each in top],
        "statistics": _statistics(column),
        "patterns": _patterns(column),
        "notes": _notes(column),
    }
