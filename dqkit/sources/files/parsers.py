"""The ways in which a column of text may spell numbers, booleans, dates or times."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import polars as pl

MISSING = ("NA", "N/A", "#N/A", "null", "NULL", "NaN", "nan")
PADDING = " \t\xa0"
Convert = Callable[[pl.Expr], pl.Expr]


@dataclass(frozen=True)
class Style:
    """What is known of how a file spells values. `continental` is a file with semicolons."""

    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = MISSING
    continental: bool = False


@dataclass(frozen=True, eq=False)
class Parser:
    """A value fits if it matches `pattern`, in the syntax that Python and polars share, and `holds` of it.

    `convert` gives null for what it cannot read. Two parsers of one column that differ in `habit`, the
    decimal mark or the order of day and month, may disagree. `plain` is a quick test that most values which
    fit pass, and `wider` converts alike and takes more values.
    """

    dtype: pl.DataType
    pattern: str
    convert: Convert
    holds: Callable[[pl.Expr, pl.Expr], pl.Expr] | None = None
    habit: str | None = None
    plain: Callable[[pl.Expr, pl.Expr], pl.Expr] | None = None
    wider: "Parser | None" = None
    native: bool = False
    """Whether polars' own readers take the same spelling."""

    def unclear(self, text: pl.Expr, value: pl.Expr) -> pl.Expr:
        """The texts, converted to these values, that need a closer look."""
        clear = self.plain(text, value) if self.plain else self.fits(text)
        return pl.when(~clear.fill_null(False)).then(text)

    def fits(self, text: pl.Expr) -> pl.Expr:
        matches = text.str.contains(f"^(?:{self.pattern})$")
        return matches & self.holds(text, self.convert(text)).fill_null(False) if self.holds else matches


def tried(rows: pl.LazyFrame, parsers: Mapping[str, Parser]) -> pl.LazyFrame:
    """Each of those columns becomes a struct of its values and its `unclear` texts."""
    values = {f"{key}=": parser.convert(pl.col(key)) for key, parser in parsers.items()}
    pairs = {
        key: pl.struct(value=pl.col(f"{key}="), text=parser.unclear(pl.col(key), pl.col(f"{key}=")))
        for key, parser in parsers.items()
    }
    return rows.with_columns(**values).with_columns(**pairs).drop(list(values))


def candidates(sample: Sequence[str], style: Style) -> Iterator[Parser]:
    """The parsers whose pattern matches all of `sample`, the plainest first."""
    if sample and matches_all(r"[0-9]+\.", sample):  # Ranks, as in German. Among other numbers, 7. is one.
        return
    families = [*_given_dates(style.date_format), *_numbers(style.decimal), _BOOLEANS, *_DATES]
    for gate, parsers in families:
        if matches_all(gate, sample):
            yield from (each for each in parsers() if matches_all(each.pattern, sample))


def matches_all(pattern: str, values: Sequence[str]) -> bool:
    return all(map(re.compile(pattern).fullmatch, values))


Family = tuple[str, Callable[[], Sequence[Parser]]]
"""A loose pattern, and the parsers that are worth building only if a column matches it."""

_BOOLEANS: Family = (
    "(?i:true|false)",
    lambda: [
        Parser(
            pl.Boolean(),
            "(?i:true|false)",
            lambda text: text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None),
        )
    ],
)

# Numbers. A leading zero or plus sign marks a code or a phone number, which stays text.

_GAPS = "\xa0\u202f'’"
_MINUS = "\u2212"
_SCALES = (2, 4, 6, 9, 12, 18, 24, 30, 37)
_EXPONENT = "(?:[eE][-+]?[0-9]{1,3})?"


def _numbers(decimal: str | None) -> Iterator[Family]:
    yield "-?[0-9]+", _integers
    for grouped in (False, True):
        for mark in decimal or ".,":
            gate = f"[-{_MINUS}0-9.,{_GAPS}]+" if grouped else rf"[-+0-9\{mark}eE]+|-?(?i:inf|infinity)"
            yield gate, partial(_fractions, mark, grouped)


def _is_read(text: pl.Expr, value: pl.Expr) -> pl.Expr:
    return value.is_not_null()


def _number(
    dtype: pl.DataType, pattern: str, mark: str | None = None, grouping: str = "", holds: bool = False
) -> Parser:
    def convert(text: pl.Expr) -> pl.Expr:
        text = text.str.replace_all(f"[{grouping}]", "").str.replace(_MINUS, "-") if grouping else text
        value = (text.str.replace(",", ".", literal=True) if mark == "," else text).cast(dtype, strict=False)
        return value.fill_nan(None) if dtype.is_float() else value

    native = not grouping and mark != "," and not dtype.is_decimal()
    check = _survives_as_float if dtype.is_float() else _is_read
    return Parser(dtype, pattern, convert, check if holds else None, mark, native=native)


def _is_plain_integer(text: pl.Expr, value: pl.Expr) -> pl.Expr:
    """Besides the plain spelling, a cast takes only a plus sign and leading zeros."""
    return value.is_not_null() & ((text >= "1") | (text == "0") | (text >= "-1") & (text < "-:"))


def _is_plain_fraction(text: pl.Expr, value: pl.Expr) -> pl.Expr:
    """Fifteen digits survive, unless an exponent takes them out of range."""
    spare_zero = (text >= "00") & (text < "0:") | (text >= "-00") & (text < "-0:")
    length = text.str.len_bytes()
    in_range = value.abs().is_between(1e-99, 1e99) | (value == 0) & (length < len("1e-400"))
    return in_range & (length <= 15) & (text >= "-") & ~spare_zero


@cache
def _integers() -> list[Parser]:
    wide = replace(_number(pl.Int64(), "-?(?:0|[1-9][0-9]{0,18})", holds=True), plain=_is_plain_integer)
    return [
        replace(wide, pattern="-?(?:0|[1-9][0-9]{0,17})", holds=None, wider=wide),
        wide,
        _number(pl.Decimal(38, 0), "-?(?:0|[1-9][0-9]{0,37})"),
    ]


@cache
def _fractions(mark: str, grouped: bool) -> list[Parser]:
    grouping = ("," if mark == "." else ".") + _GAPS if grouped else ""
    whole = "(?:0|[1-9][0-9]*" + (f"|[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+)" if grouped else ")")

    sign = f"[-{_MINUS}]?" if grouped else "-?"

    def spelled(places: str) -> str:
        return rf"{sign}(?:{whole}(?:\{mark}[0-9]{places})?|\{mark}[0-9]{places})"

    number = partial(_number, mark=mark, grouping=grouping, holds=True)
    # Fifteen digits always survive as a float, so the usual case needs no arithmetic.
    short = number(pl.Float64(), rf"-?(?:0|[1-9][0-9]{{0,8}})(?:\{mark}[0-9]{{1,6}})?", holds=False)
    short = replace(short, plain=_is_plain_fraction) if mark == "." else short
    bare_point = rf"|{sign}{whole}\." if mark == "." and not grouped else ""
    wide = number(pl.Float64(), f"(?:{spelled('+')}{bare_point}){_EXPONENT}|-?(?i:inf|infinity)")
    wide = replace(wide, plain=lambda text, value: value.cast(pl.String) == text) if mark == "." else wide
    return [
        number(pl.Int64(), f"{sign}{whole}") if grouped else replace(short, wider=wide),
        wide,
        *(number(pl.Decimal(38, scale), spelled(f"{{1,{scale}}}")) for scale in _SCALES),
    ]


def _survives_as_float(text: pl.Expr, value: pl.Expr) -> pl.Expr:
    def digits(number: pl.Expr) -> pl.Expr:
        return number.str.replace_all("[eE].*|[^0-9]", "").str.strip_chars("0")

    return digits(text) == digits(value.cast(pl.String))


WITH_DECIMAL_COMMA = _fractions(",", grouped=True)[1]

# Dates and times.

DAY_FIRST, MONTH_FIRST = "day first", "month first"
_DIRECTIVES = {
    "%Y": "[0-9]{4}", "%y": "[0-9]{2}", "%M": "[0-5][0-9]", "%S": "[0-5][0-9]", "%B": "[A-Za-z]{3,9}",
    "%p": "[AaPp][Mm]", "%.f": r"(?:\.[0-9]{1,6}0{0,3})?", "%#z": " ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)",
} | dict.fromkeys(["%d", "%m", "%H", "%I"], "[0-9]{1,2}")  # fmt: skip
_CLOCKS = (" %H:%M:%S%.f", "T%H:%M:%S%.f", " %H:%M", "T%H:%M", " %I:%M:%S %p", " %I:%M %p")


def _pattern_of(layout: str) -> str:
    parts = re.findall("%[-.#:0-9]*[A-Za-z]|.", layout)
    escaped = {sign: "\\" + sign for sign in r"\.+*?()|[]{}^$"} | _DIRECTIVES
    pattern = "".join(escaped.get(part, ".+" if len(part) > 1 else part) for part in parts)
    return pattern.replace("{1,2}", "{2}") if re.search("%m%d|%d%m", layout) else pattern


def _moments(layouts: Sequence[str], habit: str | None, nanoseconds: bool = False) -> Parser:
    zoned = "z" in layouts[0]
    has_clock = any(re.search("%[HITRs]", layout) for layout in layouts)
    timestamp = pl.Datetime("ns" if nanoseconds else "us", "UTC" if zoned else None)
    dtype = timestamp if has_clock else pl.Date()

    def convert(text: pl.Expr) -> pl.Expr:
        text = text.str.replace("UTC", "Z", literal=True) if zoned else text
        return pl.coalesce(text.str.strptime(dtype, layout, strict=False) for layout in layouts)

    def in_range(text: pl.Expr, value: pl.Expr) -> pl.Expr:
        """Beyond these years a count of nanoseconds wraps round."""
        return value.is_not_null() & text.str.contains("(?:^|[^0-9.])(?:1[7-9]|2[01])[0-9]{2}[^0-9]")

    pattern = "|".join(map(_pattern_of, layouts))
    if nanoseconds:
        return Parser(dtype, pattern.replace("{1,6}0{0,3}", "{1,9}"), convert, in_range, habit)
    return Parser(dtype, pattern, convert, _is_read, habit)


@cache
def _with_clocks(day: str, habit: str | None) -> list[Parser]:
    if re.search("%[HITRs]", day):
        return [_moments([day], habit)]
    naive = [day + clock for clock in _CLOCKS]
    zoned = [layout + "%#z" for layout in naive[:4]]
    choices = [[day], naive[:1], naive[1:2], zoned[:1], zoned[1:2], [*naive, day], zoned]
    return [
        *(_moments(layouts, habit) for layouts in choices),
        *(_moments(layouts[:2], habit, nanoseconds=True) for layouts in (naive, zoned)),
    ]


def _dates(day: str, habit: str | None = None) -> Family:
    return _pattern_of(day) + ".*", partial(_with_clocks, day, habit)


def _given_dates(layout: str | None) -> list[Family]:
    return [_dates(layout.replace("%S.%f", "%S%.f").replace("%z", "%#z"))] if layout else []


_DATES = [
    *map(_dates, ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y"]),
    *map(_dates, ["%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y"]),
    *(_dates(f"%d{sign}%m{sign}%Y", DAY_FIRST) for sign in "/-"),
    *(_dates(f"%m{sign}%d{sign}%Y", MONTH_FIRST) for sign in "/-"),
]
