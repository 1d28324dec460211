"""One pass over a scope's rows: the nodes as SQL, and the FROM clause that they need."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.core.schema import NESTED, SPANS, Column, Part, Type, lists_around
from dqkit.engine.sql import casts
from dqkit.expr import nodes as n
from dqkit.expr.build import all_missing, any_of, column_under, is_zoned, parts_of, type_of, walk
from dqkit.expr.elements import grain_of
from dqkit.sources.sql import SqlSource
from dqkit.sources.sql.dialect import Dialect

Lookup = Callable[[n.Unmatched | n.Repeated, bool], "str | n.Predicate"]
"""Gives a predicate that needs no join or else, if a join may be used, a query for the keys k0, k1…"""


@dataclass
class _Layer:
    """What a subquery selects beside all of the one below, and the joins or filter that follow its FROM."""

    columns: dict[str, str] = field(default_factory=dict)
    clauses: str = ""


class Scan:
    """Write the values first, and ask for `source` last, when it knows what they read.

    The table is read as c0, c1… by position. Windows and joins add layers of subquery around it.
    """

    def __init__(self, table: SqlSource, dialect: Dialect, scope: n.Predicate | None, lookup: Lookup) -> None:
        self._table = table
        self._sql = dialect
        self._lookup = lookup
        self.known_matches: Mapping[n.Matches, Sequence[str]] = {}
        """Values that are known to match."""
        self._read: dict[str, str] = {}
        self._layers: list[_Layer] = []
        self._first_free = 0
        """The layers before this one take no more columns."""
        self._numbers = itertools.count()
        self._written: dict[n.Value, str] = {}
        self._elements: dict[Part, str] = {}
        """What stands for one element of each list that has been entered."""
        self._parts = _Layer()
        self._in_some = False
        if scope is not None:
            is_windowed = any(isinstance(node, n.Condition) and node.windowed for node in walk(scope))
            tests = [*(() if is_windowed else self._hints(scope)), self.value(scope)]
            self._layers.append(_Layer(clauses=f" WHERE {' AND '.join(tests)}"))
            self._first_free = len(self._layers)
            # A window that the scope called saw the whole table, and a rule's must see the scope alone.
            self._written.clear()

    def source(self) -> str:
        table = self._sql.table(self._table.relation, self._table.schema.columns)
        columns = ", ".join(f"{sql} AS {name}" for name, sql in self._read.items()) or "1 AS one"
        text = f"(SELECT {columns} FROM {table}) AS t"
        for layer in self._layers:
            added = "".join(f", {sql} AS {name}" for name, sql in layer.columns.items())
            text = f"(SELECT t.*{added} FROM {text}{layer.clauses}) AS t"
        return text

    def on(self, elements: Part | None, *wanted: n.Value | n.Measure) -> "Scan":
        """From here on there is a row for each of these elements."""
        if elements:
            self._write_row_tests(*wanted)
            for each in lists_around(elements):
                self._layers.append(
                    _Layer({f"e{each.position}": self._sql.form("unnest", self._list(each.parent))})
                )
                self._elements[each] = f"e{each.position}"
            self._layers.append(self._parts)
            self._first_free = len(self._layers)
        return self

    def named(self, sql: str, join: str = "") -> str:
        """Compute an expression in a layer, and give its name. Those that are independent share one."""
        if self._in_some:
            return f"({sql})"
        last = self._layers[-1] if len(self._layers) > self._first_free else None
        if last is None or last.columns.keys() & set(re.findall(r"\bx\d+\b", sql + join)):
            self._layers.append(last := _Layer())
        last.columns[name := f"x{next(self._numbers)}"] = sql
        last.clauses += join
        return name

    def stored(self, column: Column) -> str:
        self._read[name := f"r{column.position}"] = self._sql.address(column, self._table.database.quote)
        return name

    def shown(self, value: n.Value) -> str:
        is_stored = type(value) is Column and self._sql.shows_stored(value)
        return self.stored(value) if isinstance(value, Column) and is_stored else self.value(value)

    def value(self, node: n.Value) -> str:
        if node not in self._written:
            self._written[node] = self._write(node)
        return self._written[node]

    def _write(self, node: n.Value) -> str:
        sql = self._sql
        match node:
            case n.Derived():
                value = self._condition(node.reads, node.type)
                # A float formula is finite already.
                return self.named(value if node.type is Type.FLOAT else sql.clean(value, node))
            case Part():
                return self._part(node)
            case Column():
                column = replace(node, type=Type.JSON) if node.is_json else node
                self._read[name := f"c{node.position}"] = sql.clean(self._address(node), column)
                return name
            case n.AsNumber(column) if column.type in SPANS:
                return sql.form("to_double", sql.form("microseconds", self.value(column)))
            case n.AsNumber(column):
                return casts.number_from(sql, self.value(column), column.type)
            case n.AsText(column):
                return casts.text_from(sql, self.value(column), column.type)
            case n.AsTime(column):
                return self.named(casts.time_from(sql, self.value(n.AsText(column))))
            case n.Length(Column(type=Type.LIST) as column):
                return sql.form("list_length", self._list(column))
            case n.Length(value):
                return sql.form("length", self.value(value))
            case n.Magnitude(value):
                return casts.magnitude_of(sql, self.value(value))
            case n.Fraction(value, step):
                return casts.fraction_of(sql, self.value(value), step)
            case n.Seconds(value):
                return self.named(casts.seconds_of(sql, self.value(value), type_of(value), is_zoned(value)))
            case n.Period(value, every):
                return casts.period_of(sql, self.value(value), every, type_of(value), is_zoned(value))
            case n.When(condition, value):
                return f"CASE WHEN {self.value(condition)} THEN {self.value(value)} END"
            case n.Key(parts):  # All that is asked of it is whether it is missing.
                return f"CASE WHEN NOT {self.value(any_of(map(n.Missing, parts)))} THEN 1 END"
            case n.RowIndex():
                raise MeasureError("The rows of a SQL table have no positions.")
        return self._predicate(node)

    def _predicate(self, node: n.Predicate) -> str:
        match node:
            case n.Missing(value):
                return f"({self.value(value)} IS NULL)"
            case n.Compare(value, sign, constant):
                return f"({self.value(value)} {sign} {self._sql.fitted(constant, column_under(value))})"
            case n.InSet(value, ()):
                return f"(CASE WHEN {self.value(value)} IS NOT NULL THEN FALSE END)"
            case n.InSet(value, constants):
                spelled = [self._sql.fitted(each, column_under(value)) for each in constants]
                return self._sql.one_of(self.value(value), spelled)
            case n.Matches(value, pattern):
                matches = self._sql.matches(self.value(value), pattern)
                if node not in self.known_matches:
                    return matches
                listed = self._sql.one_of(
                    self.value(value), [self._sql.text(each) for each in self.known_matches[node]]
                )
                return f"({listed} OR {matches})"
            case n.Not(predicate):
                return f"(NOT {self.value(predicate)})"
            case n.AllOf(parts):
                return f"({' AND '.join(map(self.value, parts)) or 'TRUE'})"
            case n.AnyOf(parts):
                return f"({' OR '.join(map(self.value, parts)) or 'FALSE'})"
            case n.Condition():
                return self._condition(node)
            case n.Repeated():
                return self._repeated(node)
            case n.Unmatched():
                return self._unmatched(node)
            case n.Some():
                return self._some(node)

    def _part(self, part: Part) -> str:
        is_of_rows = not lists_around(part)
        value = self._reached(part, self._address if is_of_rows else self.stored)
        if part.is_json:
            value = self._sql.form("json_text", value) if part.type not in NESTED else value
            value = self._sql.form(f"json_as_{part.type}", value)
        value = self._sql.clean(value, replace(part, native="") if part.is_json else part)
        if self._in_some and not is_of_rows:
            return f"({value})"
        (self._read if is_of_rows else self._parts.columns)[name := f"c{part.position}"] = value
        return name

    def _reached(self, column: Column, read: Callable[[Column], str]) -> str:
        """As it is stored, from the table's column as `read` gives it."""
        if not isinstance(column, Part):
            return read(column)
        if column.step is None:
            return self._elements[column]
        spellings = self._sql.text(column.step), self._table.database.quote(column.step)
        form = "json_field" if column.parent.is_json else "field"
        return self._sql.form(form, self._reached(column.parent, read), *spellings)

    def _list(self, column: Column) -> str:
        stored = self._reached(column, self.stored)
        return self._sql.form("json_as_list", stored) if column.is_json else stored

    def _some(self, node: n.Some) -> str:
        self._write_row_tests(node.predicate)
        outside = self._written, self._elements, self._in_some
        self._written = {each: sql for each, sql in self._written.items() if not grain_of(each)}
        self._elements = {each: f"e{next(self._numbers)}" for each in lists_around(node.elements)}
        self._in_some = True
        test = self.value(node.predicate)
        for each, name in reversed(self._elements.items()):
            test = self._sql.form("some", self._list(each.parent), name, test)
        self._written, self._elements, self._in_some = outside
        return test

    def _write_row_tests(self, *wanted: n.Value | n.Measure) -> None:
        """A window must see each row once, and not once for each of its elements."""
        for node in walk(*wanted):
            if isinstance(node, n.Condition | n.Repeated | n.Derived) and not grain_of(node):
                self.value(node)

    def _condition(self, node: n.Condition, formula_type: Type | None = None) -> str:
        from dqkit.engine.sql.conditions import write_condition

        values = {f"c{column.position}": self.value(column) for column in node.columns}
        if self._in_some and node.windowed:
            raise self._sql.cannot("a window over a list's elements")
        written = write_condition(node, self._sql, self._window, self._place, formula_type)
        return re.sub(r"\bc\d{13,}\b", lambda name: values.get(name[0], name[0]), written)

    def _window(self, sql: str) -> str:
        """One that takes rows as they come goes first, before a join or another window reorders them."""
        if not (self._sql.runs_conditions and re.search(r"over\s*\(\s*(\)|rows)", sql, re.IGNORECASE)):
            return self.named(sql)
        name = f"x{next(self._numbers)}"
        self._layers.insert(self._first_free, _Layer({name: sql}))
        self._first_free += 1
        return name

    def _repeated(self, node: n.Repeated) -> str:
        if self._in_some and not isinstance(listed := self._lookup(node, False), str):
            return self.value(listed)
        parts = ", ".join(self._sql.key(self.value(each), type_of(each)) for each in (*node.by, *node.key))
        window = f"COUNT(*) OVER (PARTITION BY {parts})"
        if node.spare_first:
            window = f"ROW_NUMBER() OVER (PARTITION BY {parts} ORDER BY {self._place()})"
        return f"({self.named(window)} > 1 AND NOT {self.value(all_missing(node.key))})"

    def _unmatched(self, node: n.Unmatched) -> str:
        keys = self._lookup(node, not self._in_some)
        if not isinstance(keys, str):
            return self.value(keys)
        parts, other = parts_of(node.value), f"u{next(self._numbers)}"
        hashed = ", ".join(f"{self._sql.key(f'k{i}', type_of(each))} AS h{i}" for i, each in enumerate(parts))
        paired = " AND ".join(
            f"{other}.h{i} = {self._sql.key(self.value(each), type_of(each))}" for i, each in enumerate(parts)
        )
        found = self.named(
            f"{other}.k0", f" LEFT JOIN (SELECT k0, {hashed} FROM ({keys}) AS o) AS {other} ON {paired}"
        )
        return f"(CASE WHEN {self.value(node.value)} IS NOT NULL THEN {found} IS NULL END)"

    def _place(self) -> str:
        self._read["place"] = self._sql.form("place")
        return "place"

    def _address(self, column: Column) -> str:
        return self._sql.address(column, self._table.database.quote)

    def _hints(self, scope: n.Predicate) -> Iterator[str]:
        """Cleaning a column hides it from indexes and pruning, so the scope tests the stored one too."""
        match scope:
            case n.AllOf(parts):
                for part in parts:
                    yield from self._hints(part)
            case n.AnyOf(parts):
                if parts and all(each := [" AND ".join(self._hints(part)) for part in parts]):
                    yield f"({' OR '.join(each)})"
            case n.Missing(column) if type(column) is Column and self._sql.keeps_nulls(column):
                yield f"{self.stored(column)} IS NULL"
            case n.Compare(Column() as column, sign, constant):
                yield from self._hint(column, sign, [constant])
            case n.Condition() if not self._sql.runs_conditions:
                from dqkit.engine.sql.conditions.reference import bounds_of

                for bound in bounds_of(scope, self._sql.zone):
                    yield from self._hint(*bound)

    def _hint(self, column: Column, sign: str, constants: Sequence[Any]) -> Iterator[str]:
        is_hidden = self._sql.clean("x", column) != "x" and not isinstance(column, Part)
        with suppress(OverflowError):  # a bound at an end of time has no room for a margin
            if is_hidden and (hint := self._sql.hint(f"r{column.position}", column, sign, constants)):
                self.stored(column)
                yield hint
