"""The columns of text files, each read and typed only when it is first needed."""

import math
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field

import polars as pl

from dqkit.sources.files.inference import InferredType, Search, choose, choose_parsers, finish_searches
from dqkit.sources.files.markers import ALWAYS_MISSING, holds_countries, holds_figures, markers_in
from dqkit.sources.files.nested import structured
from dqkit.sources.files.parsers import PADDING, Parser, Style, tried
from dqkit.sources.files.parts import BATCH_ROWS, Guess, Rows, Spool, TextPart, line_up, stacked
from dqkit.sources.files.records import NESTED

_MOST_PLACES = 8


@dataclass(frozen=True)
class Typed:
    """A column's values. `places` after the point spell every one of its floats, unless it is 0."""

    rows: Rows
    choice: InferredType = field(default_factory=InferredType)
    places: int = 0


@dataclass
class _Scanned:
    """A column's text or, while all its values fit the parser that was `guessed`, the converted values."""

    search: Search
    guessed: Parser | None
    frames: list[Rows] = field(default_factory=list)
    markers: set[str] = field(default_factory=set)


class TextColumns:
    """Columns go by key: c0, c1 and so on, in the order of `names`."""

    def __init__(
        self, parts: Sequence[TextPart], style: Style, missing: Sequence[str], is_json: bool, spool: Spool
    ) -> None:
        """`missing` are the texts that are missing in every column."""
        self.parts, self._style, self._missing, self.is_json = parts, style, list(missing), is_json
        if self._missing == [""] and not any(part.has_empty_texts for part in parts):
            self._missing = []
        self._line_up()
        self._spool = spool
        self._scanned: dict[str, _Scanned] = {}
        self._typed: dict[str, Typed] = {}
        self._heights: list[int] | None = None

    def find_all_names(self) -> None:
        """Those that `names` lacked come after the others."""
        for part in self.parts:
            part.all_names()
        self._line_up()

    def _line_up(self) -> None:
        self.names, moves = line_up(self.parts)
        self._positions = [{key: at for at, key in enumerate(move.values())} for move in moves]

    @property
    def is_counted(self) -> bool:
        return self._heights is not None

    def heights(self) -> list[int]:
        """The rows of each part."""
        if self._heights is None:
            for _ in self._batches([]):
                pass
        assert self._heights is not None
        return self._heights

    def is_empty(self, key: str) -> bool:
        return not any((batch[key].str.strip_chars() != "").any() for batch in self._batches([key]))

    def typed(self, keys: Sequence[str]) -> list[Typed]:
        """All in one pass over the files, unless a type that their first rows suggest proves wrong."""
        self.scan(keys)
        for key in keys:
            if key not in self._typed:
                self._typed[key] = self._settled(key)
        return [self._typed[key] for key in keys]

    def _batches(
        self, keys: Sequence[str], guesses: dict[str, Guess] | None = None
    ) -> Iterator[pl.DataFrame]:
        """At least one. Those of small files are joined, as each costs a query."""
        waiting, count, heights = [pl.DataFrame(schema=dict.fromkeys(keys, pl.String))], 0, []
        for part, own in zip(self.parts, self._positions, strict=True):
            held = [key for key in keys if key in own]
            typed = {own[key]: each for key, each in (guesses or {}).items() if key in own}
            heights.append(0)
            for batch in part.batches([own[key] for key in held], typed):
                batch.columns = held
                heights[-1] += batch.height
                is_typed = any(dtype != pl.String for dtype in batch.dtypes)
                if count and (is_typed or count >= BATCH_ROWS // 2):
                    yield self._cleaned(pl.concat(waiting, how="diagonal"))
                    waiting, count = waiting[:1], 0
                if is_typed:
                    yield self._cleaned(
                        batch.with_columns(
                            pl.lit(None, pl.String).alias(key) for key in keys if key not in own
                        )
                    )
                else:
                    waiting.append(batch)
                    count += batch.height
        self._heights = heights
        if count or not sum(heights):
            yield self._cleaned(pl.concat(waiting, how="diagonal"))

    def _cleaned(self, cells: pl.DataFrame) -> pl.DataFrame:
        if not self._missing or pl.String not in cells.dtypes:
            return cells
        texts = pl.col(pl.String)
        is_missing = texts.str.len_bytes() == 0 if self._missing == [""] else texts.is_in(self._missing)
        having = pl.col([column.name for column in cells.select(is_missing.any()) if column.item()])
        return cells.with_columns(pl.when(~having.is_in(self._missing)).then(having))

    def scan(self, keys: Iterable[str]) -> None:
        """Reads those that have not been read."""
        if not (keys := [key for key in keys if key not in self._scanned]):
            return
        found = self._read(keys, self._first_rows(keys))
        if misjudged := [key for key in keys if key not in found]:
            found |= self._read(misjudged, pl.DataFrame())
        texts = [(each, stacked(each.frames).lazy()) for each in found.values() if not each.guessed]
        finish_searches([(each.search, rows) for each, rows in texts])
        if texts and not self.is_json:
            held = markers_in([rows for _, rows in texts], self._style.missing)
            for (each, _), markers in zip(texts, held, strict=True):
                each.markers = markers
        for each in found.values():
            each.search.fitting = [each.guessed] if each.guessed else each.search.fitting
        self._scanned |= found

    def _first_rows(self, keys: list[str]) -> pl.DataFrame:
        held = [key for key in keys if key in self._positions[0]]
        first = self.parts[0].first_rows([self._positions[0][key] for key in held])
        first.columns = held
        return self._cleaned(first)

    def _read(self, keys: list[str], first: pl.DataFrame, ahead: bool = True) -> dict[str, _Scanned]:
        """Leaves out a column whose first guess fails once some of its text is gone.

        With `ahead`, the readers are told the guesses, and may convert as they read.
        """
        searches = {column.name: Search(column, self._style) for column in first}
        found = {key: _Scanned(each, each.first_guess()) for key, each in searches.items() if each.seen}
        guesses = self._guesses(first, found) if ahead and not set(self._missing) - {""} else {}
        try:
            for number, batch in enumerate(self._batches(keys, guesses)):
                for key in keys if number == 0 else ():
                    found[key] = found.get(key) or _Scanned(Search(batch[key], self._style), None)
                self._take(batch, found)
        except pl.exceptions.ComputeError:
            if not guesses:
                raise
            return self._read(keys, first, ahead=False)
        return found

    def _guesses(self, first: pl.DataFrame, found: dict[str, _Scanned]) -> dict[str, Guess]:
        parsers = {key: each.guessed for key, each in found.items() if each.guessed}
        cells = pl.col(list(parsers))
        seen = first.select(cells.filter(cells.is_in(self._style.missing)).first()).to_dict(as_series=False)
        for key, markers in seen.items():
            found[key].markers.update(filter(None, markers))
        return {key: Guess(parser, seen[key][0]) for key, parser in parsers.items()}

    def _take(self, batch: pl.DataFrame, found: dict[str, _Scanned]) -> None:
        untried = {
            key: each.guessed for key, each in found.items() if each.guessed and batch[key].dtype == pl.String
        }
        converted = tried(batch.lazy(), untried).collect() if untried else batch
        for key, scanned in list(found.items()):
            values: pl.Series | None = (column := converted[key])
            if column.dtype == pl.Struct:
                values = _confirmed(scanned, *column.struct.unnest())
            elif column.dtype.is_float() and not math.isfinite(column.sum()):
                raise pl.exceptions.ComputeError("polars takes more words for NaN and infinity.")
            if column.dtype != pl.String and not scanned.guessed:
                values = None
            if values is None and key in untried and not scanned.frames:
                values, scanned.guessed = batch[key], None
            if values is None:
                del found[key]
            elif len(values) or not scanned.frames:
                scanned.frames.append(self._spool.keep(values.alias(key).to_frame()))

    def _settled(self, key: str) -> Typed:
        scanned = self._scanned[key]
        rows, choice = stacked(scanned.frames), InferredType(scanned.guessed)
        if not scanned.guessed:
            if self.is_json and rows.lazy().select(pl.first().str.starts_with(NESTED).any()).collect().item():
                return Typed(structured(rows, self._choose_alone, self._spool))
            choice = choose(scanned.search, self._habits, rows.lazy())
            rows = rows.select(choice.convert(pl.col(key)).alias(key))
            if (choice.parser is None or choice.strays) and not choice.empty and scanned.markers:
                rows = self._without_markers(key, rows)
        is_float = rows.collect_schema()[key] == pl.Float64
        return Typed(rows, choice, _places(rows.lazy()) if is_float else 0)

    def _choose_alone(self, text: pl.LazyFrame) -> InferredType:
        return choose_parsers(text, self._style)["text"]

    def _all_scanned(self) -> Iterator[_Scanned]:
        """Those at hand come first, so that the files are read again only if these do not answer."""
        yield from list(self._scanned.values())
        self.find_all_names()
        rest = [key for at in range(len(self.names)) if (key := f"c{at}") not in self._scanned]
        self.scan(rest)
        yield from (self._scanned[key] for key in rest)

    def _habits(self) -> set[str | None]:
        return {each.search.habit for each in self._all_scanned()}

    def _means_missing(self, marker: str) -> bool:
        """Whether it stands among the file's numbers, dates or booleans."""
        return any(marker in each.markers for each in self._all_scanned() if each.search.fitting)

    def _without_markers(self, key: str, rows: Rows) -> Rows:
        found, text = set(self._scanned[key].markers), pl.col(key)
        if "NA" in found and holds_countries(rows.lazy()):
            found.remove("NA")
        quoted = self._quoted_nulls(key) if "NULL" in found else []
        certain: Set[str] = ALWAYS_MISSING - {"NULL"} if quoted else ALWAYS_MISSING
        certain = found if found - certain and holds_figures(rows.lazy(), self._style.missing) else certain
        missing = [marker for marker in found if marker in certain or self._means_missing(marker)]
        if not missing and not quoted:
            return rows
        is_missing = text.is_in(missing)
        if quoted:
            is_missing |= (text == "NULL") & ~pl.int_range(pl.len()).is_in(quoted)
        return rows.select(pl.when(~is_missing).then(text))

    def _quoted_nulls(self, key: str) -> list[int]:
        found, above = [], 0
        for part, own, height in zip(self.parts, self._positions, self.heights(), strict=True):
            found += (
                [above + row for row in part.quoted_nulls(own[key]) if row < height] if key in own else []
            )
            above += height
        return found


def _confirmed(scanned: _Scanned, values: pl.Series, unclear: pl.Series) -> pl.Series | None:
    """The batch's values, if all fit the guess. Only the texts that were unclear get a close look."""
    if not scanned.guessed or unclear.null_count() == len(unclear):
        return values
    parser, bare = scanned.guessed.wider or scanned.guessed, pl.first().str.strip_chars(PADDING)
    is_missing = bare.is_in(["", *scanned.search.style.missing])
    odd = unclear.drop_nulls().unique().to_frame()
    odd = odd.with_columns(missing=is_missing, fits=parser.fits(bare), padded=bare != pl.first(), bare=bare)
    if not (odd["missing"] | odd["fits"]).all():
        return None
    scanned.markers.update(odd["bare"].filter(odd["missing"]))
    if not odd["padded"].any():
        return values
    return unclear.to_frame().select(parser.convert(bare).fill_null(values)).to_series()


def _places(rows: pl.LazyFrame) -> int:
    """The fewest that spell every value, with 15 digits at most, as the decimal that the file has."""
    value = pl.first()
    sample = [each for each in rows.head(100).collect().to_series() if each is not None]
    for places in range(1, _MOST_PLACES + 1):
        if all(round(each, places) == each for each in sample):
            exact = (value.round(places) == value) & (value.abs() < 10.0 ** (15 - places))
            if rows.select(exact.all()).collect().item():
                return places
    return 0
