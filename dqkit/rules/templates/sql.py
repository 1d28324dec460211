"""Users' own templates: named SQL with parameters."""

import re
from collections.abc import Mapping
from decimal import Decimal
from math import isfinite
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from dqkit.core import constructors
from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import depends_on_time
from dqkit.core.schema import ANY_TYPE, Type
from dqkit.rules.base import Dimension, Rule
from dqkit.rules.fields import Expectation, QueryText
from dqkit.rules.templates.making import MakesRules

COLUMN = "column"
_PLACEHOLDER = re.compile(r"\$\{(?!tableName\})([^\W\d]\w*)\}")
_PIECES = re.compile(r"""(--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|`[^`]*`)""", re.DOTALL)

Value = bool | int | float | str


class SqlTemplate(constructors.SqlTemplateInit, MakesRules, Definition):
    """A template of your own: a named query that makes rules.

    `${tableName}` is the table, `${column}` the chosen field, and any other `${name}` a parameter.

    >>> dq.SqlTemplate("negatives", "select count(*) from ${tableName} where ${column} < 0", expect="= 0")
    """

    category: ClassVar[str] = "Custom templates"
    kind: ClassVar[str] = "sql"
    accepts: ClassVar[frozenset[Type]] = ANY_TYPE

    name: str = Field(kw_only=False, min_length=1, max_length=200, title="Name")
    query: QueryText = Field(
        kw_only=False,
        title="Query",
        examples=["select count(*) from ${tableName} where ${column} < ${least}"],
    )
    parameters: dict[str, Value | list[Value] | None] = Field(
        {}, title="Parameters", description="Their default values."
    )
    flags: QueryText | None = Field(None, title="Flags", description="SET statements for this query alone.")
    rows: QueryText | None = Field(None, title="Problem rows", description="A query for the rows to keep.")
    dimension: Dimension = Field("accuracy", title="Dimension")
    expect: Expectation = Field(None, title="Default threshold")
    description: str | None = Field(None, title="Description")

    @model_validator(mode="after")
    def _parameters_fit(self) -> Self:
        if unused := [name for name in self.parameters if name not in self.placeholders]:
            raise DefinitionError.of_field("parameters", f"The query has no ${{{unused[0]}}}.")
        if taken := [name for name in self.placeholders if name in Rule.model_fields]:
            raise DefinitionError.of_field("query", f"{taken[0]} is an option of every rule. Rename it.")
        return self

    def __hash__(self) -> int:
        return hash((self.name, self.query))

    @property
    def id(self) -> str:
        return self.name

    title = id

    @property
    def placeholders(self) -> list[str]:
        found = _PLACEHOLDER.finditer(f"{self.query}\n{self.rows or ''}")
        return list(dict.fromkeys(each[1] for each in found if not depends_on_time(each[0])))

    @property
    def level(self) -> Literal["table", "field"]:
        return "field" if COLUMN in self.placeholders else "table"

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(
            name for name in self.placeholders if name != COLUMN and self.parameters.get(name) is None
        )

    @property
    def can_retain(self) -> bool:
        return self.rows is not None

    @property
    def threshold(self) -> str:
        return self.expect.describe() if self.expect else "yours"

    def make(self, cols: tuple[str, ...], options: dict[str, Any]) -> list[Rule]:
        if len(cols) != (self.level == "field" and COLUMN not in options):
            raise DefinitionError(f"{self.name!r} takes {'one' if self.level == 'field' else 'no'} column.")
        given = {name: options.pop(name) for name in self.placeholders if name in options}
        values = self.parameters | given | dict(zip([COLUMN], cols, strict=False))
        if lacking := [name for name in self.placeholders if values.get(name) is None]:
            raise DefinitionError.of_field(lacking[0], f"The template {self.name!r} needs {lacking[0]}=.")
        fields = {
            "query": _filled(self.query, values),
            "rows": self.rows and _filled(self.rows, values),
            "name": f"{self.name}: {values[COLUMN]}" if COLUMN in values else self.name,
            "dimension": None if self.dimension == "accuracy" else self.dimension,
        }
        shared = {"flags": self.flags, "expect": self.expect, "description": self.description}
        return [Rule.kinds[self.kind].from_data(fields | shared | options)]

    def made(self, rule: Rule) -> bool:
        """Whether a rule's query is this one, with whatever parameters."""
        query, at = getattr(rule, "query", ""), 0
        first, *rest = _PLACEHOLDER.split(self.query)[::2]
        return query.startswith(first) and all((at := query.find(part, at)) >= 0 for part in rest)


def _filled(query: str, values: Mapping[str, Any]) -> str:
    """Each value is written to suit where it stands: in a string, a quoted name, or bare."""

    def fill(piece: str, quote: str) -> str:
        return _PLACEHOLDER.sub(
            lambda found: _spelled(found[1], values[found[1]], quote) if found[1] in values else found[0],
            piece,
        )

    pieces = _PIECES.split(query)
    return "".join(
        fill(piece, "") if i % 2 == 0 else fill(piece, piece[0]) if piece[0] in "'\"`" else piece
        for i, piece in enumerate(pieces)
    )


def _spelled(name: str, value: Any, quote: str) -> str:
    if isinstance(value, list | tuple) and not quote:
        return ", ".join(_spelled(name, each, quote) for each in value)
    text = str(value)
    # Databases disagree on whether a backslash escapes, so no spelling of it is safe on all.
    if "\\" in text or "${tableName}" in text:
        raise DefinitionError.of_field(name, f"{name} cannot hold a backslash or ${{tableName}}.")
    if quote:
        return text.replace(quote, quote * 2)
    if name == COLUMN:
        if not re.fullmatch(r"[^\W\d]\w*", text):
            raise DefinitionError.of_field(
                name,
                f"The column {text!r} needs quotes. In the template, put the source's around ${{column}}.",
            )
        return text
    if isinstance(value, int) or (isinstance(value, float | Decimal) and isfinite(value)):
        # After a minus sign, a second one would start a comment.
        return f"({text})" if value < 0 else text
    return "'" + text.replace("'", "''") + "'"
