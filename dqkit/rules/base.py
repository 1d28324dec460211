"""A rule is a metric, a threshold and labels. The options that all kinds share are declared here."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import length_hint
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_validator

from dqkit.core.arguments import Takes
from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.numbers import Unit
from dqkit.core.partitions import calls_clock, depends_on_time
from dqkit.core.schema import ANY_TYPE, Column, Type
from dqkit.expr import nodes as n
from dqkit.rules.casts import require_type
from dqkit.rules.fields import (
    MOST_MEMBERS,
    ColumnName,
    ColumnNames,
    ConditionText,
    Expectation,
    FormulaText,
    Labels,
    OptionalColumn,
)
from dqkit.rules.plan import Measurements, Plan, RuleTable
from dqkit.rules.python import readable
from dqkit.thresholds import Fixed, Threshold

Severity = Literal["strong", "weak"]
Dimension = Literal["completeness", "uniqueness", "validity", "accuracy", "consistency", "timeliness"]

METRIC_KEY_VERSION = 1
NONE_EXPECTED = Fixed.model_construct(normal="= 0")
UNVETTED = "_unvetted"
"""Where a rule from a file keeps its `other_tables.Unvetted`. It is no field, so no file can set it."""
_LABELS = frozenset({"expect", "severity", "name", "description", "dimension", "enabled", "retain"})


class Rule(Definition):
    """A kind sets `kind`, the class variables that differ, its own fields, and `plan`."""

    kinds: ClassVar[dict[str, type["Rule"]]] = {}

    kind: ClassVar[str]
    phrase: ClassVar[str]
    """What reports call the rule, with its fields in braces."""
    usual_dimension: ClassVar[Dimension]
    accepts: ClassVar[frozenset[Type]] = ANY_TYPE
    usual_threshold: ClassVar[Threshold | None] = None
    counts: ClassVar[Unit] = Unit.NUMBER
    additive: ClassVar[bool] = False
    """Whether no rows make a value of 0, as for a count or sum."""
    needs_rows: ClassVar[bool] = True
    """Whether an empty table or partition is an error."""
    sliceable: ClassVar[bool] = True
    """Whether the kind takes `where` and `by`."""
    splittable: ClassVar[bool] = True
    """Whether one scan grouped by period gives what a scan of each period would."""
    scoped: ClassVar[bool] = True
    """Whether the scope changes what is measured."""

    expect: Expectation = Field(
        None, title="Expect", description="The threshold. Without one, a row rule expects no violations."
    )
    severity: Severity = Field("strong", title="Severity", description="A strong rule blocks by default.")
    where: ConditionText | None = Field(
        None,
        title="Only rows where",
        description="A SQL condition, or in Python a polars expression.",
        examples=["status = 'paid'"],
    )
    by: ColumnNames = Field((), title="For each", description="Judge each group of these columns by itself.")
    name: str | None = Field(None, title="Name", description="Shown in place of the generated one.")
    description: str | None = Field(None, title="Description", description="Why the rule exists.")
    dimension: Dimension | None = Field(None, title="Dimension", description="If not the kind's usual one.")
    enabled: bool = Field(True, title="Enabled", description="A disabled rule is skipped.")
    retain: bool = Field(False, title="Keep problem rows", description="A monitor stores them on failure.")

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" in cls.__dict__:
            Rule.kinds[cls.kind] = cls

    @classmethod
    def call_name(cls) -> str:
        return f"r.{cls.kind}"

    @classmethod
    def field_order(cls) -> list[str]:
        return sorted(super().field_order(), key=Rule.model_fields.__contains__)

    def plan(self, table: RuleTable) -> Plan | Measurements:
        """The measures to take in a shared scan or, for a kind that cannot share one, its measurements."""
        raise NotImplementedError

    def problems(self, table: RuleTable) -> n.Predicate | n.Query:
        """The rows behind a failure, before `where`. Only kinds that have such rows define this."""
        raise NotImplementedError

    def as_measured(self, measurements: Measurements) -> Self:
        """The rule to judge by, for a kind that learns its unit only by measuring."""
        return self

    @property
    def has_problem_rows(self) -> bool:
        return type(self).problems is not Rule.problems

    @property
    def unit(self) -> Unit:
        return self.counts

    @property
    def threshold(self) -> Threshold | None:
        return self.expect or self.usual_threshold

    @property
    def needs_history(self) -> bool:
        return self.threshold is not None and self.threshold.needs_history

    @property
    def quality_dimension(self) -> Dimension:
        return self.dimension or self.usual_dimension

    @property
    def reads_clock(self) -> bool:
        """Whether the run's time changes the value, even on the same rows."""
        texts = (value for value in self.metric_fields().values() if isinstance(value, str))
        return any(depends_on_time(text) or calls_clock(text) for text in texts)

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Those in its `col` or `cols`."""
        names = vars(self).get("col") or vars(self).get("cols", ())
        return (names,) if isinstance(names, str) else names

    @cached_property
    def counts_elements(self) -> bool:
        """Whether a list's elements take the place of the rows in its result."""
        own = ("by", "cols") if self.unit is Unit.VIOLATIONS else ("by", "cols", "col", "expr", "condition")
        return self.kind != "anomalies" and any("[]" in str(vars(self).get(name)) for name in own)

    @cached_property
    def label(self) -> str:
        if self.name:
            return self.name
        where = f" where {self.where}" if self.where else ""
        return readable(self.describe() + where) + (f" by {', '.join(self.by)}" if self.by else "")

    def describe(self) -> str:
        return self.phrase.format_map({name: listed(value) for name, value in self.__dict__.items()})

    def metric_fields(self) -> dict[str, Any]:
        """The given fields that change what is measured."""
        return {name: value for name, value in self.given().items() if name not in _LABELS}

    @cached_property
    def metric_key(self) -> str:
        """History is kept under this, so it outlives edits to the name, threshold or severity."""
        fields = [METRIC_KEY_VERSION, self.kind, self.metric_fields()]
        spelled = json.dumps(
            fields, sort_keys=True, default=lambda part: getattr(part, "metric_key", repr(part))
        )
        return hashlib.sha256(spelled.encode()).hexdigest()[:24]

    def column(self, table: RuleTable, name: str) -> Column:
        return require_type(table.schema.find(name), self.accepts, self.kind)

    def guarded(self, sql: str) -> str:
        """`where` may be what makes an expression safe to evaluate, as before a cast."""
        return f"CASE WHEN ({self.where}\n) THEN ({sql}\n) END" if self.where else sql

    def groups(self, table: RuleTable) -> tuple[Column, ...]:
        return tuple(map(table.schema.find, self.by))

    def to_data(self) -> dict[str, Any]:
        return {"kind": self.kind} | super().to_data()

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some of the constructor's arguments changed, by name."""
        changed, mark = super().replace(**changes), self.__dict__.get(UNVETTED)
        return changed.model_copy(update={UNVETTED: mark}) if mark else changed

    def given(self) -> dict[str, Any]:
        given = super().given()
        if len(self.by) == 1:
            given["by"] = self.by[0]
        return {name: given[name] for name in sorted(given, key=Rule.model_fields.__contains__)}

    @field_validator("where", "by")
    @classmethod
    def _only_if_sliceable(cls, value: Any, info: ValidationInfo) -> Any:
        if value and not cls.sliceable:
            raise ValueError(f"{cls.kind} is not measured row by row, so it takes no {info.field_name}.")
        return value

    @model_validator(mode="after")
    def _options_fit_the_metric(self) -> Self:
        if self.retain and not self.has_problem_rows:
            raise DefinitionError.of_field("retain", f"This {self.kind} rule has no problem rows to keep.")
        try:
            if self.expect:
                self.expect.check_unit(self.unit)
        except ValueError as error:
            raise DefinitionError.of_field("expect", str(error)) from None
        return self


class RowRule(Rule):
    """Its value counts the rows that `problems` picks."""

    counts: ClassVar[Unit] = Unit.VIOLATIONS
    usual_threshold: ClassVar[Threshold | None] = NONE_EXPECTED
    additive: ClassVar[bool] = True

    def plan(self, table: RuleTable) -> Plan | Measurements:
        broken = self.problems(table)
        assert not isinstance(broken, n.Query)
        return Plan((n.Count(broken),), skips=self.skips(table))

    def skips(self, table: RuleTable) -> n.Predicate | None:
        return None


class OnColumn(Rule):
    col: Annotated[ColumnName, Takes(Labels)] = Field(kw_only=False, title="Column")

    @classmethod
    def from_arguments(cls, data: Mapping[str, Any]) -> Self | list[Self]:
        """Several columns make a rule for each."""
        names: Any = data.get("col")
        is_list = isinstance(names, Iterable) and not isinstance(names, str | Mapping)
        if not is_list or hasattr(names, "columns") or length_hint(names) > MOST_MEMBERS:
            return cls.from_data(data)
        made: dict[str, Self] = {}
        for name in names:
            rule = cls.from_data({**data, "col": name})
            data = rule.given()  # Another argument may be an iterator, which is now used up.
            made[name] = rule.replace(name=f"{rule.name}: {name}") if rule.name else rule
        if not made:
            raise DefinitionError(f"{cls.call_name()}: col: Give at least one column.", {"col": "Give one."})
        return list(made.values())

    def subject(self, table: RuleTable) -> Column:
        return self.column(table, self.col)


class OnValue(OnColumn):
    """A metric of a column, or of a SQL expression in its place."""

    col: OptionalColumn = Field(None, kw_only=False, title="Column")  # type: ignore[assignment]
    expr: FormulaText | None = Field(
        None, title="Or an expression", description="SQL in place of a column, such as quantity * price."
    )

    @property
    def measured(self) -> str:
        return self.expr or self.col or ""

    def describe(self) -> str:
        return self.phrase.format_map(self.__dict__ | {"col": self.measured})

    def subject(self, table: RuleTable) -> Column:
        if self.expr is None:
            return super().subject(table)
        return require_type(table.formula(self.guarded(self.expr), self.expr), self.accepts, self.kind)

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if self.col is None and self.expr is None:
            raise DefinitionError.of_field("col", "This is required, unless you give an expression.")
        if self.col is not None and self.expr is not None:
            raise DefinitionError.of_field("expr", "Give a column or an expression, not both.")
        return self


class ValueRule(OnColumn, RowRule):
    """A row rule on one column's values, which skips the missing ones."""

    def skips(self, table: RuleTable) -> n.Predicate | None:
        return n.Missing(self.subject(table))


def listed(value: Any, most: int = 6) -> str:
    if not isinstance(value, tuple):
        return str(value)
    return ", ".join(map(str, value[:most])) + (
        f" and {len(value) - most:,} more" if len(value) > most else ""
    )


def as_rule(data: Any) -> Rule:
    """A rule from its YAML mapping, or itself."""
    if isinstance(data, Rule):
        return data
    kind, fields = _kind_and_fields(data)
    return kind.from_data(fields)


def as_rules(data: Any) -> list[Rule]:
    """The same for an item of a list of rules, which may be those for several columns."""
    if isinstance(data, Rule | list | tuple):
        return [data] if isinstance(data, Rule) else list(map(as_rule, data))
    kind, fields = _kind_and_fields(data)
    made = kind.from_arguments(fields)
    return made if isinstance(made, list) else [made]


def _kind_and_fields(data: Any) -> tuple[type[Rule], dict[str, Any]]:
    if isinstance(data, type) and issubclass(data, Rule):
        raise DefinitionError(f"{data.call_name()} must be called, as in {data.call_name()}(...).")
    if not isinstance(data, Mapping) or "kind" not in data:
        shown = repr(data)[:200]
        raise DefinitionError(
            f"{shown} is not a rule. Write r.not_null('id'), or in YAML {{kind: not_null, col: id}}."
        )
    fields = dict(data)
    kind = str(fields.pop("kind"))
    if kind not in Rule.kinds:
        raise DefinitionError.of_field(
            "kind", f"There is no rule kind {kind!r}. {suggest_names(kind, Rule.kinds)}"
        )
    return Rule.kinds[kind], fields


AnyRule = Annotated[Rule, PlainValidator(as_rule)]
"""A definition's field that holds a rule of any kind."""
