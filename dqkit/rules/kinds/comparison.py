"""The same rows as another table."""

from typing import Annotated, Any

from pydantic import Field, PlainValidator

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Unit, plural
from dqkit.core.tables import table_name
from dqkit.expr.matching import match, read_tolerance
from dqkit.rules.base import NONE_EXPECTED, Rule, listed
from dqkit.rules.fields import ColumnNames, OtherTable
from dqkit.rules.plan import Measurements, RuleTable
from dqkit.thresholds import Fixed


def _tolerances(given: Any) -> Any:
    for each in given.values() if isinstance(given, dict) else [given] * (given is not None):
        read_tolerance(each)
    return given


class Compare(Rule):
    """The number of rows added, removed or changed against another table. It expects none.

    >>> r.compare("yesterday.parquet", on="order_id", tolerance={"amount": 0.01}, expect="< 1%")
    """

    kind = "compare"
    phrase = "rows that differ from {other_table}"
    usual_dimension = "consistency"
    usual_threshold = NONE_EXPECTED
    sliceable = False
    splittable = False

    other_table: OtherTable = Field(kw_only=False, title="Other table")
    on: ColumnNames = Field((), title="Key", description="None means whole rows.")
    tolerance: Annotated[dict[str, float | str] | float | str | None, PlainValidator(_tolerances)] = Field(
        None, title="Tolerance", description="A number or a share like 1%, for all numbers or by column."
    )
    columns: ColumnNames = Field((), title="Only these columns")
    ignore: ColumnNames = Field((), title="Not these columns")
    other_scope: str | None = Field(
        None, title="Its scope", description="If not this table's. NOTAPARTITIONTABLE is all of it."
    )

    @property
    def unit(self) -> Unit:
        """A threshold in percent judges the share of the rows that either table has."""
        return Unit.SHARE if isinstance(self.expect, Fixed) and "%" in self.expect.normal else Unit.COUNT

    def metric_fields(self) -> dict[str, Any]:
        return super().metric_fields() | ({"relative": True} if self.unit is Unit.SHARE else {})

    def __hash__(self) -> int:
        return hash(self.metric_key)

    def describe(self) -> str:
        return f"rows that differ from {table_name(self.other_table)}"

    def plan(self, table: RuleTable) -> Measurements:
        old = table.other(self.other_table, self.other_scope or table.scope)
        matching = match(old.schema, table.schema, self.on, self.tolerance, self.columns, self.ignore)
        if lost := listed(tuple(column.name for column in matching.only_old)):
            raise MeasureError(f"Only the other table has {lost}. To compare the rest, give it as ignore=.")
        found = table.differences_from(old, matching)
        differing = found.added + found.removed + found.changed
        if not differing + found.same:
            raise MeasureError("Neither table has rows to compare.")
        notes = [f"{found.added:,} added, {found.removed:,} removed and {found.changed:,} changed"] * bool(
            differing
        )
        notes += [plural(found.duplicate_keys, "duplicate key")] * bool(found.duplicate_keys and self.on)
        notes += [f"{column.name} is new" for column in matching.only_new]
        rows = differing + found.same
        return Measurements(
            [differing / rows if self.unit is Unit.SHARE else differing], [rows], note=listed(tuple(notes))
        )
