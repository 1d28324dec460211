"""Agreement with another table."""

from datetime import datetime
from decimal import Decimal
from math import inf, isclose, isfinite, isinf
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from dqkit.core.errors import DefinitionError, DqError, MeasureError
from dqkit.core.numbers import Number, Unit, exact, format_value, plural
from dqkit.core.periods import moment
from dqkit.core.schema import NUMERIC, SCALAR, SPANS, Column, Type
from dqkit.core.tables import table_name
from dqkit.expr import nodes as n
from dqkit.expr.build import any_of
from dqkit.rules.base import NONE_EXPECTED, AnyRule, RowRule, Rule, listed
from dqkit.rules.casts import TEXTUAL, as_text
from dqkit.rules.fields import KeyColumns, OtherColumns, OtherTable, Role
from dqkit.rules.kinds.statistics import Mean, Stddev, Sum
from dqkit.rules.plan import GroupKey, Measurements, Plan, RuleTable
from dqkit.thresholds import Fixed, as_threshold

Groups = dict[GroupKey, tuple[GroupKey, Number | DqError]]
_ROUNDING = 1e-12
_SIGNS: tuple[n.Sign, ...] = (">", "<")


class References(RowRule):
    """Each value, or each key of several columns, is found in another table. A key with a gap is skipped.

    >>> r.references("customer_id", "customers.parquet", "id")
    >>> r.references(["order_id", "line"], "lines.parquet")
    """

    kind = "references"
    phrase = "{col} is found in {other_table}"
    usual_dimension = "consistency"
    accepts = SCALAR

    col: KeyColumns = Field(kw_only=False, title="Column", description="Or the columns that make a key.")
    other_table: OtherTable = Field(kw_only=False, title="Other table")
    other_col: OtherColumns = Field(
        None, kw_only=False, title="Its column", description="If it is not named as this one is."
    )

    def describe(self) -> str:
        theirs = listed(self.other_col or self.col)
        return f"{listed(self.col)} is found in {theirs} of {table_name(self.other_table)}"

    def problems(self, table: RuleTable) -> n.Predicate:
        columns, other = self._key(table, self.col), table.other(self.other_table)
        pairs = map(_comparable, columns, self._key(other, self.other_col or self.col))
        mine, theirs = (side[0] if len(side) == 1 else n.Key(side) for side in zip(*pairs, strict=True))
        return n.Unmatched(mine, self.other_table, theirs)

    def skips(self, table: RuleTable) -> n.Predicate:
        return any_of(map(n.Missing, self._key(table, self.col)))

    def _key(self, table: RuleTable, names: str | tuple[str, ...]) -> list[Column]:
        return [self.column(table, name) for name in _several(names)]

    @model_validator(mode="after")
    def _keys_pair_up(self) -> Self:
        if self.other_col and len(_several(self.other_col)) != (width := len(_several(self.col))):
            raise DefinitionError.of_field(
                "other_col", f"Give {plural(width, 'column')}, as this table's key has."
            )
        return self


def _several(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


def _comparable(mine: Column, theirs: Column) -> tuple[n.Value, n.Value]:
    types = {mine.type, theirs.type}
    if types <= SPANS:
        return n.AsNumber(mine), n.AsNumber(theirs)
    if types <= NUMERIC or (len(types) == 1 and mine.zoned == theirs.zoned):
        return mine, theirs
    if types <= TEXTUAL:
        return as_text(mine), as_text(theirs)
    raise MeasureError(
        f"{mine.name!r} holds {mine.native} values and the other table's {theirs.name!r} holds "
        f"{theirs.native}, so they cannot be compared. Convert one of them."
    )


def _by_spelling(side: Measurements, zone: ZoneInfo) -> Groups:
    groups = zip(side.group_keys(), side.values, strict=True) if side.keys else ()
    return {tuple(_spelled(part, zone) for part in key): (key, value) for key, value in groups}


def _spelled(part: Any, zone: ZoneInfo) -> str | None:
    """Two tables may hold one group in different types: 7, 7.0 and "7", or a date and its midnight."""
    if isinstance(part, datetime):
        local = moment(part, zone) if part.tzinfo else part
        return str(local.replace(tzinfo=None)).removesuffix(" 00:00:00") + " again" * local.fold
    if isinstance(part, int | float | Decimal):
        digits = f"{Decimal(exact(part or 0)):f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return None if part is None else str(part)


class _Magnitude(Sum):
    """The sum of absolute values, by which the rounding of a sum of floats goes. Exact types have none."""

    def plan(self, table: RuleTable) -> Plan:
        column = self.subject(table)
        if column.type not in (Type.FLOAT, Type.TEXT):
            return Plan((), lambda rows: 0.0)
        value = column if column.type is Type.FLOAT else n.AsNumber(column)
        gains, losses = (n.Aggregate("sum", n.When(n.Compare(value, sign, 0.0), value)) for sign in _SIGNS)
        return Plan((gains, losses), lambda rows, gained, lost: (gained or 0.0) - (lost or 0.0))


def _with_noise(table: RuleTable, metric: Rule) -> tuple[Measurements, dict[GroupKey, float]]:
    """Also, for each group, the gap that adding the same floats in another order can make."""
    if not isinstance(metric, Sum | Mean | Stddev):
        return table.read([metric])[0], {}
    magnitude = _Magnitude(col=metric.col, expr=metric.expr, where=metric.where, by=metric.by)
    measured, sizes = table.read([metric, magnitude])
    return measured, {
        tuple(_spelled(part, table.zone) for part in key): _ROUNDING * size / (1 if metric.additive else rows)
        for key, size, rows in zip(sizes.group_keys(), sizes.values, sizes.rows, strict=True)
        if rows and isinstance(size, float) and isfinite(size)
    }


def _plain_metric(metric: Rule) -> Rule:
    if metric.kind == "reconcile":
        raise ValueError("Give a metric of one table, such as r.row_count(), not another reconcile.")
    if metric.by or metric.expect:
        raise ValueError("Give by= and expect= to reconcile itself, not to the metric inside it.")
    return metric


class Reconcile(Rule):
    """How far a metric is from the same metric on another table. It expects no difference.

    >>> r.reconcile(r.sum("amount"), "ledger.parquet", expect="< 0.1%")
    """

    kind = "reconcile"
    phrase = "gap in {metric} to {other_table}"
    usual_dimension = "consistency"
    usual_threshold = NONE_EXPECTED
    splittable = False

    metric: Annotated[AnyRule, AfterValidator(_plain_metric), Role.METRIC] = Field(
        kw_only=False, title="Metric"
    )
    other_table: OtherTable = Field(kw_only=False, title="Other table")
    other_scope: str | None = Field(
        None, title="Its scope", description="If not this table's. NOTAPARTITIONTABLE is all of it."
    )
    relative: bool = Field(False, title="As a share", description="Of the other table's value.")

    @model_validator(mode="before")
    @classmethod
    def _percent_means_relative(cls, data: Any) -> Any:
        expect = data.get("expect")
        if isinstance(expect, str | Fixed) and "%" in as_threshold(expect).normal:
            return {"relative": True} | data
        return data

    @property
    def unit(self) -> Unit:
        if self.relative:
            return Unit.SHARE
        return Unit.COUNT if self.metric.unit is Unit.VIOLATIONS else self.metric.unit

    def describe(self) -> str:
        return f"gap in {self.metric.label} to {table_name(self.other_table)}"

    def plan(self, table: RuleTable) -> Measurements:
        where = " and ".join(f"({each}\n)" for each in (self.where, self.metric.where) if each)
        metric = self.metric.replace(by=self.by, where=where or None)
        mine, my_noise = _with_noise(table, metric)
        theirs, their_noise = _with_noise(
            table.other(self.other_table, self.other_scope or table.scope), metric
        )
        noise = {group: max(my_noise.get(group, 0), size) for group, size in (my_noise | their_noise).items()}
        # A side without keys is an error, or has no rows to group.
        ungrouped = [side.values[0] for side in (mine, theirs) if not side.keys]
        numbers = [value for value in ungrouped if not isinstance(value, DqError)]
        if len(numbers) < len(ungrouped):
            here, there = (0 if side.keys else side.values[0] for side in (mine, theirs))
            return Measurements([self._gap(here, there)])
        if len(numbers) == 2:
            note = "{} here and {} there".format(*(format_value(each, metric.unit) for each in numbers))
            return Measurements([self._gap(numbers[0], numbers[1], noise.get((), 0))], note=note)
        return self._gaps_by_group(_by_spelling(mine, table.zone), _by_spelling(theirs, table.zone), noise)

    def _gaps_by_group(self, here: Groups, there: Groups, noise: dict[GroupKey, float]) -> Measurements:
        absent = ((), 0 if self.metric.additive else MeasureError("The group is in only one of the tables."))
        both = there | here
        gaps = [
            self._gap(here.get(each, absent)[1], there.get(each, absent)[1], noise.get(each, 0))
            for each in both
        ]
        keys = [[key[i] for key, _ in both.values()] for i in range(len(self.by))]
        return Measurements(gaps, [None] * len(gaps), [0] * len(gaps), keys)

    def _gap(self, mine: Number | DqError, theirs: Number | DqError, noise: float = 0) -> Number | DqError:
        if isinstance(mine, DqError):
            return mine
        if isinstance(theirs, DqError):
            return theirs.prefixed("In the other table: ")
        if isinstance(mine, float) or isinstance(theirs, float):
            # Adding the same floats in another order changes the last digits, which is no difference.
            if isclose(mine, theirs, rel_tol=_ROUNDING, abs_tol=noise):
                return 0.0
            if isinf(mine) or isinf(theirs):
                return inf
            mine, theirs = float(mine), float(theirs)
        gap = abs(Decimal(exact(mine)) - exact(theirs))
        if self.relative:
            return float(gap / abs(Decimal(exact(theirs)))) if theirs else inf if gap else 0.0
        return type(mine)(gap) if type(mine) is type(theirs) else gap
