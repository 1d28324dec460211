"""Every signal: its scale, the least change that is worth an alarm, and how a change reads."""

import math
from dataclasses import dataclass
from typing import Literal

Key = tuple[str | None, str]
"""A column, or None for the table, and a signal's name. A segment's name is `=` and its value."""
Digest = dict[Key, float | None]
"""One period's signals. None stands for one with no rows behind it."""

ROWS: Key = (None, "rows")
REPEATS: Key = (None, "repeats")
COPIES: Key = (None, "copies")

# On the arcsine scale, 0.12 leads from 0% to 1.4%, and 0.2 from 0% to 4% or from 50% to 70%.
_DIRT, _MIX = 0.12, 0.2


@dataclass(frozen=True, slots=True)
class Signal:
    """`says` continues the names of columns. A signal that says nothing only helps to judge the others.

    `among` are the rows behind it. `spread` is the least variance that one of them is taken to have.
    """

    says: str = ""
    least: float = _MIX
    rises: bool = False
    """Whether only a rise is news."""
    scale: Literal["share", "log", "hours"] = "share"
    among: Literal["rows", "values", "nonzero"] = "values"
    spread: float = 0.25


def _share(of_what: str, least: float = _MIX, **options: object) -> Signal:
    return Signal(f"{of_what} in {{now}} of rows (usually {{usual}})", least, **options)  # type: ignore[arg-type]


def _hours(start: int) -> Signal:
    return _share(f"{{falls}} between {start:02}:00 and {start + 6:02}:00", 0.25)


# A column is described by the first of these that moved, so causes stand before their effects.
SIGNALS = {
    "rows": Signal(scale="log", among="rows"),
    "copies": Signal(scale="log", among="rows"),
    "repeats": Signal("{part} of the rows are exact repeats (usually {usual})", _DIRT, True, among="rows"),
    "missing": _share("{is} missing", _DIRT, rises=True, among="rows"),
    "placeholder": _share("{holds} a placeholder such as N/A", _DIRT, rises=True),
    "padded": _share("{has} outer spaces", _DIRT, rises=True),
    "foreign": _share("{has} characters outside ASCII", rises=True),
    "lower": _share("{has} lower-case letters"),
    "upper": _share("{has} capital letters"),
    "zero_led": _share("{has} leading zeros"),
    "length": Signal("{is} {ratio} {its} usual length", math.log(1.3), scale="log", spread=0.15),
    "format": _share("{breaks} {its} usual format", _DIRT, rises=True),
    "punctuation": _share("{has} punctuation"),
    "digits": _share("{has} digits"),
    "zeros": _share("{is} 0"),
    "negative": _share("{is} negative"),
    "size": Signal("{is} {ratio} {its} usual size", math.log(1.5), scale="log", among="nonzero"),
    "size_spread": Signal(scale="log", among="nonzero"),
    "commonest": _share("{holds} one and the same value", rises=True),
    "tens": _share("{is} a multiple of 10", rises=True, among="nonzero"),
    "whole": _share("{is} a whole number", among="nonzero"),
    "tenths": _share("{has} at most one decimal", among="nonzero"),
    "hundredths": _share("{has} at most two decimals", among="nonzero"),
    "largest": Signal("{reaches} {ratio} {its} usual largest value", math.log(30), True, "log", "nonzero", 0),
    "true": _share("{is} true"),
    "lag": Signal("{is} {shift} than usual", 2, scale="hours", spread=50),
    "newest": Signal("{ends} {shift} than usual", 3, scale="hours", spread=500),
    **{f"from_{start}": _hours(start) for start in range(0, 24, 6)},
    "=": Signal("= {value} makes up {now} of rows (usually {usual})", 0.25),
    "other": _share("{has} uncommon or new values", rises=True),
}


def signal_of(name: str) -> Signal:
    return SIGNALS["=" if name.startswith("=") else name]
