"""Holidays and closed days as users name them: weekdays, a country's calendar, or a list of dates."""

from collections.abc import Container, Iterable
from datetime import date
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator

from dqkit.core.arguments import Takes
from dqkit.core.errors import DefinitionError

_MOST = 20_000
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY_NAMES = {
    **{spelled: (day[:3],) for day in _WEEKDAYS for spelled in (day, day[:3], f"{day}s")},
    "weekend": ("sat", "sun"),
    "weekends": ("sat", "sun"),
}
_NEVER = "never"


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


def parse_closed(given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    several = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "country")
    parts = given.split(",") if isinstance(given, str) else list(given) if several else [given]
    weekdays, codes, dates = set[str](), set[str](), []
    for part in parts:
        if (word := str(part).strip().lower() if isinstance(part, str) else "?") in _WEEKDAY_NAMES:
            weekdays.update(_WEEKDAY_NAMES[word])
        elif word[:1].isdigit() or isinstance(part, date):
            dates.append(part)
        elif word not in (_NEVER, ""):
            try:
                codes.add(_as_code(part))
            except DefinitionError:
                raise DefinitionError(
                    f"{str(part).strip()[:50]!r} is not a day. Give weekdays like 'sat', a country's "
                    "holidays like 'US' or 'DE-BY', dates like 2026-12-24, or 'never'."
                ) from None
    if len(weekdays) == len(_WEEKDAYS):
        raise DefinitionError("A table cannot be closed on every day of the week.")
    in_order = [day[:3] for day in _WEEKDAYS if day[:3] in weekdays]
    return (*in_order, *sorted(codes), *(as_holidays(dates) or ())) or (_NEVER,)


def _as_code(part: Any) -> str:
    if not isinstance(code := as_holidays(part), str):
        raise DefinitionError("Not a code.")
    return code


ClosedDays = Annotated[tuple[str, ...] | None, BeforeValidator(parse_closed)]
"""A definition's field of weekdays, holiday codes and dates. None stands for days that are learned."""


def told_closed(closed: tuple[str, ...], day: date) -> str | None:
    """Words that continue "closed …", if the day is one of those named."""
    listed, codes = _listed(closed)
    if _WEEKDAYS[day.weekday()][:3] in listed:
        return on_weekday(day)
    if day.isoformat() in listed:
        return f"on {day}"
    return next((f"on holidays ({code})" for code in codes if day in days_off(code)), None)


@lru_cache(maxsize=64)
def _listed(closed: tuple[str, ...]) -> tuple[frozenset[str], list[str]]:
    return frozenset(closed), [each for each in closed if each[0].isupper()]


def on_weekday(day: date) -> str:
    return f"on {_WEEKDAYS[day.weekday()].title()}s"
