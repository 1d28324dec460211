"""How a template of either sort is asked for its rules."""

from collections.abc import Iterable
from typing import Any

from dqkit.core.definition import Code
from dqkit.core.errors import DefinitionError
from dqkit.rules.base import Dimension, Rule, Severity
from dqkit.thresholds import Threshold

_USUAL: Any = Code("...")


class MakesRules:
    def make(self, cols: tuple[str, ...], options: dict[str, Any]) -> list[Rule]:
        raise NotImplementedError

    def rule(
        self,
        *cols: str,
        expect: str | Threshold | None = _USUAL,
        severity: Severity = _USUAL,
        where: str | None = _USUAL,
        by: str | Iterable[str] = _USUAL,
        name: str | None = _USUAL,
        description: str | None = _USUAL,
        dimension: Dimension | None = _USUAL,
        enabled: bool = _USUAL,
        retain: bool = _USUAL,
        **parameters: Any,
    ) -> Rule:
        """The template's rule on these columns.

        `parameters` differ by template: those in its `needs`, and its threshold's, such as `warn`.
        """
        made = self.make(cols, _given(locals()) | parameters)
        if len(made) > 1:
            raise DefinitionError("This template makes two rules. Use .rules(...).")
        return made[0]

    def rules(
        self,
        *cols: str,
        expect: str | Threshold | None = _USUAL,
        severity: Severity = _USUAL,
        where: str | None = _USUAL,
        by: str | Iterable[str] = _USUAL,
        name: str | None = _USUAL,
        description: str | None = _USUAL,
        dimension: Dimension | None = _USUAL,
        enabled: bool = _USUAL,
        retain: bool = _USUAL,
        **parameters: Any,
    ) -> list[Rule]:
        """The same as `rule` but as a list, which for one template holds two rules."""
        return self.make(cols, _given(locals()) | parameters)


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: each for name, each in arguments.items() if name in Rule.model_fields and each is not _USUAL
    }
