"""Building nodes, and asking what they hold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dqkit.core.schema import Column, Type, outermost
from dqkit.expr import nodes as n


def all_of(*predicates: n.Predicate | None) -> n.Predicate | None:
    kept = tuple(each for each in predicates if each is not None)
    return None if not kept else kept[0] if len(kept) == 1 else n.AllOf(kept)


def any_of(predicates: Iterable[n.Predicate]) -> n.Predicate:
    kept = tuple(predicates)
    return kept[0] if len(kept) == 1 else n.AnyOf(kept)


def all_missing(key: Iterable[n.Value]) -> n.Predicate:
    parts = tuple(map(n.Missing, key))
    return parts[0] if len(parts) == 1 else n.AllOf(parts)


def never(value: n.Value) -> n.Predicate:
    return n.InSet(value, ())


def unreadable(cast: n.AsNumber | n.AsTime) -> n.Predicate:
    """The rows that have a value, but not one that reads as a number or time."""
    return n.AllOf((n.Not(n.Missing(cast.column)), n.Missing(cast)))


def measure_within(where: n.Predicate | None, measure: n.Measure) -> n.Measure:
    """Fold a rule's `where` into a measure, so that rules with different ones share a scan."""
    if where is None:
        return measure
    match measure:
        case n.Count(predicate):
            return n.Count(all_of(where, predicate))
        case n.Aggregate(value=value) | n.Commonest(value):
            return replace(measure, value=n.When(where, value))
        case n.Duplicates(key):
            return n.Duplicates(tuple(n.When(where, part) for part in key))


def rows_within(where: n.Predicate | None, predicate: n.Predicate) -> n.Predicate:
    if where is None:
        return predicate
    if isinstance(predicate, n.Repeated):
        return replace(predicate, key=tuple(n.When(where, part) for part in predicate.key))
    return n.AllOf((where, predicate))


def children(node: n.Value | n.Measure) -> tuple[n.Value, ...]:
    """The nodes of the same table that this one reads."""
    match node:
        case Column() | n.RowIndex() | n.Count(None):
            return ()
        case n.Count(predicate) | n.Not(predicate):
            assert predicate is not None
            return (predicate,)
        case n.AsNumber(column) | n.AsTime(column) | n.AsText(column):
            return (column,)
        case n.AllOf(parts) | n.AnyOf(parts) | n.Key(parts):
            return parts
        case n.When(condition, value):
            return (condition, value)
        case n.Some(elements, predicate):
            return (elements, predicate)
        case n.Condition(_, columns):
            return columns
        case n.Repeated(key, by):
            return (*key, *by)
        case n.Duplicates(key):
            return key
    return (node.value,)


def walk(*roots: n.Value | n.Measure) -> Iterator[n.Value | n.Measure]:
    pending = list(roots)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Column):
            pending.extend(children(node))


def columns_in(*roots: n.Value | n.Measure) -> list[Column]:
    """The table's own, also those behind a derived one or around a part."""
    found = {outermost(node) for node in walk(*roots) if isinstance(node, Column)}
    derived = {node for node in found if isinstance(node, n.Derived)}
    behind = (column for node in derived for column in columns_in(node.reads))
    return sorted({*found - derived, *behind}, key=lambda column: column.position)


def parts_of(value: n.Value) -> tuple[n.Value, ...]:
    return value.parts if isinstance(value, n.Key) else (value,)


def column_under(value: n.Value) -> Column | None:
    if isinstance(value, n.When):
        return column_under(value.value)
    return value if isinstance(value, Column) else None


def type_of(value: n.Value) -> Type:
    match value:
        case Column():
            return value.type
        case n.When(_, inner):
            return type_of(inner)
        case n.AsNumber() | n.Magnitude() | n.Fraction() | n.Seconds():
            return Type.FLOAT
        case n.AsTime() | n.Period():
            return Type.TIMESTAMP
        case n.AsText():
            return Type.TEXT
        case n.Length() | n.RowIndex():
            return Type.INTEGER
    return Type.BOOLEAN


def is_zoned(value: n.Value) -> bool:
    return is_zoned(value.value) if isinstance(value, n.When) else isinstance(value, Column) and value.zoned


def period_start(period: n.Period, key: datetime, zone: ZoneInfo) -> datetime:
    """The aware time that one of a Period's values stands for."""
    if period.every == "1h" and is_zoned(period.value):
        return key.replace(tzinfo=UTC).astimezone(zone)
    return key.replace(tzinfo=zone)
