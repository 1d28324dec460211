"""Results and history's points as text from which exactly the same values come back."""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, overload
from zoneinfo import ZoneInfo

from dqkit.checks.history.timeline import Groups, Point
from dqkit.checks.result import ByGroup, Result
from dqkit.core.causes import Cause
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Number
from dqkit.core.periods import stamp
from dqkit.core.status import Status
from dqkit.monitors.monitor import other_tables
from dqkit.rules.base import Rule, as_rule
from dqkit.store.tables import STATUSES
from dqkit.thresholds import BaselineVerdict, Verdict

_LONGEST_POINT = 300
_STATUS_OF = {letter: Status(word) for letter, word in STATUSES.items()}
_READERS: dict[str, Callable[[Any], Any]] = {
    "decimal": Decimal,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda parts: timedelta(*parts),
    "bytes": bytes.fromhex,
}


def _tagged(value: Any) -> Any:
    match value:
        case datetime():
            return {"$datetime": value.isoformat()}
        case date() | time() | Decimal():
            return {f"${type(value).__name__.lower()}": str(value)}
        case timedelta():
            return {"$timedelta": [value.days, value.seconds, value.microseconds]}
        case bytes():
            return {"$bytes": value.hex()}
    return str(value)


def _untagged(found: dict[str, Any]) -> Any:
    tag = next(iter(found), "")
    return _READERS[tag[1:]](found[tag]) if tag[:1] == "$" else found


dumps = json.JSONEncoder(separators=(",", ":"), default=_tagged).encode
loads = json.JSONDecoder(object_hook=_untagged).decode


def pack(text: str) -> bytes:
    return zlib.compress(text.encode())


def unpack(packed: bytes) -> Any:
    return loads(zlib.decompress(packed).decode())


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold a NUL."""
    return text.replace("\0", "\ufffd")


def short_hash(text: str) -> int:
    """Stands for a text in keys. It is positive, and fits in 64 bits."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def number_text(value: Number | None) -> str | None:
    """An integer is digits alone, a decimal ends in d, and the rest are floats."""
    if value is None:
        return None
    return f"{value}d" if isinstance(value, Decimal) else str(value)


def read_number(text: str) -> Number:
    if text.lstrip("-").isdigit():
        return int(text)
    return Decimal(text[:-1]) if text[-1] == "d" else float(text)


def point_text(point: Point) -> str:
    return dumps([[key, *held] for key, held in point.items()] if isinstance(point, dict) else point)


def point_cells(point: str, rows: str | None) -> tuple[str | None, str | None, bytes | None]:
    """Both texts as they are or, if they are long, packed together."""
    if len(point) <= _LONGEST_POINT:
        return point, rows, None
    return None, None, pack(f"[{point},{rows or 'null'}]")


def read_groups(listed: list[Any]) -> Groups:
    return {tuple(key): (value, absent) for key, value, absent in listed}


def rule_text(rule: Rule) -> str:
    try:
        return json.dumps(rule.to_data())
    except DefinitionError:
        # A test run's rule may point at a frame, which the record can only name.
        named = {field: repr(table) for field, table in other_tables(rule).items()}
        return json.dumps(rule.replace(**named).to_data())


def detail_of(result: Result) -> dict[str, Any]:
    """All of a result that has no column of its own, but for its query."""
    detail: dict[str, Any] = {
        "message": result.message,
        "redacted": result.redacted,
        "rows": result.rows,
        "skipped": result.skipped,
        "seconds": round(result.seconds, 6),
        "baselines": _listed(result.comparisons),
        "new_levels": list(result.new_levels),
        "closed": result.closed or None,
        "causes": list(result.causes),
    }
    if groups := result.by_group:
        verdicts = [
            [v.reason, v.low, v.expected, v.high, _listed(v.comparisons)] for v in groups.verdicts or ()
        ]
        detail["groups"] = [groups.keys, groups.values, groups.rows, groups.statuses, verdicts]
    return {name: value for name, value in detail.items() if value not in (None, [])}


def pack_groups(keys: Any, values: Any, rows: Any, statuses: Sequence[str], verdicts: Any) -> bytes:
    """A detail's groups. Like lies beside like, which packs to half the size."""
    letters = "".join(status[0] for status in statuses)
    return pack(dumps([keys, values, rows, letters, list(zip(*verdicts, strict=True))]))


class _Verdicts(Sequence[Verdict]):
    """Each is made when asked for, as a chart wants one group of a thousand."""

    def __init__(self, statuses: list[Status], columns: list[list[Any]], zone: ZoneInfo) -> None:
        self._columns, self._zone = [statuses, *columns], zone

    def __len__(self) -> int:
        return len(self._columns[0])

    @overload
    def __getitem__(self, at: int) -> Verdict: ...
    @overload
    def __getitem__(self, at: slice) -> list[Verdict]: ...
    def __getitem__(self, at: int | slice) -> Verdict | list[Verdict]:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        status, reason, low, expected, high, baselines = (column[at] for column in self._columns)
        return Verdict(status, reason, low, expected, high, _comparisons(baselines, self._zone))


def read_result(rule: Rule, row: Any, detail: dict[str, Any], zone: ZoneInfo, query: str = "") -> Result:
    """`row` has the columns of the results, and the packed `groups`."""
    by_group = None
    if row.groups:
        keys, values, rows, letters, verdicts = unpack(row.groups)
        statuses = list(map(_STATUS_OF.__getitem__, letters))
        by_group = ByGroup(
            keys, values, rows, statuses, _Verdicts(statuses, verdicts, zone) if verdicts else None
        )
    return Result(
        rule,
        Status(row.status),
        detail["message"],
        None if row.value is None else read_number(row.value),
        detail.get("rows"),
        detail["skipped"],
        row.low,
        row.expected,
        row.high,
        _comparisons(detail.get("baselines", ()), zone),
        by_group,
        detail.get("redacted"),
        query,
        detail["seconds"],
        new_levels=tuple(map(tuple, detail.get("new_levels", ()))),
        closed=detail.get("closed", False),
        causes=tuple(Cause(text, kind, *map(tuple, rest)) for text, kind, *rest in detail.get("causes", ())),
    )


def _listed(comparisons: Sequence[BaselineVerdict]) -> list[list[Any]]:
    return [[c.baseline, c.status, c.value, c.change, c.period and stamp(c.period)] for c in comparisons]


def _comparisons(listed: Sequence[list[Any]], zone: ZoneInfo) -> tuple[BaselineVerdict, ...]:
    return tuple(
        BaselineVerdict(
            name, Status(status), value, change, None if at is None else datetime.fromtimestamp(at, zone)
        )
        for name, status, value, change, at in listed
    )


def rule_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class RetiredRule(Rule):
    """Stands for a stored rule whose kind or fields this dqkit no longer has, with what a report shows."""

    usual_dimension = "validity"


RetiredRule.kind = "retired"  # Set afterwards, so that it is not a kind that users can choose.


@lru_cache(maxsize=4096)
def stored_rule(definition: str, label: str) -> Rule:
    data = json.loads(definition)
    try:
        return as_rule(data)
    except DefinitionError:
        kept = {name: data[name] for name in ("severity", "by", "description") if name in data}
        return RetiredRule.from_data(kept | {"name": label})
