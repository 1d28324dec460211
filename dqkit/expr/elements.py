"""Nodes that read the elements of a list. They have a value for each element, and not for each row."""

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Part, lists_around
from dqkit.expr import nodes as n
from dqkit.expr.build import children, rows_within


def grain_of(*nodes: n.Value | n.Measure) -> Part | None:
    """The innermost elements that these read, or None if they have one value for each row."""
    deepest: tuple[Part, ...] = ()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if type(node) is Column:  # the usual case, of which a check has thousands
            continue
        if isinstance(node, Part):
            shorter, deepest = sorted((lists_around(node), deepest), key=len)
            if shorter != deepest[: len(shorter)]:
                raise MeasureError(
                    f"{shorter[-1].name} and {deepest[-1].name} are different lists, whose elements do not "
                    "pair up. Use one of them in a rule."
                )
        elif isinstance(node, n.Derived):
            pending.append(node.reads)
        elif not isinstance(node, n.Some):
            pending.extend(children(node))
    return deepest[-1] if deepest else None


def lifted(predicate: n.Predicate, grain: Part | None = None) -> n.Predicate:
    """For use on rows, or on those elements. A test of other elements holds for a row if any meets it."""
    own = grain_of(predicate)
    return predicate if own is None or own in lists_around(grain) else n.Some(own, predicate)


def rows_with(where: n.Predicate | None, predicate: n.Predicate, grain: Part | None = None) -> n.Predicate:
    """A `where` on the same list as the predicate picks the elements that it is tried on."""
    return lifted(rows_within(where and lifted(where, grain_of(predicate) or grain), predicate), grain)


def every(elements: Part | None) -> n.Predicate | None:
    """True for each of the elements, by which they can be counted."""
    return n.AnyOf((n.Missing(elements), n.Not(n.Missing(elements)))) if elements else None
