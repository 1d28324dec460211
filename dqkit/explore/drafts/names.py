"""What a column's name hints at. The values always have the last word."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|#|[^\x00-\x7f]+")
_RUN_TOGETHER = re.compile(r"(?!(?:.*(?:pa|val|ac|gr|br|hum|rap|sol|flu|liqu|cov|lip|ro|ca))id$)[a-z]{3,}id")
"""As userid is, and paid, valid and hybrid are not."""
_KEYS = frozenset({"id", "uuid", "guid", "key", "pk", "index", "idx", "rowid", "编号"})
_CODES = _KEYS | {
    "code", "number", "no", "nr", "num", "#", "zip", "zipcode", "postcode", "postal", "phone", "tel",
    "mobile", "fax", "sku", "ssn", "isbn", "ean", "upc", "fips", "ref", "reference", "serial", "seq",
    "version", "account",
}  # fmt: skip
_TIMES = frozenset(
    {"year", "yr", "date", "dt", "ds", "ts", "at", "timestamp", "epoch", "period", "created", "updated"}
)
_SIGNED = frozenset({
    "temp", "temperature", "delta", "diff", "difference", "change", "growth", "balance", "profit", "margin",
    "net", "delay", "offset", "return", "error", "elevation", "alt", "altitude", "dewp", "x", "y", "z",
})  # fmt: skip
_NEVER_NEGATIVE = frozenset({
    "age", "price", "cost", "quantity", "qty", "count", "weight", "height", "length", "width", "size",
    "distance", "duration", "salary", "population", "speed",
})  # fmt: skip
_CALENDAR = frozenset({
    "year", "yr", "quarter", "month", "week", "weekday", "wday", "dow", "day", "dom", "season", "holiday",
    "weekend",
})  # fmt: skip
_ARRIVALS = frozenset({
    "created", "inserted", "loaded", "ingested", "event", "occurred", "ordered", "order", "transaction",
    "timestamp", "ts", "ds", "dt", "day",
})  # fmt: skip
# Rows move between the periods of a time that is updated, so those are no periods of a load.
_OTHER_TIMES = frozenset({
    "birth", "birthday", "birthdate", "born", "dob", "expires", "expiry", "expiration", "due", "until",
    "deleted", "updated", "modified", "changed", "last",
})  # fmt: skip
_DOMAINS = {
    "quarter": (1, 4), "month": (1, 12), "week": (0, 53), "day": (1, 31), "weekday": (0, 7), "dow": (0, 7),
    "hour": (0, 24), "minute": (0, 59), "second": (0, 59), "lat": (-90, 90), "latitude": (-90, 90),
    "lon": (-180, 180), "lng": (-180, 180), "longitude": (-180, 180), "percent": (0, 100), "pct": (0, 100),
}  # fmt: skip


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [""]


def is_key(name: str) -> bool:
    words = _words(name)
    return words[-1] in _KEYS or words[0] == "id" or bool(_RUN_TOGETHER.fullmatch(words[-1]))


def is_code(name: str) -> bool:
    """Whether its numbers label things, and do not measure them."""
    return is_key(name) or _words(name)[-1] in _CODES


def is_time(name: str) -> bool:
    words = _words(name)
    return (words[-1] in _TIMES or words[0] in ("year", "date")) and "per" not in words


def is_calendar(name: str) -> bool:
    """Whether it is a part of a date, as order_month and day_of_week are, and price_per_day is not."""
    words = [word for word in _words(name) if word not in ("num", "no", "number", "name")] or [""]
    return words[-1] in _CALENDAR and not {"per", "a", "time", "hour"} & set(words)


def dates_the_row(name: str) -> float:
    """From 1, for a time at which rows arrive, to -1 for one that has nothing to do with that."""
    words = set(_words(name))
    if words & _OTHER_TIMES:
        return -1
    return 1 if words & _ARRIVALS or words <= {"date", "time"} else 0


def is_signed(name: str) -> bool:
    return not _SIGNED.isdisjoint(_words(name))


def is_never_negative(name: str) -> bool:
    return not is_signed(name) and not _NEVER_NEGATIVE.isdisjoint(_words(name))


def domain(name: str) -> tuple[str, int, int] | None:
    """The word, and the range that it has by definition."""
    words = _words(name)
    return (words[-1], *_DOMAINS[words[-1]]) if words[-1] in _DOMAINS and "per" not in words else None
