"""Finding the row that names the columns, below whatever title a CSV file or a sheet has."""

import re
from collections.abc import Sequence

from dqkit.core.errors import SourceError
from dqkit.sources.files.parsers import MISSING

Row = Sequence[str]
HEAD_ROWS = 100
_DEEPEST_HEADER = 30
_FIGURE = re.compile(r"-?[0-9][-+0-9.,:/ eTZ\xa0\u202f]*")
_YEAR = re.compile("(?:19|20)[0-9]{2}")


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def find_header(head: Sequence[Row], file: str, skip_rows: int | None) -> int:
    """The position of the header among a table's first rows."""
    filled = [number for number in range(skip_rows or 0, len(head)) if not is_blank(head[number])]
    if not filled:
        rest = f" below the {skip_rows} rows that skip_rows leaves out" if skip_rows else ""
        raise SourceError(f"{file} is empty{rest}: it does not even name its columns.")
    if skip_rows is not None:
        return filled[0]
    at = _below_titles(head, filled, file)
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
    return at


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
    return {place for place in _filled(row) - _figures(row) if row[place].strip() not in MISSING}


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
