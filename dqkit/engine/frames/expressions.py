"""Nodes as polars expressions."""

import json
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache

import polars as pl

from dqkit.core.schema import SPANS, Column, Part, Type, lists_around
from dqkit.engine.frames import scaled_integers, times
from dqkit.engine.runner import Setting
from dqkit.expr import nodes as n
from dqkit.expr.build import all_missing, column_under, is_zoned, parts_of, type_of
from dqkit.expr.regex import respell
from dqkit.sources.base import key

ROW_INDEX = "row"
_SIGNS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
FEW_MEMBERS = 4
_JSON_TYPES = {Type.INTEGER: pl.Int64(), Type.FLOAT: pl.Float64(), Type.BOOLEAN: pl.Boolean()}


class Expressions:
    """`marked` names the column that holds a node which was worked out beforehand."""

    def __init__(self, setting: Setting, marked: Callable[[n.Condition | n.Repeated | n.Some], str]) -> None:
        self._setting = setting
        self._marked = marked
        self._known: dict[n.Value, pl.Expr] = {}

    def reading(self, columns: Mapping[n.Value, str]) -> "Expressions":
        """For a frame in which these nodes are already columns."""
        other = Expressions(self._setting, self._marked)
        other._known = {node: pl.col(name) for node, name in columns.items()}
        return other

    def measure(self, measure: n.Measure, grouped: bool = True) -> pl.Expr:
        match measure:
            case n.Count(predicate):
                return pl.len() if predicate is None else self.value(predicate).sum()
            case n.Commonest(counted):
                return self.value(counted).drop_nulls().unique_counts().max().fill_null(0)
            case n.Duplicates((only,)):
                value = self.value(only)
                return value.count() - (value.n_unique() - value.is_null().any())
            case n.Duplicates(parts):
                keyless = self.value(all_missing(parts))
                return (~keyless).sum() - (self.struct(parts).n_unique() - keyless.any())
        value, kind = self.value(measure.value), type_of(measure.value)
        match measure.function:
            case "min" | "max":
                extreme = value.min() if measure.function == "min" else value.max()
                # A 32-bit float is the decimal that it prints as, not its nearest double.
                return extreme.cast(pl.String).cast(pl.Float64) if _is_narrow(measure.value) else extreme
            case "sum":
                if scaled_integers.can_wrap(measure):
                    return scaled_integers.wide_sum(value)
                is_whole = kind is Type.INTEGER
                total = (
                    scaled_integers.whole_sum(value, grouped) if is_whole else value.cast(pl.Float64).sum()
                )
                if kind is Type.FLOAT and (column := column_under(measure.value)) and column.scale:
                    steps = (
                        (value * 10**column.scale)
                        .round()
                        .cast(pl.Int64, wrap_numerical=True)
                        .cast(pl.Int128)
                        .sum()
                    )
                    total = (steps.cast(pl.String) + f"e-{column.scale}").cast(pl.Float64)
                return pl.when(value.count() > 0).then(total)
            case "stddev":
                return value.cast(pl.Float64).std()
        return value.cast(pl.Float64).quantile(measure.q or 0, "linear")

    def struct(self, parts: tuple[n.Value, ...]) -> pl.Expr:
        return pl.struct(self.value(part).alias(f"k{i}") for i, part in enumerate(parts))

    def repeated(self, node: n.Repeated) -> pl.Expr:
        parts = (*node.key, *node.by)
        whole = self.value(parts[0]) if len(parts) == 1 else self.struct(parts)
        repeats = ~whole.is_first_distinct() if node.spare_first else whole.is_duplicated()
        return repeats & ~self.value(all_missing(node.key))

    def value(self, node: n.Value) -> pl.Expr:
        if (known := self._known.get(node)) is None:
            known = self._known[node] = self._translate(node)
        return known

    def _translate(self, node: n.Value) -> pl.Expr:
        match node:
            case Column():
                return self._column(node)
            case n.Missing(Column(type=Type.FLOAT) as column):
                return stored(column).is_nan().fill_null(True)
            case n.Missing(value):
                return (stored(value) if isinstance(value, Column) else self.value(value)).is_null()
            case n.Compare():
                return self._compare(node)
            case n.AnyOf(parts):
                return pl.any_horizontal(map(self.value, parts))
            case n.AllOf(parts):
                return pl.all_horizontal(map(self.value, parts))
            case n.Not(predicate):
                return ~self.value(predicate)
            case n.InSet():
                return self._in_set(node)
            case n.Matches(value, pattern):
                return self.value(value).str.contains(whole_value(pattern))
            case n.When(condition, value):
                return pl.when(self.value(condition)).then(self.value(value))
            case n.Key(parts):
                return pl.when(pl.all_horizontal(self.value(each).is_not_null() for each in parts)).then(
                    self.struct(parts)
                )
            case n.Condition() | n.Repeated() | n.Some():
                return pl.col(self._marked(node))
            case n.Unmatched():
                return self._unmatched(node)
            case n.RowIndex():
                return pl.col(ROW_INDEX)
            case n.Length(Column(type=Type.LIST) as column):
                lists = stored(column) if isinstance(column, Part) else reached(column)
                return as_list(lists, column).list.len()
            case n.Length(value):
                return self.value(value).str.len_chars()
            case n.Magnitude(value):
                size = self.value(value).cast(pl.Float64).abs()
                return pl.when((size > 0) & (size < n.HUGE)).then(size.log())
            case n.Fraction(value, step):
                steps = (self.value(value).cast(pl.Float64) / step).clip(-n.EXACT, n.EXACT)
                return steps - steps.floor()
            case n.Seconds(value):
                local = self.value(value).dt.replace_time_zone(None) if is_zoned(value) else self.value(value)
                return local.dt.epoch("s").cast(pl.Float64)
            case n.AsText(column):
                return self.value(column).cast(pl.String)
            case n.AsNumber(column):
                return self._as_number(column)
            case n.AsTime(column):
                return times.from_text(self.value(column).cast(pl.String), self._setting.zone.key)
        if is_zoned(node.value):
            return times.period_of_instant(self.value(node.value), node.every, self._setting.zone.key)
        return times.period_of_naive(self.value(node.value), type_of(node.value), node.every)

    def _column(self, column: Column) -> pl.Expr:
        if column.type is Type.JSON:
            return stored(column).map_batches(_respelled, pl.String, is_elementwise=True)
        if column.type is Type.FLOAT:
            return stored(column).fill_nan(None)
        if column.type is Type.TEXT and column.native != "String":
            return stored(column).cast(pl.String)
        return stored(column).dt.convert_time_zone(self._setting.zone.key) if column.zoned else stored(column)

    def _compare(self, node: n.Compare) -> pl.Expr:
        value, scaled = self.value(node.value), type_of(node.value) in scaled_integers.TYPES
        bound = scaled_integers.bound(node, self._setting.zone.key) if scaled else pl.lit(node.constant)
        if isinstance(bound, float):
            return pl.when(value.is_not_null()).then(_SIGNS[node.sign](0, bound))
        return _SIGNS[node.sign](value, bound)  # type: ignore[no-any-return]

    def _in_set(self, node: n.InSet) -> pl.Expr:
        value, kind = self.value(node.value), type_of(node.value)
        if not node.constants:
            return pl.when(value.is_not_null()).then(False)
        if len(node.constants) <= FEW_MEMBERS or _is_narrow(node.value):
            return pl.any_horizontal(
                self._compare(n.Compare(node.value, "=", each)) for each in node.constants
            )
        if kind in scaled_integers.TYPES:
            return is_among(value.to_physical(), kind, scaled_integers.members(node.value, node.constants))
        return is_among(value, kind, pl.Series(node.constants))

    def _unmatched(self, node: n.Unmatched) -> pl.Expr:
        theirs = self._setting.runner_for(node.table).members(node.other)
        if not isinstance(node.value, n.Key):
            return ~is_among(*self._comparable(node.value, node.other, theirs), column_under(node.value))
        mine, members = list[pl.Expr](), list[pl.Expr]()
        for own, other, values in zip(
            node.value.parts, parts_of(node.other), theirs.struct.unnest(), strict=True
        ):
            value, kind, values = self._comparable(own, other, values)
            mine.append(value.alias(name := f"k{len(mine)}"))
            members.append(_fitted(value, kind, values).alias(name))
        found = pl.struct(mine).is_in(pl.struct(members).implode())
        return pl.when(self.value(node.value).is_not_null()).then(~found)

    def _comparable(
        self, mine: n.Value, other: n.Value, theirs: pl.Series
    ) -> tuple[pl.Expr, Type, pl.Series]:
        value, kind = self.value(mine), type_of(mine)
        if kind is Type.TIMESTAMP:
            return value.to_physical(), kind, scaled_integers.rescaled(theirs, other, mine)
        if _is_narrow(mine) or theirs.dtype in (pl.Float32, pl.Float16):
            return value.cast(pl.Float32), Type.FLOAT, theirs.cast(pl.Float32)
        return value, kind, theirs

    def _as_number(self, column: Column) -> pl.Expr:
        value = self.value(column)
        if column.type is Type.BOOLEAN:
            return value.cast(pl.Float64)
        if column.type in SPANS:
            ticks, step = value.to_physical(), int(10 ** abs(column.scale - 6))
            return (
                (ticks // step) + (ticks % step) / step if column.scale > 6 else ticks.cast(pl.Float64) * step
            )
        number = value.str.strip_chars(" ").cast(pl.Float64, strict=False)
        return pl.when(value.str.contains(whole_value(n.NUMBER_TEXT))).then(number)


def stored(column: Column) -> pl.Expr:
    return pl.col(key(column))


def reached(column: Column, wanted: pl.DataType | None = None) -> pl.Expr:
    """A field, from the column or the elements that hold it. Of JSON, only what is `wanted` is decoded."""
    is_encoded = column.is_json and not lists_around(column)
    wanted = wanted or (_decoded_type(column) if is_encoded else None)
    if isinstance(column, Part) and column.step is not None:
        whole = reached(column.parent, wanted and pl.Struct({column.step: wanted}))
        if column.step != "*" and not column.step.startswith("^"):
            return whole.struct.field(column.step)
        # polars would expand such a name.
        names = [column.step] if wanted else [each.name for each in column.parent.inner]
        return whole.struct.rename_fields([f"f{at}" for at in range(len(names))]).struct.field(
            f"f{names.index(column.step)}"
        )
    return stored(column).str.json_decode(wanted) if wanted else stored(column)


def _decoded_type(column: Column) -> pl.DataType:
    if column.type is Type.LIST:
        return pl.List(_decoded_type(column.inner[0]))
    if column.type is Type.STRUCT:
        return pl.Struct({each.name: _decoded_type(each) for each in column.inner})
    return _JSON_TYPES.get(column.type, pl.String())


def _respelled(documents: pl.Series) -> pl.Series:
    """Equal JSON in one spelling."""
    return pl.Series(
        [each and json.dumps(json.loads(each), sort_keys=True) for each in documents], dtype=pl.String
    )


def as_list(value: pl.Expr, column: Column) -> pl.Expr:
    return value.arr.to_list() if column.native == "Array" else value


@lru_cache(maxsize=1024)
def whole_value(pattern: str) -> str:
    spelled = respell(pattern, lambda token: f"(?-u:{token})" if token in (r"\b", r"\B") else token)
    return rf"\A(?:{spelled})\z"


def is_among(value: pl.Expr, kind: Type, members: pl.Series, column: Column | None = None) -> pl.Expr:
    """Members that are already of the type of the value, or of its `column`, are hashed just once."""
    same_integers = column and kind is Type.INTEGER and column.native == str(members.dtype)
    if same_integers or (kind is Type.TEXT and members.dtype == pl.String):
        return value.is_in(members.drop_nulls().implode())
    return value.is_in(_fitted(value, kind, members).drop_nulls().implode())


def _fitted(value: pl.Expr, kind: Type, members: pl.Series) -> pl.Expr:
    """Members in the value's own type, and missing where it cannot hold them."""
    written = pl.lit(members)
    fitted = written.cast(pl.dtype_of(value), strict=False)
    return (
        fitted
        if kind is Type.TEXT
        else pl.when(fitted.cast(members.dtype, strict=False) == written).then(fitted)
    )


def _is_narrow(value: n.Value) -> bool:
    if isinstance(value, n.When):
        return _is_narrow(value.value)
    return isinstance(value, Column) and value.native in ("Float32", "Float16")
