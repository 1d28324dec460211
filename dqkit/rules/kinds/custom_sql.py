"""Rules written as a query in the source's own dialect. They ignore the scope."""

from pydantic import Field

from dqkit.core.errors import MeasureError
from dqkit.core.partitions import resolve
from dqkit.expr import nodes as n
from dqkit.rules.base import RowRule, Rule
from dqkit.rules.fields import QueryText
from dqkit.rules.plan import Measurements, RuleTable


class OnQuery(Rule):
    usual_dimension = "accuracy"
    needs_rows = False
    sliceable = False
    splittable = False
    scoped = False

    query: QueryText = Field(kw_only=False, title="Query", examples=["select … from ${tableName} where …"])
    flags: QueryText | None = Field(None, title="Flags", description="SET statements for this query alone.")

    def resolved(self, sql: str, table: RuleTable) -> n.Query:
        return n.Query(resolve(sql, table.at), self.flags)

    def describe(self) -> str:
        query = " ".join(self.query.split())
        return query if len(query) <= 120 else query[:119] + "…"


class Sql(OnQuery):
    """The one number that a query returns.

    >>> r.sql("select max(amount) - min(amount) from ${tableName}", expect="< 5000")
    """

    kind = "sql"
    phrase = "{query}"

    rows: QueryText | None = Field(None, title="Problem rows", description="A query for the rows to keep.")

    @property
    def has_problem_rows(self) -> bool:
        return self.rows is not None

    def metric_fields(self) -> dict[str, object]:
        return {name: value for name, value in super().metric_fields().items() if name != "rows"}

    def plan(self, table: RuleTable) -> Measurements:
        query = self.resolved(self.query, table)
        return Measurements([table.query_number(query)], measures=(query,))

    def problems(self, table: RuleTable) -> n.Query:
        assert self.rows is not None
        return self.resolved(self.rows, table)


class SqlRows(OnQuery, RowRule):
    """A query returns no rows. Those that it does return are the bad rows.

    >>> r.sql_rows("select * from ${tableName} where amount < 0")
    """

    kind = "sql_rows"
    phrase = "{query}"

    def plan(self, table: RuleTable) -> Measurements:
        query = self.problems(table)
        violations, rows = table.query_count(query), table.query_count(n.Query("select 1 from ${tableName}"))
        if not rows:
            raise MeasureError("The table has no rows to check.")
        return Measurements([violations], [rows], measures=(query,))

    def problems(self, table: RuleTable) -> n.Query:
        return self.resolved(self.query, table)
