"""Items of a list that keep their identity while the list changes, even where two are equal."""

from collections.abc import Iterable
from itertools import count
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
_keys = count()


class Keyed(NamedTuple, Generic[T]):
    """No key is ever given out twice, so a click on an item that is gone reaches no other."""

    key: int
    item: T


def keyed(items: Iterable[T], before: Iterable[Keyed[T]] = ()) -> tuple[Keyed[T], ...]:
    """An item that was there `before` keeps its key."""
    known: dict[str, list[int]] = {}
    for each in before:
        known.setdefault(repr(each.item), []).append(each.key)
    return tuple(
        Keyed(keys.pop(0) if known and (keys := known.get(repr(item))) else next(_keys), item)
        for item in items
    )
