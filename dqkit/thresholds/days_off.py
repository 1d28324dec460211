"""Holidays as users name them: a country's calendar, or a list of dates."""

from collections.abc import Container, Iterable
from datetime import date
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator

from dqkit.core.arguments import Takes
from dqkit.core.errors import DefinitionError

_MOST = 20_000


@lru_cache(maxsize=64)
def days_off(holidays: str | tuple[str, ...]) -> Container[date]:
    if isinstance(holidays, tuple):
        return frozenset(map(date.fromisoformat, holidays))
    from holidays import country_holidays

    country, _, region = holidays.partition("-")
    try:
        return country_holidays(country, subdiv=region or None)
    except (NotImplementedError, TypeError):
        raise DefinitionError(
            f"{holidays[:50]!r} is not a known country or region. "
            "Give a code like 'US' or 'DE-BY', or a list of dates."
        ) from None


def as_holidays(given: Any) -> str | tuple[str, ...] | None:
    if given is None:
        return None
    if isinstance(given, dict) and (country := getattr(given, "country", None)):
        # A calendar of the holidays library lists only the years that it has been asked about.
        given = "-".join(filter(None, (country, getattr(given, "subdiv", None))))
    if isinstance(given, str) and not given.strip()[:1].isdigit():
        days_off(code := given.strip().upper())
        return code
    days = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    listed = list(days)
    if len(listed) > _MOST:
        raise DefinitionError(f"That is more than the limit of {_MOST:,} holidays.")
    return tuple(sorted(set(map(_as_date, listed)))) or None


def _as_date(day: Any) -> str:
    try:
        return date.fromisoformat(str(day).strip()[:10]).isoformat()
    except ValueError:
        raise DefinitionError(f"{str(day)[:50]!r} is not a date. Write it like 2026-12-25.") from None


Holidays = Annotated[
    str | tuple[str, ...] | None, BeforeValidator(as_holidays), Takes(str | Iterable[date | str] | None)
]
