"""Task runs from anywhere, checked and brought into one shape. A row is one attempt."""

import os
from collections.abc import Callable
from datetime import date, datetime
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.tables import FileRef
from dqkit.deadlines.pipeline import Pipeline


class TaskState(StrEnum):
    """Where a task stands in one cycle. The last two have no attempt, and so no record."""

    RUNNING = "running"
    SUCCEEDED = "succeeded"
    SKIPPED = "skipped"
    RETRYING = "retrying"
    FAILED = "failed"
    BLOCKED = "blocked"
    WAITING = "waiting"
    UPSTREAM_FAILED = "upstream_failed"

    def __repr__(self) -> str:
        return repr(self.value)


DONE = (TaskState.SUCCEEDED, TaskState.SKIPPED)
BROKEN = (TaskState.FAILED, TaskState.BLOCKED)
IS_BROKEN = pl.col("state").is_in(list(map(str, BROKEN)))
TIMES = ("cycle", "started", "finished")
UTC_TIME = pl.Datetime("us", "UTC")
SCHEMA = pl.Schema({"task": pl.String(), **dict.fromkeys(TIMES, UTC_TIME), "status": pl.String()})
_SPELLINGS = {state.value: state.value for state in TaskState} | {
    "success": "succeeded", "error": "failed", "up_for_retry": "retrying", "queued": "waiting",
}  # fmt: skip


def read_runs(runs: Any, pipeline: Pipeline, timezone: ZoneInfo) -> pl.DataFrame:
    """`runs` in the shape of SCHEMA. Times with no zone are read in `timezone`."""
    columns = _columns(runs)
    if not any(map(len, columns.values())):
        return pl.DataFrame(schema=SCHEMA)
    if missing := [name for name in ("task", *TIMES) if name not in columns]:
        raise DefinitionError(
            f"The task runs have no column {missing[0]!r}, only {', '.join(map(repr, columns))}. "
            "They need task, cycle, started and finished, and may have status."
        )
    implied = pl.when(pl.col("finished").is_null()).then(pl.lit("running")).otherwise(pl.lit("succeeded"))
    frame = pl.DataFrame(
        {"task": pl.Series(columns["task"], strict=False).cast(pl.String)} | _in_utc(columns, timezone)
    )
    status = _statuses(columns["status"]) if "status" in columns else pl.lit(None, pl.String)
    frame = frame.with_columns(status=status).with_columns(pl.col("status").fill_null(implied))
    never_began = pl.col("started").is_null() & pl.col("finished").is_null()
    frame = frame.filter(
        ~pl.col("status").is_in([TaskState.WAITING.value, TaskState.UPSTREAM_FAILED.value]),
        ~(never_began & pl.col("status").is_in([TaskState.RUNNING.value, TaskState.SKIPPED.value])),
    )
    _refuse_faults(frame, pipeline, timezone)
    return frame


def _columns(runs: Any) -> dict[str, Any]:
    """Each column as a polars series or, where its values are Python objects, a list."""
    columns: dict[Any, Any]
    if isinstance(runs, str | os.PathLike | FileRef):
        runs = _read(runs if isinstance(runs, FileRef) else FileRef(path=os.fspath(runs)))
    if isinstance(runs, pl.LazyFrame):
        runs = runs.collect()
    if runs is None or isinstance(runs, list | tuple):
        names = dict.fromkeys(name for row in runs or () for name in row) | {"finished": None}
        columns = {name: [row.get(name) for row in runs or ()] for name in names}
    elif type(runs).__module__.startswith("pandas"):
        columns = {
            name: values.where(values.notna(), None).tolist() if values.dtype == object else pl.Series(values)
            for name, values in runs.items()
        }
    elif hasattr(runs, "__arrow_c_stream__"):
        columns = (runs if isinstance(runs, pl.DataFrame) else pl.DataFrame(runs)).to_dict()
    else:
        raise DefinitionError(
            f"A {type(runs).__name__} does not hold task runs. Give a frame, a file or a list of dicts."
        )
    return {str(name).strip().lower(): values for name, values in columns.items()}


def _read(file: FileRef) -> pl.DataFrame:
    from dqkit.sources.base import key
    from dqkit.sources.open import open_files

    with open_files(file) as source:
        found = [source.schema.find(name) for name in SCHEMA if source.schema.has(name)]
        columns = found if len(found) > len(TIMES) else list(source.schema)
        return source.scan(columns).select(pl.col(key(each)).alias(each.name) for each in columns).collect()


def _in_utc(columns: dict[str, Any], timezone: ZoneInfo) -> dict[str, pl.Series]:
    times = {name: _times(name, columns[name]) for name in TIMES}
    zoned = {
        name: bool(getattr(each.dtype, "time_zone", None)) for name, each in times.items() if each.count()
    }
    if len(set(zoned.values())) > 1:
        aware, naive = (" and ".join(n for n in zoned if zoned[n] is has) for has in (True, False))
        raise _mixed(f"those in {aware} have a time zone, and those in {naive} have none")
    for name, given in times.items():
        if not zoned.get(name, True):
            times[name] = given.dt.replace_time_zone(timezone.key, ambiguous="earliest", non_existent="null")
            if len(skipped := given.filter(times[name].is_null() & given.is_not_null())):
                raise DefinitionError(
                    f"{name} is {skipped[0]}, a time that the clocks skipped in {timezone.key}. "
                    "Give the times their zone."
                )
    return {name: each.dt.convert_time_zone("UTC").cast(UTC_TIME) for name, each in times.items()}


def _times(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series) and (values.dtype in (pl.Datetime, pl.Date) or not values.count()):
        return values if values.dtype == pl.Datetime else values.cast(pl.Datetime("us"))
    times = [_time(name, value) for value in values]
    if len({each.tzinfo is None for each in times if each}) > 1:
        raise _mixed(f"some in {name} have a time zone and some have none")
    aware = any(each and each.tzinfo for each in times)
    return pl.Series(times, dtype=UTC_TIME if aware else pl.Datetime("us"))


def _time(name: str, value: Any) -> datetime | None:
    if value is None or isinstance(value, datetime):
        return value
    try:
        text = value.isoformat() if isinstance(value, date) else value.strip()
        return datetime.fromisoformat(text) if text else None
    except (ValueError, AttributeError):
        raise DefinitionError(
            f"{name} holds {value!r}, not a time. Write it like 2026-03-02 06:00."
        ) from None


def _mixed(how: str) -> DefinitionError:
    return DefinitionError(
        f"The task runs mix naive and aware times: {how}. Give all of them a zone, or none."
    )


def _statuses(values: Any) -> pl.Series:
    given = pl.Series(values, strict=False).cast(pl.String)
    spelled = {each: each.strip().lower() for each in given.drop_nulls().unique()}
    for each in spelled.values():
        if each and each not in _SPELLINGS:
            raise DefinitionError(
                f"{each!r} is not a task's status. {suggest_names(each, map(str, TaskState))}"
            )
    changed = {each: _SPELLINGS.get(word) for each, word in spelled.items() if each != _SPELLINGS.get(word)}
    return given.replace(changed) if changed else given


def _refuse_faults(frame: pl.DataFrame, pipeline: Pipeline, timezone: ZoneInfo) -> None:
    for name in ("task", "cycle", "started"):
        if frame[name].null_count():
            raise DefinitionError(f"A task run has nothing under {name!r}. Fill it in, or leave the row out.")
    for name in frame["task"].unique():
        pipeline.task(name)

    def at(row: dict[str, Any], name: str) -> str:
        return f"{row[name].astimezone(timezone):%Y-%m-%d %H:%M:%S}"

    running, ended = pl.col("status") == TaskState.RUNNING.value, pl.col("finished").is_not_null()
    faults: list[tuple[pl.Expr, Callable[[dict[str, Any]], str]]] = [
        (
            pl.col("finished") < pl.col("started"),
            lambda row: f"finished at {at(row, 'finished')}, before its start at {at(row, 'started')}",
        ),
        (running & ended, lambda row: f"is running, yet finished at {at(row, 'finished')}"),
        (~running & ~ended, lambda row: f"has the status {row['status']}, but no finish"),
    ]
    attempt = pl.struct("task", "cycle", "started")
    # Sorted hashes show that there is no repeat in a fraction of the time that finding one takes.
    hashes = frame.select(attempt.hash()).to_series().to_numpy(writable=True)
    hashes.sort()
    if (hashes[1:] == hashes[:-1]).any():
        faults.append((attempt.is_duplicated(), lambda row: f"is recorded twice at {at(row, 'started')}"))
    for condition, describe in faults:
        if len(wrong := frame.filter(condition)):
            row = wrong.row(0, named=True)
            raise DefinitionError(
                f"The task {row['task']!r} of the cycle {at(row, 'cycle')} {describe(row)}. Correct it."
            )
