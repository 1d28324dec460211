"""One rule that watches a whole table for the ways in which loads break."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Unit
from dqkit.expr.regex import check_pattern
from dqkit.rules.base import listed
from dqkit.rules.fields import ColumnNames, Members
from dqkit.rules.formats import FORMATS
from dqkit.rules.plan import Plan, RuleTable
from dqkit.rules.signals.catalogue import Digest
from dqkit.rules.signals.measuring import Signals
from dqkit.rules.stateful import Review, Stateful
from dqkit.thresholds import Dynamic, Past

_Shape = Annotated[str, AfterValidator(lambda shape: shape if shape in FORMATS else check_pattern(shape))]


class Anomalies(Stateful):
    """The number of ways in which a period's rows are unlike earlier ones. It learns them, and expects none.

    It finds rows lost, repeated or loaded again, and in each column values that are missing, defaulted or
    stuck, or of another unit, sign, precision, case, format or clock.

    >>> r.anomalies(segments={"country": ["DE", "FR"]}, severity="weak")
    """

    kind = "anomalies"
    phrase = "anomalies in {cols}"
    usual_dimension = "consistency"
    usual_threshold = Dynamic.model_construct()
    counts = Unit.COUNT
    needs_rows = False
    variadic = True
    keeps_own_standing = True

    cols: ColumnNames = Field((), kw_only=False, title="Columns", description="None means all of them.")
    ignore: ColumnNames = Field((), title="Ignore", description="Columns that are not watched.")
    segments: dict[str, Members] = Field(
        {}, title="Segments", description="For a column, the values whose shares of the rows are watched."
    )
    formats: dict[str, _Shape] = Field(
        {}, title="Formats", description="For a column, the named format or pattern that it usually has."
    )

    def __hash__(self) -> int:
        return hash(self.metric_key)

    def describe(self) -> str:
        return f"anomalies in {listed(self.cols)}" if self.cols else "anomalies"

    def metric_fields(self) -> dict[str, Any]:
        """Each signal has a past of its own, so watching more or fewer of them restarts none."""
        return {name: value for name, value in super().metric_fields().items() if name in ("cols", "where")}

    def review(self, state: Digest, past: Past) -> Review:
        from dqkit.rules.signals.review import review

        assert isinstance(self.threshold, Dynamic)
        # A backtest keeps what it measured, which may be of columns that are now ignored.
        watched = {key: value for key, value in state.items() if key[0] not in self.ignore}
        return review(watched, past, self.threshold, takes_levels=self.severity == "weak")

    def plan(self, table: RuleTable) -> Plan:
        schema = table.schema
        chosen = schema.with_parts(list(map(schema.find, self.cols)) or None)
        # A column that is gone is for `schema` to report, and must not stop the watch on the others.
        ignored = set(schema.with_parts(schema.find(name) for name in self.ignore if schema.has(name)))
        segments = {schema.find(name): each for name, each in self.segments.items() if schema.has(name)}
        formats = {schema.find(name): each for name, each in self.formats.items() if schema.has(name)}
        watched = [column for column in dict.fromkeys(chosen) if column not in ignored]
        signals = Signals(schema.columns, watched, segments, formats, table.zone)
        return Plan(signals.needs, lambda rows, *measured: rows, state=signals.digest)

    @model_validator(mode="after")
    def _learns(self) -> Self:
        if self.by:
            raise DefinitionError.of_field("by", "anomalies watches groups through its segments.")
        if not isinstance(self.threshold, Dynamic):
            raise DefinitionError.of_field(
                "expect", "anomalies learns its limits. Give a dq.Dynamic, or nothing."
            )
        return self
