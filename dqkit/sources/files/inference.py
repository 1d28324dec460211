"""Choosing each column's type: the first rows rule parsers out, and the whole file confirms the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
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
Habits = Callable[[], set[str | None]]
"""Those that the file's columns show. Finding them may take a pass, so they are asked for only in doubt."""

_RIVALS = {".": ",", ",": ".", DAY_FIRST: MONTH_FIRST, MONTH_FIRST: DAY_FIRST}
_SHORT_YEAR = (
    r"[0-3]?[0-9]/[0-3]?[0-9]/[0-9]{2}(?: [0-9]+:.*)?|[0-3][0-9][-.][0-3][0-9][-.][0-9]{2}(?: [0-9]+:.*)?"
)
_IP_ADDRESS = r"[12]?[0-9]{1,2}(?:\.[12][0-9]{2}){3}"


@dataclass(frozen=True)
class InferredType:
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


class Search:
    """One column's way through its candidates. Each value that does not fit rules out more of them."""

    def __init__(self, first_rows: pl.Series, style: Style) -> None:
        self.text, self.style = pl.col(first_rows.name).str.strip_chars(PADDING), style
        first = first_rows.drop_nulls().head(_SAMPLE_ROWS).to_list()
        sample = _values(first, style)
        self.seen, self.void = sample, False
        self.fitting: list[Parser] = []
        self._candidates: Iterator[Parser] = candidates(sample, style)
        self._advance()

    @property
    def habit(self) -> str | None:
        shown = len(self.fitting) == 1 and not matches_all(_IP_ADDRESS, self.seen)
        return self.fitting[0].habit if shown else None

    def first_guess(self) -> Parser | None:
        """The parser that is the choice, if all the values fit it."""
        if not (self.seen and self.trying) or matches_all(_IP_ADDRESS, self.seen):
            return None
        rival = _RIVALS.get(self.trying.habit or "")
        rivalled = rival and any(each.habit == rival for each in candidates(self.seen, self.style))
        return None if rivalled else self.trying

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


def choose_parsers(cells: pl.LazyFrame, style: Style) -> dict[str, InferredType]:
    searches = {column.name: Search(column, style) for column in cells.head(_SAMPLE_ROWS).collect()}
    finish_searches([(search, cells) for search in searches.values()])
    habits = {search.habit for search in searches.values()}
    return {name: choose(search, lambda: habits, cells) for name, search in searches.items()}


def finish_searches(searches: Sequence[tuple[Search, pl.LazyFrame]]) -> None:
    while trying := [(search, search.trying, cells) for search, cells in searches if search.trying]:
        answers = pl.collect_all([cells.select(search.question(parser)) for search, parser, cells in trying])
        for (search, parser, _), misfit in zip(trying, answers, strict=True):
            search.answer(parser, misfit.item())


def _values(cells: list[str], style: Style) -> list[str]:
    stripped = dict.fromkeys(value.strip(PADDING) for value in cells)
    return [value for value in stripped if value and value not in style.missing]


def choose(search: Search, habits: Habits, cells: pl.LazyFrame) -> InferredType:
    if not search.seen:
        return InferredType(empty=True, void=search.void)
    if matches_all(_IP_ADDRESS, search.seen):
        return InferredType()
    if not search.fitting and matches_all(_SHORT_YEAR, search.seen):
        doubt = 'dates whose year has two digits. Give their order, as in date_format="%d/%m/%y"'
        return InferredType(doubt=doubt, example=search.seen[0])
    if search.fitting:
        return _settle(search.fitting, search, habits, cells)
    mostly = _mostly_fitting(search, habits)
    return replace(_settle(mostly, search, habits, cells), strays=True) if mostly else InferredType()


def _mostly_fitting(search: Search, habits: Habits) -> list[Parser]:
    """The parser, and any rival, that half of a text column has, if it is a local spelling."""
    style, seen = search.style, list(dict.fromkeys(search.seen))
    marked = re.compile("-?[0-9.]+[.,][0-9]+" if style.decimal else "-?[0-9.]+,[0-9]+")
    by_comma = any(map(marked.fullmatch, seen)) and (
        style.decimal == "," if style.decimal else style.continental or "," in habits()
    )
    options = [WITH_DECIMAL_COMMA] if by_comma else []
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


def _settle(fitting: list[Parser], search: Search, habits: Habits, cells: pl.LazyFrame) -> InferredType:
    if len(fitting) == 1:
        return InferredType(fitting[0])
    first, second = fitting
    # The file's other columns may show which habit its writer has.
    known = habits()
    shown = [parser for parser in fitting if parser.habit in known]
    # Outside files with semicolons, 1.234 is never taken for a thousand unasked.
    if first.habit == "." and not search.style.continental:
        shown = [first] if shown != [second] else []
    if len(shown) == 1:
        return InferredType(shown[0])
    differ = first.convert(search.text).ne_missing(second.convert(search.text))
    example = cells.select(pl.when(differ).then(search.text).max()).collect(engine="streaming").item()
    if example is None:
        return InferredType(first)
    if first.habit in (".", ","):
        doubt = 'numbers whose mark may be a decimal or a thousands one. Give decimal="." or decimal=","'
        return InferredType(doubt=doubt, example=example)
    sign = re.findall("[-/]", example)[0]
    formats = f'date_format="%d{sign}%m{sign}%Y" or date_format="%m{sign}%d{sign}%Y"'
    return InferredType(
        doubt=f"dates that may have the day or the month first. Give {formats}", example=example
    )
