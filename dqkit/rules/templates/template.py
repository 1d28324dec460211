"""A template is a kind of rule with some of its fields filled in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.schema import Type
from dqkit.rules.base import Dimension, Rule
from dqkit.rules.templates.making import MakesRules
from dqkit.rules.templates.sql import SqlTemplate

Level = Literal["table", "field", "fields"]


@dataclass(frozen=True, repr=False)
class Template(MakesRules):
    """`needs` are the options with no default, beside the columns. `also` is a second rule's template."""

    id: str
    title: str
    category: str
    kind: str
    level: Level
    accepts: frozenset[Type]
    defaults: Mapping[str, Any] = field(default_factory=dict, hash=False)
    needs: tuple[str, ...] = ()
    also: "Template | None" = None

    @property
    def dimension(self) -> Dimension:
        return Rule.kinds[self.kind].usual_dimension

    @property
    def can_retain(self) -> bool:
        return Rule.kinds[self.kind].problems is not Rule.problems

    @property
    def threshold(self) -> str:
        """The default threshold in words."""
        default = self.defaults.get("expect") or Rule.kinds[self.kind].usual_threshold
        return default.describe() if default else "yours"

    def make(self, cols: tuple[str, ...], options: dict[str, Any]) -> list[Rule]:
        return [each._rule(cols, options) for each in (self, self.also) if each]

    def made(self, rule: Rule) -> bool:
        """Whether a rule has this template's metric, and its kind of threshold on the same baselines."""
        if rule.kind != self.kind or (self.column_field == "by" and not rule.by):
            return bool(self.also and self.also.made(rule))
        mine, theirs = self.defaults.get("expect"), rule.threshold
        alike = all(
            getattr(mine, part, None) == getattr(theirs, part, None) for part in ("kind", "baselines")
        )
        formats = self.defaults.get("format"), getattr(rule, "format", None)
        return (mine is None or alike) and formats[0] in (None, formats[1])

    @property
    def column_field(self) -> str | None:
        if self.level == "table":
            return None
        return next(name for name in ("col", "cols", "by") if name in Rule.kinds[self.kind].model_fields)

    def _rule(self, cols: tuple[str, ...], options: Mapping[str, Any]) -> Rule:
        fields = {**self.defaults, **options, **self._columns(cols, options)}
        if lacking := [name for name in self.needs if fields.get(name) is None]:
            raise DefinitionError.of_field(lacking[0], f"The template {self.id} needs {lacking[0]}=.")
        kind = Rule.kinds[self.kind]
        threshold = fields.get("expect") or kind.usual_threshold
        tunable = getattr(type(threshold), "model_fields", ())
        if tuning := {name: fields.pop(name) for name in options if name in tunable}:
            assert threshold is not None
            fields["expect"] = threshold.replace(**tuning)
        return kind.from_data(fields)

    def _columns(self, cols: tuple[str, ...], options: Mapping[str, Any]) -> dict[str, Any]:
        name = self.column_field
        if not cols and (name is None or name in options):
            return {}
        if name is None or not cols or (self.level == "field" and len(cols) > 1):
            takes = {"table": "no column", "field": "one column", "fields": "one or more columns"}
            raise DefinitionError(f"The template {self.id} takes {takes[self.level]}.")
        return {name: cols[0] if name == "col" else cols}

    def __repr__(self) -> str:
        return f"<template {self.id}: {self.title}>"


AnyTemplate = Template | SqlTemplate


class _NoSuchTemplate(DefinitionError, KeyError):
    __str__ = DefinitionError.__str__


class Catalogue(Mapping[str, AnyTemplate]):
    """Templates by id."""

    def __init__(self, listed: Iterable[AnyTemplate]) -> None:
        self._by_id = {template.id: template for template in listed}

    def __getitem__(self, id: str) -> AnyTemplate:
        if id not in self._by_id:
            raise _NoSuchTemplate(f"There is no template {id!r}. {suggest_names(str(id), self._by_id)}")
        return self._by_id[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    def search(self, text: str = "", *, fits: Type | str | None = None) -> "Catalogue":
        """Those with every word in their id, title, category or dimension, and that fit a column type."""

        def matches(each: AnyTemplate) -> bool:
            about = f"{each.id} {each.title} {each.category} {each.dimension}".casefold()
            fitting = fits is None or (each.level != "table" and fits in each.accepts)
            return fitting and all(word in about for word in text.casefold().split())

        return Catalogue(filter(matches, self.values()))

    def to_polars(self) -> pl.DataFrame:
        names = ("id", "title", "category", "level", "dimension", "threshold", "can_retain")
        return pl.DataFrame({name: [getattr(each, name) for each in self.values()] for name in names})

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{each.id:<{width}}  {each.title}" for each in self.values()) or "No templates."
