"""The errors that dqkit raises on purpose. Each message names the cause and what to do."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any


class DqError(Exception):
    """`quoted` is a value from the data. It is kept apart so that alerts can leave it out."""

    def __init__(self, message: str, *, quoted: str | None = None) -> None:
        super().__init__(message if quoted is None else f"{message} ({quoted})")
        self.without_data = message
        self.quoted = quoted

    def prefixed(self, words: str) -> "DqError":
        return DqError(words + self.without_data, quoted=self.quoted)


class DefinitionError(DqError, ValueError):
    """A wrong call or definition. `problems` maps each wrong field to its message, for forms."""

    def __init__(self, message: str, problems: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.problems = dict(problems or {})

    @classmethod
    def of_field(cls, field: str, message: str) -> "DefinitionError":
        """For a validator of a whole definition to lay the blame on one field."""
        return cls(message, {field: message})


class SourceError(DqError):
    """The data cannot be reached or read."""


class NoSuchFile(SourceError):
    """The path names no data at all."""


class MeasureError(DqError):
    """One rule cannot be measured on this data. It becomes that rule's `error` status."""


class Blocked(DqError):
    """A check failed in a way that its policy does not let through."""

    def __init__(self, message: str, report: Any = None) -> None:
        super().__init__(message)
        self.report = report


@contextmanager
def as_wrong_call(field: str | None = None) -> Iterator[None]:
    """What would put a rule in error is the caller's mistake where no rule is measured."""
    try:
        yield
    except MeasureError as error:
        raise DefinitionError(str(error), {field: str(error)} if field else None) from None


def suggest_names(name: str, known: Iterable[str], most: int = 12) -> str:
    """A sentence that offers the nearest of `known`, or lists them."""
    names = list(known)
    folded = {each.casefold(): each for each in names}
    if near := get_close_matches(name.casefold(), folded, n=3):
        return f"Did you mean {' or '.join(repr(folded[each]) for each in near)}?"
    if not names:
        return "There are none yet."
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"Choose from {', '.join(map(repr, names[:most]))}{more}."
