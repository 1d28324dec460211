"""Keys that one statement cannot look up are fetched, and go back into it as a list."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.engine.ends_of_time import to_python
from dqkit.expr import nodes as n
from dqkit.expr.build import parts_of

MOST_MOVED_KEYS = 500_000
_MOST_TESTS, _SIDE_BY_SIDE = 10_000, 50
Keys = Sequence[tuple[Any, ...]]


def unmatched(value: n.Value, mine: pl.Series, theirs: pl.Series) -> n.Predicate:
    """The keys with no match, or else those with one, whichever are fewer."""
    own, other = ([*keys.struct.unnest()] if keys.dtype == pl.Struct else [keys] for keys in (mine, theirs))
    if any(keys.dtype == pl.Datetime and (keys.dt.nanosecond() % 1000).sum() for keys in (*own, *other)):
        raise MeasureError("Nanoseconds cannot be compared across two sources. Put both tables in one.")
    sought, among = zip(*map(_comparable, own, other), strict=True)
    known = set(zip(*among, strict=True))
    found: dict[bool, list[tuple[Any, ...]]] = {True: [], False: []}
    for key, compared in zip(zip(*map(to_python, own), strict=True), zip(*sought, strict=True), strict=True):
        found[compared in known].append(key)
    if len(found[False]) <= len(found[True]):
        return one_of(parts_of(value), found[False])
    listed = n.Not(one_of(parts_of(value), found[True]))
    return n.AllOf((n.Not(n.Missing(value)), listed)) if isinstance(value, n.Key) else listed


def _comparable(mine: pl.Series, theirs: pl.Series) -> list[list[Any]]:
    """At the precision of the narrower float, if either side holds floats."""
    shared = next((each for each in (pl.Float32, pl.Float64) if each in (mine.dtype, theirs.dtype)), None)
    return [to_python(keys.cast(shared) if shared else keys) for keys in (mine, theirs)]


def one_of(parts: Sequence[n.Value], keys: Keys) -> n.Predicate:
    """The most varied part is listed once for each value of the others. None stands for a missing one."""
    varied = max(range(len(parts)), key=lambda at: len({key[at] for key in keys}))
    others, lists = (*parts[:varied], *parts[varied + 1 :]), dict[tuple[Any, ...], list[Any]]()
    for key in keys:
        lists.setdefault((*key[:varied], *key[varied + 1 :]), []).append(key[varied])
    if len(keys) > MOST_MOVED_KEYS or len(lists) > _MOST_TESTS:
        raise MeasureError(
            f"{len(keys):,} different values would have to be listed, which is past the limit for tables in "
            "two places, or for a list's elements. Put both in one place, or check a smaller scope."
        )
    tests: list[n.Predicate] = [
        n.AllOf(
            (
                *(_among(part, [each]) for part, each in zip(others, rest, strict=True)),
                _among(parts[varied], listed),
            )
        )
        for rest, listed in lists.items()
    ]
    while len(tests) > _SIDE_BY_SIDE:  # Parsers limit how long a chain of ORs may be.
        tests = [n.AnyOf(tuple(tests[at : at + _SIDE_BY_SIDE])) for at in range(0, len(tests), _SIDE_BY_SIDE)]
    return n.AnyOf(tuple(tests)) if tests else n.InSet(parts[0], ())


def _among(value: n.Value, members: list[Any]) -> n.Predicate:
    present = n.InSet(value, tuple(each for each in members if each is not None))
    return n.AnyOf((n.Missing(value), present)) if None in members else present
