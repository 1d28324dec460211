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
_DIRT, _FORM, _MIX = 0.12, 0.2, 0.25


@dataclass(frozen=True, slots=True)
class Signal:
    """`says` continues the names of columns. A signal that says nothing only helps to judge the others.

    `among` are the rows behind it. `spread` is the least variance that one of them is taken to have.
    """

    says: str = ""
    least: float = _FORM
    rises: bool = False
    """Whether only a rise is news."""
    scale: Literal["share", "log", "hours"] = "share"
    among: Literal["rows", "values", "nonzero"] = "values"
    spread: float = 0.25
    dirt: bool = False
    """Whether a few such rows are news in a table that never had one."""
    mix: bool = False
    """Whether the business can move it far, so that it is critical only at 0% or 100%."""


_IN_ROWS = " in {now} of rows (usually {usual})"


def _dirt(what: str, among: Literal["rows", "values"] = "values") -> Signal:
    return Signal(what + _IN_ROWS, _DIRT, rises=True, among=among, dirt=True)


def _form(what: str, rises: bool = False) -> Signal:
    return Signal(what + _IN_ROWS, rises=rises)


def _roundness(what: str, rises: bool = False) -> Signal:
    return Signal(what + _IN_ROWS, rises=rises, among="nonzero", mix=True)


def _mix(what: str, rises: bool = False) -> Signal:
    return Signal(what + _IN_ROWS, _MIX, rises, mix=True)


# A column is described by the first of these that moved, so causes stand before their effects.
SIGNALS = {
    "rows": Signal(scale="log", among="rows"),
    "copies": Signal(scale="log", among="rows"),
    "repeats": Signal("{part} of the rows are exact repeats (usually {usual})", _DIRT, True, among="rows"),
    "missing": _dirt("{is} missing", among="rows"),
    "placeholder": _dirt("{holds} a placeholder such as N/A"),
    "stand_in": _dirt("{holds} a date before 1971 or after 2199"),
    "padded": _dirt("{has} outer spaces"),
    "foreign": _dirt("{has} characters outside ASCII"),
    "lower": _form("{has} lower-case letters"),
    "upper": _form("{has} capital letters"),
    "zero_led": _form("{has} leading zeros"),
    "length": Signal("{is} {ratio} {its} usual length", math.log(1.3), scale="log", spread=0.15),
    "format": Signal("{breaks} {its} usual format" + _IN_ROWS, _DIRT, rises=True),
    "punctuation": _form("{has} punctuation"),
    "digits": _form("{has} digits"),
    "zeros": _form("{is} 0"),
    "negative": _form("{is} negative"),
    "size": Signal("{is} {ratio} {its} usual size", math.log(1.5), scale="log", among="nonzero"),
    "size_spread": Signal(scale="log", among="nonzero"),
    "commonest": _form("{holds} one and the same value", rises=True),
    "tens": _roundness("{is} a multiple of 10", rises=True),
    "whole": _roundness("{is} a whole number"),
    "tenths": _roundness("{has} at most one decimal"),
    "hundredths": _roundness("{has} at most two decimals"),
    "largest": Signal("{reaches} {ratio} {its} usual largest value", math.log(30), True, "log", "nonzero", 0),
    "true": _mix("{is} true"),
    "lag": Signal("{is} {shift} than usual", 2, scale="hours", spread=50),
    "newest": Signal("{ends} {shift} than usual", 3, scale="hours", spread=500),
    **{f"from_{at}": _mix(f"{{falls}} between {at:02}:00 and {at + 6:02}:00") for at in range(0, 24, 6)},
    "other": _mix("{has} uncommon or new values", rises=True),
    "=": _mix("is {value}"),
}


def signal_of(name: str) -> Signal:
    return SIGNALS["=" if name.startswith("=") else name]
