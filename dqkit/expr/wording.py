"""Nodes in words, for the log of a run that used no SQL."""

from dqkit.core.schema import Column
from dqkit.core.tables import table_name
from dqkit.expr import nodes as n
from dqkit.expr.build import children
from dqkit.expr.conditions import with_names


def in_words(node: n.Value | n.Measure | n.Query) -> str:
    if isinstance(node, n.Query):
        return node.sql
    parts = [in_words(child) for child in children(node)]
    match node:
        case Column(name):
            return name
        case n.Count():
            return " where ".join(["count rows", *parts])
        case n.Aggregate(function, _, q):
            return f"{function}({parts[0]}{'' if q is None else f', {q}'})"
        case n.Missing():
            return f"{parts[0]} is missing"
        case n.Compare(_, sign, constant):
            return f"{parts[0]} {sign} {constant}"
        case n.InSet(_, constants):
            return f"{parts[0]} in ({', '.join(map(str, constants)):.500})"
        case n.Matches(_, pattern):
            return f"{parts[0]} matches {pattern:.500}"
        case n.Condition(sql, columns):
            return f"({with_names(sql, columns)})"
        case n.Unmatched(_, table, other):
            return f"{parts[0]} is not among {in_words(other)} of {table_name(table)}"
        case n.AllOf() | n.AnyOf():
            return "(" + (" and " if isinstance(node, n.AllOf) else " or ").join(parts) + ")"
        case n.Some():
            return f"one of {parts[0]} has {parts[1]}"
        case n.When():
            return f"{parts[1]} where {parts[0]}"
    return f"{type(node).__name__.lower()}({', '.join(parts)})"
