"""Tables of text: figures short enough for a cell, and cells set in columns."""

import unicodedata
from collections.abc import Collection, Sequence

from dqkit.core.numbers import Unit, format_value


def roughly(value: float | None, unit: Unit = Unit.NUMBER) -> str:
    """Four digits, or all of those before the point."""
    if value is not None and unit is not Unit.SHARE:
        value = round(value) if 1_000 <= abs(value) < 1e15 else float(f"{value:.4g}")
    return format_value(value, unit)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """One line per row. The columns numbered in `right` are set flush right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        padding = " " * (widths[at] - _width(cell))
        return padding + cell if at in right else cell + padding

    return ["  ".join(padded(at, cell) for at, cell in enumerate(row)).rstrip() for row in rows]


def _width(cell: str) -> int:
    """A terminal gives Chinese and Japanese characters two places."""
    return len(cell) + sum(unicodedata.east_asian_width(char) in "WF" for char in cell if char > "\u10ff")
