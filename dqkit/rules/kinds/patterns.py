"""Text that follows a pattern."""

from typing import Annotated

from pydantic import AfterValidator, Field

from dqkit.core.schema import NUMERIC, TEMPORAL, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import never
from dqkit.rules.base import ValueRule
from dqkit.rules.casts import TEXTUAL, as_text, require_type
from dqkit.rules.fields import Pattern
from dqkit.rules.formats import FORMATS, format_name
from dqkit.rules.plan import RuleTable


class Matches(ValueRule):
    """Each whole value matches a regular expression, in RE2's syntax.

    >>> r.matches("sku", "[A-Z]{2}-[0-9]+")
    """

    kind = "matches"
    phrase = "{col} matches {regex}"
    usual_dimension = "validity"
    accepts = TEXTUAL

    regex: Pattern = Field(kw_only=False, title="Pattern", examples=[r"[A-Z]{2}-\d+"])

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Not(n.Matches(as_text(self.subject(table)), self.regex))


class HasFormat(ValueRule):
    """Each value has a named format, such as email, uuid or date.

    >>> r.has_format("email", "email")
    """

    kind = "has_format"
    phrase = "{col} has the format {format}"
    usual_dimension = "validity"
    accepts = NUMERIC | TEMPORAL | {Type.TEXT}

    format: Annotated[str, AfterValidator(format_name)] = Field(
        kw_only=False, title="Format", json_schema_extra={"enum": list(FORMATS)}
    )

    def problems(self, table: RuleTable) -> n.Predicate:
        column, named = self.subject(table), FORMATS[self.format]
        if column.type in named.met_by:
            return never(column)
        require_type(column, TEXTUAL, f"the format {self.format}")
        return n.Not(n.Matches(as_text(column), named.pattern))
