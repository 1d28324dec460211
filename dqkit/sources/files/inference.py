"""Choosing each column's type: the first rows rule parsers out, and the whole file confirms the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from dqkit.sources.files.parsers import (
    DAY_FIRST,
    MISSING,
    MONTH_FIRST,
    PADDING,
    WITH_DECIMAL_COMMA,
    Parser,
    Style,
    candidates,
    matches_all,
)

_SAMPLE_ROWS = 200
_RIVALS = {".": ",", ",": ".", DAY_FIRST: MONTH_FIRST, MONTH_FIRST: DAY_FIRST}
_SHORT_YEAR = (
    r"[0-3]?[0-9]/[0-3]?[0-9]/[0-9]{2}(?: [0-9]+:.*)?|[0-3][0-9][-.][0-3][0-9][-.][0-9]{2}(?: [0-9]+:.*)?"
)
_IP_ADDRESS = r"[12]?[0-9]{1,2}(?:\.[12][0-9]{2}){3}"


@dataclass(frozen=True)
class Choice:
    """A column with no parser is text. `doubt` says why one that is probably not text was left so.

    With `strays`, values that do not fit keep the column text, and the others are spelled the plain way,
    so that rules find the strays alone, as they would in a file that had the plain spelling.
    """

    parser: Parser | None = None
    doubt: str | None = None
    example: str | None = None
    empty: bool = False
    void: bool = False
    """Empty, without even a blank: such a column has no type of its own."""
    strays: bool = False

    def convert(self, text: pl.Expr) -> pl.Expr:
        if self.void:
            return pl.when(text.is_null()).then(None)
        if self.empty:
            return pl.when(~text.str.strip_chars(PADDING).is_in(MISSING)).then(text)
        if self.parser is None:
            return text
        bare = text.str.strip_chars(PADDING)
        value = self.parser.convert(bare)
        if self.strays:
            return pl.when(self.parser.fits(bare)).then(value.cast(pl.String)).otherwise(text)
        return value


class _Search:
    """One column's way through its candidates. Each value that does not fit rules out more of them."""

    def __init__(self, name: str, sample: list[str], style: Style) -> None:
        self.text, self.style = pl.col(name).str.strip_chars(PADDING), style
        self.seen, self.void = sample, False
        self.fitting: list[Parser] = []
        self._candidates: Iterator[Parser] = candidates(sample, style)
        self._advance()

    def _advance(self) -> None:
        """Once a parser fits, only one with the opposite habit is still of interest."""
        rival = _RIVALS.get(self.fitting[0].habit or "") if self.fitting else None
        finished = bool(self.fitting) and (rival is None or len(self.fitting) > 1)
        wanted = (each for each in self._candidates if rival in (None, each.habit))
        self.trying = (
            None if finished else next((r for r in wanted if matches_all(r.pattern, self.seen)), None)
        )

    def question(self, parser: Parser) -> pl.Expr:
        """A value that does not fit, if there is one. With no value seen so far, any value."""
        text, missing = self.text, ["", *self.style.missing]
        if not self.seen:
            return pl.when(~text.is_in(self.style.missing)).then(text).max()
        if parser.holds is None:
            fits = text.str.contains(f"^(?:{parser.pattern}|{'|'.join(missing)})$")
        else:
            fits = parser.fits(text) | text.is_in(missing)
        return pl.when(~fits).then(text).max()

    def answer(self, parser: Parser, misfit: str | None) -> None:
        if not self.seen and not misfit:
            self.trying, self.void = None, misfit is None
            return
        if not self.seen:
            self._candidates = candidates([misfit or ""], self.style)
        if misfit is None:
            self.fitting.append(parser)
        else:
            self.seen = [misfit, *self.seen]
        self._advance()


def choose_parsers(cells: pl.LazyFrame, style: Style) -> dict[str, Choice]:
    head = cells.head(_SAMPLE_ROWS).collect()
    searches = {column.name: _Search(column.name, _values(column, style), style) for column in head}
    while trying := {name: search.trying for name, search in searches.items() if search.trying}:
        questions = [searches[name].question(parser).alias(name) for name, parser in trying.items()]
        for name, misfit in cells.select(questions).collect(engine="streaming").row(0, named=True).items():
            searches[name].answer(trying[name], misfit)
    habits = {search.fitting[0].habit for search in searches.values() if _shows_habit(search)}
    return {name: _choose(search, habits, cells) for name, search in searches.items()}


def _values(column: pl.Series, style: Style) -> list[str]:
    stripped = dict.fromkeys(value.strip(PADDING) for value in column.to_list() if value)
    return [value for value in stripped if value and value not in style.missing]


def _shows_habit(search: _Search) -> bool:
    return len(search.fitting) == 1 and not matches_all(_IP_ADDRESS, search.seen)


def _choose(search: _Search, habits: set[str | None], cells: pl.LazyFrame) -> Choice:
    if not search.seen:
        return Choice(empty=True, void=search.void)
    if matches_all(_IP_ADDRESS, search.seen):
        return Choice()
    if not search.fitting and matches_all(_SHORT_YEAR, search.seen):
        doubt = 'dates whose year has two digits. Give their order, as in date_format="%d/%m/%y"'
        return Choice(doubt=doubt, example=search.seen[0])
    if search.fitting:
        return _settle(search.fitting, search, habits, cells)
    mostly = _mostly_fitting(search, habits)
    return replace(_settle(mostly, search, habits, cells), strays=True) if mostly else Choice()


def _mostly_fitting(search: _Search, habits: set[str | None]) -> list[Parser]:
    """The parser, and any rival, that half of a text column has, if it is a local spelling."""
    style, seen = search.style, list(dict.fromkeys(search.seen))
    by_comma = style.decimal == "," or (style.decimal is None and (style.continental or "," in habits))
    marked = "-?[0-9.]+[.,][0-9]+" if style.decimal else "-?[0-9.]+,[0-9]+"
    options = [WITH_DECIMAL_COMMA] if by_comma and any(map(re.compile(marked).fullmatch, seen)) else []
    for value in (seen[0], seen[len(seen) // 2], seen[-1]):
        if not re.match("[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
            options += [each for each in candidates([value], style) if each.dtype.is_temporal()]
    if not options:
        return []
    text, options = pl.lit(pl.Series(seen)), list(dict.fromkeys(options))
    counts = pl.select(each.fits(text).sum().alias(str(at)) for at, each in enumerate(options)).row(0)
    best = [each for each, count in zip(options, counts, strict=True) if count == max(counts)]
    rivals = [each for each in best if best[0].habit and each.habit == _RIVALS[best[0].habit]]
    return [best[0], *rivals[:1]] if 2 * max(counts) >= len(seen) else []


def _settle(fitting: list[Parser], search: _Search, habits: set[str | None], cells: pl.LazyFrame) -> Choice:
    if len(fitting) == 1:
        return Choice(fitting[0])
    first, second = fitting
    # The file's other columns may show which habit its writer has.
    shown = [parser for parser in fitting if parser.habit in habits]
    # Outside files with semicolons, 1.234 is never taken for a thousand unasked.
    if first.habit == "." and not search.style.continental:
        shown = [first] if shown != [second] else []
    if len(shown) == 1:
        return Choice(shown[0])
    differ = first.convert(search.text).ne_missing(second.convert(search.text))
    example = cells.select(pl.when(differ).then(search.text).max()).collect(engine="streaming").item()
    if example is None:
        return Choice(first)
    if first.habit in (".", ","):
        doubt = 'numbers whose mark may be a decimal or a thousands one. Give decimal="." or decimal=","'
        return Choice(doubt=doubt, example=example)
    sign = re.findall("[-/]", example)[0]
    formats = f'date_format="%d{sign}%m{sign}%Y" or date_format="%m{sign}%d{sign}%Y"'
    return Choice(doubt=f"dates that may have the day or the month first. Give {formats}", example=example)
