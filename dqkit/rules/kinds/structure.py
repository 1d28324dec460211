"""The columns that a table has."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from dqkit.core.arguments import Takes
from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Unit
from dqkit.core.schema import ANY_TYPE, NUMERIC, Column, Part, Schema, Type, outermost
from dqkit.rules.base import NONE_EXPECTED, Rule, listed
from dqkit.rules.fields import column_name
from dqkit.rules.plan import Measurements, RuleTable
from dqkit.thresholds import Threshold

_FITTING = {kind.value: frozenset({kind}) for kind in Type} | {
    "number": NUMERIC,
    "any": ANY_TYPE,
    "absent": frozenset(),
}
_SYNONYMS = {
    r"u?int[0-9]*|(big|small|tiny)int": "integer",
    r"float[0-9]*|double|real": "float",
    r"numeric": "number",
    r"str|string|utf8|varchar|category|categorical|enum": "text",
    r"bool": "boolean",
    r"datetime[0-9]*": "timestamp",
    r"timedelta[0-9]*|interval": "duration",
    r"array": "list",
    r"dict": "struct",
    r"jsonb": "json",
    r"uuid": "text",
    r"none": "any",
}


def _type_word(written: Any) -> str:
    """One word for a type given as Python's, polars', pandas' or SQL's name for it."""
    word = re.split(r"[(\[]", getattr(written, "__name__", str(written)))[0].strip().lower()
    word = next((plain for spellings, plain in _SYNONYMS.items() if re.fullmatch(spellings, word)), word)
    if word not in _FITTING:
        raise ValueError(f"{written!r} is not a column type. Choose from {', '.join(_FITTING)}.")
    return word


def _columns(columns: Any) -> Any:
    is_list = isinstance(columns, Iterable) and not isinstance(columns, str | Mapping)
    named = dict.fromkeys(columns) if is_list else columns
    return (
        {column_name(name): _type_word(kind) for name, kind in named.items()}
        if isinstance(named, Mapping)
        else named
    )


_Columns = Annotated[dict[str, str], BeforeValidator(_columns), Takes(Mapping[Any, Any] | Iterable[Any])]


class OnSchema(Rule):
    """A count of columns, which reads no rows."""

    usual_dimension = "consistency"
    usual_threshold: ClassVar[Threshold | None] = NONE_EXPECTED
    counts = Unit.COUNT
    needs_rows = False
    sliceable = False
    splittable = False
    scoped = False


class HasSchema(OnSchema):
    """The number of columns that are absent or of another type. It expects none.

    >>> r.schema({"order_id": "integer", "amount": "number", "email": "text"})
    """

    kind = "schema"
    phrase = "columns that differ from the schema"

    columns: _Columns = Field(
        kw_only=False, min_length=1, title="Columns", description=f"Each name's type: {', '.join(_FITTING)}."
    )
    exact: bool = Field(False, title="No other columns", description="Count other columns as differences.")
    ordered: bool = Field(False, title="In this order", description="Count columns that are out of order.")

    def __hash__(self) -> int:
        return hash(self.metric_key)

    def plan(self, table: RuleTable) -> Measurements:
        differences = list(self._differences(table.schema))
        return Measurements([len(differences)], note=listed(tuple(differences)))

    def _differences(self, schema: Schema) -> Iterator[str]:
        seen: dict[Column, None] = {}
        for name, wanted in self.columns.items():
            if wanted == "absent":
                yield from [f"{name} is there"] * (schema.has(name) and not self.exact)
                continue
            column = None
            with suppress(MeasureError):
                column = schema.find(name) if schema.has(name) else None
            if column is None:
                yield f"{name} is absent"
                continue
            seen[column] = None
            if not _fits(column, _FITTING[wanted], schema):
                yield f"{name} is {column.type} instead of {wanted}"
        if self.exact:
            yield from (f"{column.name} is extra" for column in _extra(schema, seen))
        if self.ordered:
            pairs = pairwise(map(outermost, seen))
            yield from (f"{b.name} is before {a.name}" for a, b in pairs if b.position < a.position)

    def metric_fields(self) -> dict[str, Any]:
        return super().metric_fields() | ({"ordered": list(self.columns)} if self.ordered else {})


def _fits(column: Column, types: frozenset[Type], schema: Schema) -> bool:
    """A column with no values and no type of its own contradicts no type."""
    if column.type in types or column.basic_type in types or column.is_untyped:
        return True
    return schema.opened(column).type in types


def _extra(schema: Schema, named: Iterable[Column]) -> list[Column]:
    """Inside a column, fields count only beside one that is named."""
    known, entered = set[int](), set[int]()
    for column in named:
        known.add(column.position)
        while isinstance(column, Part):
            column = column.parent
            entered.add(column.position)
    inside = schema.with_parts(each for each in schema if each.position in entered)
    beside = [each for each in inside if isinstance(each, Part) and each.parent.position in entered]
    return [
        each for each in (*schema, *beside) if each.position not in known and each.position not in entered
    ]


class ColumnCount(OnSchema):
    """The number of columns.

    >>> r.column_count(expect="= 12")
    """

    kind = "column_count"
    phrase = "column count"
    usual_threshold = None

    def plan(self, table: RuleTable) -> Measurements:
        return Measurements([len(table.schema)])
