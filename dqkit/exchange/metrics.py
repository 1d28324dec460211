"""The metrics and history checks that Soda, DataWorks and ODCS spell in nearly the same words."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.exchange import drafts as d
from dqkit.exchange.converting import Check, one_of
from dqkit.exchange.drafts import Draft, Holds, name_of
from dqkit.exchange.spans import Span, parse_span
from dqkit.rules.formats import FORMATS, format_name
from dqkit.thresholds import Difference, Fluctuation, Threshold

_STATISTICS = {"avg": "mean", "stddev_samp": "stddev"} | {own: own for own in ("min", "max", "sum", "stddev")}
_AGGREGATES = {
    **{f"{name}_length": f"{name}(length({{}}))" for name in ("avg", "min", "max")},
    **{name: f"{name}({{}})" for name in ("stddev_pop", "var_pop", "var_samp")},
    "variance": "var_samp({})",
}
_FORMAT_NAMES = {
    "ip address": "ipv4", "ipv4 address": "ipv4", "ipv6 address": "ipv6", "date iso 8601": "iso8601",
    "decimal point": "decimal",
}  # fmt: skip
_ASSERTION = re.compile(r"(.+?)(?:\s*((?:[<>=]|!=|(?<=\s)(?:not\s+)?between\b).*))?", re.DOTALL)
_CALL = re.compile(r"([\w -]+?)\s*(?:\((.*)\))?")


def _pattern(col: str, given: Any) -> Holds:
    return d.containing(col, given["regex"] if isinstance(given, Mapping) else given)


def _format(c: Check, given: Any) -> Holds:
    if isinstance(given, Mapping):
        return _pattern(c.col, given)
    try:
        name = format_name(_FORMAT_NAMES.get(given, given))
    except ValueError:
        raise DefinitionError(f"The format {given!r:.80} has no counterpart.") from None
    c.notes.append("A named format is dqkit's own pattern for it, which can differ on odd values.")
    sql = d.containing(c.col, f"^(?:{FORMATS[name].pattern})$").sql
    return Holds(sql, {"kind": "has_format", "col": c.col, "format": name})


_TESTS: dict[str, Callable[[Check, Any], Holds]] = {
    "values": lambda c, given: d.among(c.col, given),
    "regex": lambda c, given: _pattern(c.col, given),
    "format": _format,
    "min": lambda c, given: d.within(c.col, given, None),
    "max": lambda c, given: d.within(c.col, None, given),
    "length": lambda c, given: d.long(c.col, given, given),
    "min_length": lambda c, given: d.long(c.col, given, None),
    "max_length": lambda c, given: d.long(c.col, None, given),
}


def tests_of(c: Check, side: str) -> list[Holds]:
    """From options such as `valid_min` or `missing_values`."""
    given = {name: c.get(f"{side}_{name}") for name in _TESTS}
    return [_TESTS[name](c, value) for name, value in given.items() if value is not None]


def filled(c: Check) -> Holds:
    return d.all_of([d.filled(c.col), *(~each for each in tests_of(c, "missing"))])


def validity(c: Check) -> list[Holds]:
    return [*tests_of(c, "valid"), *(~each for each in tests_of(c, "invalid"))]


def valid(c: Check) -> Holds:
    """What counts as missing is not invalid."""
    return d.all_of([d.all_of(validity(c)), *tests_of(c, "missing")], "or")


def statistic(c: Check, name: str, only: Sequence[Holds] = ()) -> Draft:
    """Of the rows that meet all of `only`."""
    c.where += [each.sql for each in only]
    if name in _STATISTICS:
        return c.metric(_STATISTICS[name])
    return c.aggregate(one_of(_AGGREGATES, name, "metric").format(name_of(c.col)))


def split_assertion(text: str) -> tuple[str, Span | None]:
    found = _ASSERTION.fullmatch(text.strip())
    assert found
    return found[1], parse_span(found[2]) if found[2] else None


def split_call(text: str) -> tuple[str, list[str]]:
    if not (found := _CALL.fullmatch(text.strip())):
        raise DefinitionError("This kind of check has no counterpart.")
    return found[1], split_names(found[2] or "")


def split_names(text: str) -> list[str]:
    return [d.column(each.strip()) for each in re.findall(r'(?:"[^"]*"|\([^)]*\)|[^,])+', text)]


def spans(c: Check, asserted: Span | None) -> tuple[Span | None, Span | None]:
    """What passes and what does not warn, from an assertion or from `fail` and `warn`."""
    passing, quiet = (~parse_span(c[each]) if c.get(each) else None for each in ("fail", "warn"))
    return passing or asserted, quiet


def change(baselines: Sequence[str], in_percent: bool, passing: Span | None, quiet: Span | None) -> Threshold:
    if not in_percent:
        normal = (quiet or passing or Span(())).text()
        critical = (~passing).text() if quiet and passing else None
        if not normal or (quiet and passing and not critical):
            raise DefinitionError("No threshold on a difference says this.")
        return Difference.from_data({"baselines": baselines, "normal": normal, "critical": critical})
    limits = {name: _tolerance(span) for name, span in (("critical", passing), ("warn", quiet)) if span}
    if len(directions := {direction for direction, _ in limits.values()}) != 1:
        raise DefinitionError("A fluctuation needs limits, all in the same direction.")
    amounts = {name: amount for name, (_, amount) in limits.items()}
    return Fluctuation.from_data({"baselines": baselines, "direction": directions.pop(), **amounts})


def _tolerance(span: Span) -> tuple[str, str]:
    match span.tests if span.inside else ():
        case (("<=", high),) if high >= 0:
            return "rise", f"{high:f}%"
        case ((">=", low),) if low <= 0:
            return "drop", f"{abs(low):f}%"
        case ((">=", low), ("<=", high)) if low == -high:
            return "absolute", f"{high:f}%"
    raise DefinitionError("A fluctuation's limit includes its end, and is the same up and down or one-sided.")
