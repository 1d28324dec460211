"""Opening the two tables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from dqkit.core.periods import Moment, moment, zone
from dqkit.engine.scoped_table import ScopedTable
from dqkit.sources.open import open_source

Names = str | Iterable[str] | None


def names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else [] if given is None else list(given)


@contextmanager
def opened(
    first: Any, second: Any, scope: str | None, at: Moment | None, timezone: str | None
) -> Iterator[tuple[ScopedTable, ScopedTable]]:
    """Text for the second may name a table beside the first."""
    now = moment(at, zone(timezone))
    with (
        ScopedTable(open_source(first), now, scope) as a,
        ScopedTable(open_source(second, a.source), now, scope) as b,
    ):
        yield a, b
