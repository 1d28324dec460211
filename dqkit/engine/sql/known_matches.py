"""A fast path: looking a value up in a hashed list costs a fraction of running a pattern on it.

The list holds values from the first rows that the server itself found to match. All others still meet the
pattern, so the answer is the same.
"""

from collections.abc import Callable, Sequence

from dqkit.core.schema import Column
from dqkit.engine.sql.scan import Scan
from dqkit.expr import nodes as n
from dqkit.expr.build import walk
from dqkit.sources.sql.database import SqlDatabase

_SAMPLE_ROWS = 60_000
_MOST_VALUES = 10_000
_LONGEST = 100


def find_known_matches(
    database: SqlDatabase, new_scan: Callable[[], Scan], measures: Sequence[n.Measure]
) -> dict[n.Matches, list[str]]:
    """For each pattern on a column with few values."""
    tests = {
        each for each in walk(*measures) if isinstance(each, n.Matches) and isinstance(each.value, Column)
    }
    found = {}
    for test in tests:
        scan = new_scan()
        name, matches = scan.value(test.value), scan.value(test)
        sample = f"SELECT {name} FROM {scan.source()} LIMIT {_SAMPLE_ROWS}"
        different = f"SELECT DISTINCT {name} FROM ({sample}) AS f LIMIT {_MOST_VALUES}"
        rows = database.rows(
            f"SELECT {name}, {matches} FROM ({different}) AS d WHERE LENGTH({name}) < {_LONGEST}"
        )
        if len(rows) < _MOST_VALUES - 1 and (matching := [value for value, holds in rows if holds]):
            found[test] = matching
    return found
