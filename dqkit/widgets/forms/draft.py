"""A definition that is being filled in, and may not be valid yet. It needs no widget."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError

D = TypeVar("D", bound=Definition)
INCOMPLETE = object()
"""Stands for a nested definition that is not valid yet, and shows its own messages."""


class FormDraft(Generic[D]):
    """`value` is None while there are `problems`. Those of no one field are under ""."""

    def __init__(self, kind: type[D], start: D | Mapping[str, Any] | None = None) -> None:
        self.kind = kind
        self.fields = dict(start.given() if isinstance(start, Definition) else start or {})
        self.value: D | None = None
        self.problems: dict[str, str] = {}
        self.update()
        # What the definition filled in by itself is on show, so it must outlast an edit to another field.
        if self.value is not None:
            self.fields = self.value.given()

    def get(self, name: str) -> Any:
        if self.value is not None:
            return getattr(self.value, name)
        field = self.kind.model_fields[name]
        return self.fields.get(
            name, None if field.is_required() else field.get_default(call_default_factory=True)
        )

    def update(self, **changes: Any) -> None:
        """None leaves a field out, so that it has its default."""
        self.fields = {name: value for name, value in (self.fields | changes).items() if value is not None}
        complete = {name: value for name, value in self.fields.items() if value is not INCOMPLETE}
        self.value, self.problems = None, {}
        try:
            value = self.kind.from_data(complete)
        except DefinitionError as error:
            self.problems = error.problems or {"": str(error)}
        self.problems |= {name: "" for name in self.fields if name not in complete}
        if not self.problems:
            self.value = value
