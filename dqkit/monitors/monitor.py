"""A monitor: a table, the part of it to check in each period, and the rules to check it by."""

import hashlib
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache, cached_property
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, field_validator, model_validator

from dqkit.alerts import Subscription
from dqkit.checks.policy import Policy
from dqkit.core import constructors
from dqkit.core.arguments import Takes
from dqkit.core.definition import Definition
from dqkit.core.durations import Duration, parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import depends_on_time, earliest_named, resolve
from dqkit.core.periods import Every, ZoneName, periods_apart, zone
from dqkit.core.tables import FileRef, LiveTable, SavedTable, Table, TableRef, table_name
from dqkit.expr.scopes import check_scope, is_whole_table, last_period_scope
from dqkit.monitors.places import Base, Name, dated_path, is_relative, refuse_secrets
from dqkit.rules.base import AnyRule, Rule
from dqkit.rules.fields import ANY_TIME, ColumnName, Role
from dqkit.rules.files import rule_list
from dqkit.thresholds.days_off import ClosedDays

_HOURS = {"1h": 1, "1d": 24, "1w": 168, "1mo": 672}
_MOST_LOOKED_BACK = 1_000


def _rules(given: Any) -> list[Rule]:
    # Text would be a path, and loading a definition reads no other file.
    if isinstance(given, str):
        raise ValueError("Give a list of rules. For those in a file, use dq.load_rules(path).")
    rules = rule_list(given or [])
    for table in (table for rule in rules for table in other_tables(rule).values()):
        refuse_secrets(table)
    return rules


def _several(given: Any) -> Any:
    return [given] if isinstance(given, Subscription | str) else given


class Monitor(constructors.MonitorInit, Definition):
    """A table, the part of it to check in each period, and the rules. A workspace runs it and keeps history.

    With no table, each run is handed its data. Saving fills in `timezone` and `base`.

    >>> dq.Monitor("orders", table="lake/orders/", scope="ds=$[yyyymmdd-1]", rules=[r.unique("order_id")])
    """

    name: Name = Field(kw_only=False, title="Name")
    description: str | None = Field(None, title="Description")
    source: str | None = Field(None, title="Source", description="One of the workspace's sources.")
    table: Annotated[Table | None, Takes(SavedTable | None)] = Field(
        None, title="Table", description="A table of the source, or a path.", examples=["lake/orders/"]
    )
    base: Base = None
    scope: str | None = Field(
        None, title="Scope", description="The rows that a run checks.", examples=["ds=$[yyyymmdd-1]"]
    )
    over: ColumnName | None = Field(
        None, title="Time column", description="Each run checks the last whole period by this column."
    )
    wakes_on: ColumnName | None = Field(
        None, title="Wakes on", description="An archived table's time column. It becomes over if rows come."
    )
    lookback: Duration | None = Field(
        None, title="Look back", description="Measure so much again, for late rows.", examples=["3d"]
    )
    closed: Annotated[ClosedDays, Takes(str | date | Iterable[str | date] | None)] = Field(
        None,
        title="Closed on",
        description="Weekdays, a country's holidays and dates with no rows. By default they are learned.",
        examples=["sat, sun", "sat, sun, US", "never"],
    )
    every: Every = Field("1d", title="Cycle", description="History is kept by hour, day, week or month.")
    delay: Duration | None = Field(
        None, title="Delay", description="How far into each period run --all waits.", examples=["6h"]
    )
    timezone: ZoneName | None = Field(None, title="Time zone", description="By default the machine's.")
    owner: str | None = Field(None, title="Owner")
    tags: Annotated[tuple[Name, ...], BeforeValidator(_several), Takes(str | Iterable[str])] = Field(
        (), title="Tags", description="Words to choose and score monitors by.", examples=["finance"]
    )
    after: Annotated[tuple[str, ...], BeforeValidator(_several), Takes(str | Iterable[str])] = Field(
        (),
        title="Runs after",
        description="Tasks, each as pipeline/task. With none, it is run by hand or cron.",
    )
    enabled: bool = Field(True, title="Enabled", description="A disabled monitor's runs skip every rule.")
    retain_days: int = Field(15, ge=1, le=36_500, title="Days to keep problem rows")
    policy: Policy = Field(default_factory=Policy, title="Policy")
    subscriptions: Annotated[
        tuple[Subscription, ...], BeforeValidator(_several), Takes(Subscription | Iterable[Subscription])
    ] = Field((), title="Alerts")
    rules: Annotated[tuple[AnyRule, ...], BeforeValidator(_rules), Takes(Rule | Iterable[Rule])] = Field(
        (), title="Rules"
    )

    @field_validator("scope")
    @classmethod
    def _scope_reads(cls, scope: str | None) -> str | None:
        if scope is None or is_whole_table(scope):
            return None
        check_scope(resolve(scope, ANY_TIME))
        return scope

    @field_validator("table")
    @classmethod
    def _table_can_be_saved(cls, table: Any) -> Any:
        if isinstance(table, LiveTable):
            raise ValueError(
                "A monitor cannot hold a frame. Leave table out, and use ws.run(name, data=frame)."
            )
        refuse_secrets(table)
        dated_path(table)  # Refuses a malformed expression.
        return table

    @field_validator("after")
    @classmethod
    def _names_tasks(cls, after: tuple[str, ...]) -> tuple[str, ...]:
        if stray := [each for each in after if "/" not in each.strip("/")]:
            raise ValueError(f"{stray[0]!r} names no task. Write it as pipeline/task.")
        return after

    @model_validator(mode="after")
    def _source_has_a_table(self) -> Self:
        if self.source and not isinstance(self.table, str | FileRef):
            raise DefinitionError.of_field("table", f"Name one of the tables of {self.source!r}.")
        return self

    @model_validator(mode="after")
    def _periods_are_told_apart(self) -> Self:
        if (self.over or self.wakes_on) and self.scope and depends_on_time(self.scope):
            raise DefinitionError.of_field("scope", "over= picks each period's rows, so leave the date out.")
        if not self.lookback:
            return self
        if not (self.has_dated_scope or dated_path(self.table)):
            raise DefinitionError.of_field(
                "lookback",
                "There are no earlier periods to measure again. Give over=, or a date in the scope.",
            )
        shortest = timedelta(hours=_HOURS[self.every])
        if not shortest <= parse_duration(self.lookback) <= _MOST_LOOKED_BACK * shortest:
            raise DefinitionError.of_field(
                "lookback",
                f"Give from 1 to {_MOST_LOOKED_BACK:,} periods of {self.every}, such as '3d' for 1d.",
            )
        return self

    @model_validator(mode="after")
    def _delay_ends_in_time(self) -> Self:
        if self.delay and parse_duration(self.delay) >= timedelta(hours=_HOURS[self.every]):
            raise DefinitionError.of_field(
                "delay", f"Give less than a period of {self.every}, or it never runs."
            )
        return self

    @cached_property
    def zone(self) -> ZoneInfo:
        return zone(self.timezone)

    @property
    def table_label(self) -> str:
        if isinstance(self.table, TableRef) and self.table.query:
            return self.table.query
        return "the data given" if self.table is None else table_name(self.table)

    @property
    def has_relative_paths(self) -> bool:
        own = [] if self.source else [self.table]
        others = (table for rule in self.rules for table in other_tables(rule).values())
        return any(map(is_relative, (*own, *others)))

    @property
    def has_dated_scope(self) -> bool:
        return bool(self.full_scope and depends_on_time(self.full_scope))

    @property
    def full_scope(self) -> str | None:
        """The scope that runs use, which takes in `over`."""
        return last_period_scope(self.over, self.every, self.scope) if self.over else self.scope

    def lag(self, at: datetime, rule: Rule | None = None) -> int:
        """By how many periods the data of a run at the aware time `at` is older than the run."""
        own = [text for text in rule.metric_fields().values() if isinstance(text, str)] if rule else []
        for text in filter(None, (self.full_scope, dated_path(self.table), *own)):
            if named := earliest_named(text, at):
                return max(periods_apart(named, at, self.every), 0)
        return 0

    def table_at(self, at: datetime) -> Any:
        """The table, with any date in its name filled in."""
        if (path := dated_path(self.table)) is None:
            return self.table
        named = resolve(path, at)
        return self.table.replace(path=named) if isinstance(self.table, FileRef) else named

    def series(self, rule: Rule) -> str:
        """History is kept under this. It changes with what is measured, on which rows, and how often."""
        return self.subject + rule.metric_key

    @cached_property
    def subject(self) -> str:
        """The start of each of its series. Changing how this is made needs a migration of the stored ones."""
        table = self.table and self.table_label.rstrip("/")
        if isinstance(self.table, TableRef):
            table = self.table.metric_key
        elif isinstance(self.table, FileRef) and self.table.sheet:
            table = ascii([table, self.table.sheet])
        subject = [self.name, self.source, table, self.full_scope, self.every, self.zone.key]
        return hashlib.sha256(ascii(subject).encode()).hexdigest()[:16]


def other_tables(rule: Rule) -> dict[str, Any]:
    """The tables that a rule points at, by field."""
    return {name: getattr(rule, name) for name in _table_fields(rule.kind)}


@cache
def _table_fields(kind: str) -> list[str]:
    return [name for name, field in Rule.kinds[kind].model_fields.items() if Role.TABLE in field.metadata]
