"""How far a column's distribution has moved from a reference table's."""

from pydantic import Field

from dqkit.core.errors import MeasureError
from dqkit.core.tables import table_name
from dqkit.rules.base import OnColumn
from dqkit.rules.bins import BINNED, cut, is_comparable
from dqkit.rules.fields import OtherTable
from dqkit.rules.plan import Plan, RuleTable
from dqkit.thresholds import Fixed


class Drift(OnColumn):
    """The population stability index against a reference table: under 0.1 is steady, over 0.25 has moved.

    Missing and new values count, and a move that chance explains is 0.

    >>> r.drift("amount", "last_month.parquet", expect="< 0.25")
    """

    kind = "drift"
    phrase = "drift of {col}"
    usual_dimension = "consistency"
    accepts = BINNED
    usual_threshold = Fixed.model_construct(normal="< 0.1", critical="> 0.25")

    reference: OtherTable = Field(kw_only=False, title="Reference table", description="All of it is used.")
    bins: int = Field(10, ge=2, le=100, title="Bins", description="For numbers and times.")

    def describe(self) -> str:
        return f"{super().describe()} from {table_name(self.reference)}"

    def plan(self, table: RuleTable) -> Plan:
        column, reference = self.subject(table), table.other(self.reference)
        usual = self.subject(reference)
        if not is_comparable(column, usual) and "Null" not in (column.native, usual.native):
            raise MeasureError(f"{column.name!r} holds {column.type} values in only one of the two tables.")
        (bins,) = cut(reference, [usual], self.bins)

        def index(rows: int, *measured: int) -> float:
            if not rows:
                raise MeasureError("No row meets the rule's where.")
            psi, _, is_significant = bins.judge(bins.counts(rows, *measured), len(table.schema))
            return psi if is_significant else 0.0

        return Plan(bins.needs(column, table), index)
