"""Finding the row that names the columns, below whatever title a CSV file or a sheet has."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from dqkit.core.errors import SourceError

Row = Sequence[str]
HEAD_ROWS = 100
_DEEPEST_HEADER = 30
_FIGURE = re.compile(r"-?[0-9][-+0-9.,:/ eTZ\xa0\u202f]*")
_PLACEHOLDER = re.compile(r"(?i)#?n[./]?a\.?|n\.?d\.?|null|nan|none|nil|missing|unknown|tb[ad]|[-–—?.*]+")
_YEAR = re.compile("(?:19|20)[0-9]{2}")


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def find_header(head: Sequence[Row], file: str, skip_rows: int | None) -> tuple[int, list[str]]:
    """The position of the header's last row among a table's first rows, and the columns' names."""
    filled = [number for number in range(skip_rows or 0, len(head)) if not is_blank(head[number])]
    if not filled:
        rest = f" below the {skip_rows} rows that skip_rows leaves out" if skip_rows else ""
        raise SourceError(f"{file} is empty{rest}: it does not even name its columns.")
    if skip_rows is not None:
        return filled[0], [name.strip() for name in head[filled[0]]]
    at = _below_titles(head, filled, file)
    for lower in (at, at + 1):
        below = [head[number] for number in filled if number > lower][:10]
        if lower > 0 and below and _is_one_header(head[lower - 1], head[lower], below):
            return lower, _joined(head[lower - 1], head[lower])
    rows = [head[number] for number in filled if number > at][:10]
    if _is_data(head[at], rows):
        raise SourceError(
            f"{file}: row {at + 1} looks like data, and the columns have no names. "
            f"Add a header, or give skip_rows={at} if this row is the header."
        )
    if _starts_with_units(rows):
        raise SourceError(
            f"{file}: the row below the header looks like units or more names. Delete it, or give "
            f"skip_rows={at} if it is data, or skip_rows={at + 1} if it is the header."
        )
    return at, [name.strip() for name in head[at]]


def _is_one_header(upper: Row, lower: Row, below: Sequence[Row]) -> bool:
    """Names that span several columns, above a row that tells those columns apart."""
    above, named = _filled(upper), _filled(lower)
    labels = {place for place in named if _YEAR.fullmatch(lower[place].strip())} | _words(lower)
    spans = any(
        place - 1 in above & named and (place not in above or upper[place] == upper[place - 1])
        for place in named
    )
    if not spans or labels != named or len(upper) != len(lower):
        return False
    names = [lower[place].strip() for place in named]
    needs_upper = len(set(names)) < len(names) or (len(above) > 1 and above - named)
    # A first row of data can look like the lower of two, but has no words where the others have figures.
    figures = set.intersection(*map(_figures, below))
    is_years = sum(bool(_YEAR.fullmatch(name)) for name in names) > 1 and not any(
        _YEAR.fullmatch(row[place].strip()) for row in below for place in named if place < len(row)
    )
    return bool(needs_upper) and (len(figures & _words(lower)) > 1 or is_years)


def _joined(upper: Row, lower: Row) -> list[str]:
    """A lower name is enough, unless it repeats: then the name that spans it comes first."""
    groups: Iterable[str] = accumulate(
        [name.strip() for name in upper], lambda earlier, name: name or earlier
    )
    counts = Counter(name.strip() for name in lower)
    return [
        (f"{group} {name}".strip() if counts[name] > 1 else name) if name else own.strip()
        for own, group, name in zip(upper, groups, map(str.strip, lower), strict=True)
    ]


def _below_titles(head: Sequence[Row], filled: list[int], file: str) -> int:
    # pandas leaves the column of its index unnamed, so the first in use needs no name.
    body = [_filled(head[number]) for number in filled[len(filled) // 2 :]]
    used = sorted(place for place in set().union(*body) if 2 * sum(place in row for row in body) > len(body))
    needed = set(used[1:] or used)
    first = head[filled[0]]
    complete = needed <= _filled(first)
    if complete and not _figures(first):
        return filled[0]

    for order, number in enumerate(filled[1:_DEEPEST_HEADER], 1):
        row, below = head[number], [head[each] for each in filled[order + 1 : order + 4]]
        if not needed <= _filled(row):
            continue
        apart = filled[order - 1] < number - 1
        names_figures = not _figures(row) and any(_figures(each) & _words(row) for each in below)
        below_titles = all(len(_filled(head[each])) == 1 for each in filled[:order])
        if (names_figures and (apart or not complete)) or (apart and below_titles and not complete):
            return number
        if not complete:
            if below_titles and len(_filled(row)) > 2:
                raise SourceError(
                    f"{file}: row {filled[0] + 1} has one name and row {number + 1} has {len(_filled(row))} "
                    f"cells. If it is a title give skip_rows={number}, and if not check separator=."
                )
            break
    return filled[0]


def _filled(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if cell.strip()}


def _figures(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if _FIGURE.fullmatch(cell.strip())}


def _words(row: Row) -> set[int]:
    return {place for place in _filled(row) - _figures(row) if not _PLACEHOLDER.fullmatch(row[place].strip())}


def _starts_with_units(rows: Sequence[Row]) -> bool:
    """One stray word among numbers is bad data, for the rules to find. A row without any is not."""
    if len(rows) < 3 or _figures(rows[0]):
        return False
    figures = set.intersection(*map(_figures, rows[1:]))
    return len(figures) > 1 and bool(figures & _words(rows[0]))


def _is_data(first: Row, below: Sequence[Row]) -> bool:
    """Years and pandas' 0, 1, 2 are names, and so is a row with a word above figures."""
    figures = [first[place].strip() for place in sorted(_figures(first))]
    if (
        not below
        or all(map(_YEAR.fullmatch, figures))
        or figures == [str(number) for number in range(len(figures))]
    ):
        return False
    shapes = [{re.sub("[0-9.,]|^-", "", cell) for cell in column} for column in zip(*below, strict=False)]
    alike = all(
        re.sub("[0-9.,]|^-", "", first[at]) in shapes[at] for at in _figures(first) if at < len(shapes)
    )
    return alike and not any(_figures(row) & _words(first) for row in below)
