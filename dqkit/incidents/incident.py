"""An incident as people read it, and the list of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from numbers import Integral
from typing import Any, Literal, NamedTuple, get_args

import polars as pl

from dqkit import store
from dqkit.checks.presenting import printable
from dqkit.core.durations import format_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import zone
from dqkit.core.status import Status, worst
from dqkit.definitions import Context, refuse_unknown, several
from dqkit.incidents.lineage import Lineage
from dqkit.store import TIME, Row

State = Literal["open", "acknowledged", "resolved"]
Verdict = Literal["real", "new_level", "false_alarm"]
RESOLUTIONS = {"real": "real", "new_level": "a new level", "false_alarm": "a false alarm"}
UNWATCHED = "unwatched"
_STATUSES = {"overdue": Status.ERROR, "marked": Status.CRITICAL, "slow": Status.WARNING}
_NAMES = pl.List(pl.String)
_COLUMNS: dict[str, Any] = {
    "id": pl.Int64, "state": pl.String, "monitors": _NAMES, "cause": pl.String, "status": pl.String,
    "owner": pl.String, "opened": TIME, "resolved": TIME, "resolution": pl.String, "tasks": _NAMES,
}  # fmt: skip
_MOST_NAMED = 5


class Note(NamedTuple):
    at: datetime
    author: str | None
    text: str


class Failure(NamedTuple):
    """One monitor's failed period. It has no run if it is overdue, or was only marked by hand."""

    monitor: str
    at: datetime
    status: Status
    blocked: bool
    cause: str
    run_id: str | None
    ended: datetime | None
    problems: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class Incident:
    """Failures that belong together. `failures` and `monitors` have the most upstream first.

    `resolution` is a person's verdict, `recovered`, or `unwatched` if its monitor was deleted or disabled.
    """

    id: int
    state: State
    cause: str
    status: Status
    owner: str | None
    opened: datetime
    resolved: datetime | None
    resolution: str | None
    paused_until: datetime | None
    failures: tuple[Failure, ...]
    tasks: tuple[str, ...]
    notes: tuple[Note, ...]
    downstream: tuple[str, ...] = ()

    @property
    def monitors(self) -> list[str]:
        return list(dict.fromkeys(each.monitor for each in self.failures))

    @property
    def latest(self) -> list[Failure]:
        """Each monitor's last failure."""
        return list({each.monitor: each for each in self.failures}.values())

    @property
    def began(self) -> datetime:
        """The scheduled time of its first failure."""
        return min((each.at for each in self.failures), default=self.opened)

    @property
    def by_hand(self) -> bool:
        """Whether nothing failed, and somebody marked it afterwards."""
        return not self.tasks and not any(each.problems for each in self.failures)

    @property
    def subject(self) -> str:
        return name_some([*self.monitors] or [*self.tasks])

    @property
    def standing(self) -> str:
        """The state in words."""
        if self.resolved is None:
            until = f" until {clock(self.paused_until)}" if self.paused_until else ""
            return f"{self.state.capitalize()}{until}"
        lasted = self.resolved - self.opened
        after = f" after {rough_duration(lasted)}" if lasted >= timedelta(minutes=1) else ""
        if self.resolution == UNWATCHED:
            return f"No longer watched{after}"
        verdict = RESOLUTIONS.get(self.resolution or "")
        return f"Resolved as {verdict}{after}" if verdict else f"Recovered{after}"

    @property
    def about(self) -> str:
        owned = f"owned by {self.owner}" if self.owner else "no owner"
        return f"Incident {self.id} · {self.standing} · opened {clock(self.opened)} · {owned}"

    def __repr__(self) -> str:
        lines = [
            self.cause,
            self.about,
            *(f"  task {name}" for name in self.tasks),
            *(f"  {each.status:<9}{each.monitor}, {clock(each.at)}: {each.cause}" for each in self.latest),
            *([f"Downstream: {', '.join(self.downstream)}"] if self.downstream else []),
            *(f"{clock(note.at)} {note.author or 'dqkit'}: {note.text}" for note in self.notes),
        ]
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        from dqkit.render.html import fragment

        return fragment("incident.html", incident=self, clock=clock, listed=True)


def list_incidents(
    ws: Context, state: State | Iterable[State] | None = None, *, monitor: str | None = None
) -> pl.DataFrame:
    """The incidents, newest first. `monitors` has the most upstream first, and `cause` is that one's."""
    states: Sequence[str] = get_args(State) if state is None else several(state)
    refuse_unknown("state", states, get_args(State))
    found = [each for each in read(ws, states) if monitor is None or monitor in each.monitors]
    columns = {name: [getattr(each, name) for each in found] for name in _COLUMNS}
    plain = {"status": list(map(str, columns["status"])), "tasks": list(map(list, columns["tasks"]))}
    return pl.DataFrame(columns | plain, _COLUMNS)


def load_incident(ws: Context, incident: "int | Incident") -> Incident:
    """One incident by its id, with its failures, what lies downstream of them, and its notes."""
    (found,) = read(ws, find(ws, incident).id)
    steps = [(name, task) for name, _, task in (each.partition("/") for each in found.tasks)]
    return replace(found, downstream=tuple(Lineage(ws).downstream(found.monitors, steps)))


def find(ws: Context, incident: "int | Incident") -> Row:
    number: Any = incident.id if isinstance(incident, Incident) else incident
    is_number = isinstance(number, Integral) and 0 < int(number) < 2**31
    if not is_number or not (row := store.incidents.get(ws.database, int(number))):
        raise DefinitionError(f"There is no incident {number!r}. ws.incidents() lists them.")
    return row


def read(ws: Context, chosen: Collection[str] | int, or_since: datetime | None = None) -> list[Incident]:
    """The one of that number, or those in these states and any that were opened since then."""
    rows, failures, events = store.incidents.listed(ws.database, chosen, or_since)
    failed, raised = defaultdict(list), defaultdict(list)
    for row in sorted(failures, key=lambda row: (row.depth, row.period, row.monitor)):
        failed[row.incident].append(row)
    for row in events:
        raised[row.incident].append(row)
    return [
        _incident(row, failed[row.id], raised[row.id]) for row in rows if failed[row.id] or raised[row.id]
    ]


def _incident(row: Row, failed: Sequence[Row], events: Sequence[Row]) -> Incident:
    failures = tuple(
        Failure(f.monitor, f.at, _status(f.status), f.blocked, f.cause, f.run_id, f.ended, f.problems)
        for f in failed
    )
    # A task that a monitor blocked is the effect, and one that failed by itself is the cause.
    causes = [each.message for each in events if each.message.endswith(" failed")]
    causes += [*(each.cause for each in failures), *(each.message for each in events)]
    status = worst([*(each.status for each in failures), *(_status(each.kind) for each in events)])
    tasks = tuple(dict.fromkeys(f"{each.pipeline}/{each.task}" for each in events))
    notes = tuple(Note(datetime.fromtimestamp(n["at"] / 1e6, UTC), n["author"], n["text"]) for n in row.notes)
    handling = row.owner, row.opened, row.resolved, row.resolution, row.paused_until
    return Incident(row.id, row.state, causes[0], status, *handling, failures, tasks, notes)


def _status(stored: str) -> Status:
    return _STATUSES.get(stored) or Status(stored)


def note_of(at: datetime, author: str | None, text: str) -> dict[str, Any]:
    """As it is stored."""
    return {"at": round(at.timestamp() * 1e6), "author": author, "text": text}


def name_some(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    if names[most + 1 :]:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def rough_duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    unit = 60 if seconds < 10 * 3_600 else 3_600 if seconds < 72 * 3_600 else 86_400
    return format_duration(max(round(seconds / unit), 1) * unit)


def clock(at: datetime) -> str:
    return f"{at.astimezone(zone()):%Y-%m-%d %H:%M}"
