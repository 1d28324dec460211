"""The rows behind failures: kept as Parquet for some days, for their owner's eyes alone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import polars as pl

from dqkit import store
from dqkit.checks.rows import BROKEN_RULES
from dqkit.core.errors import DefinitionError, DqError, suggest_names
from dqkit.core.locations import Location
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.definitions import Context, file_name
from dqkit.engine.scoped_table import ScopedTable, unused_name
from dqkit.monitoring.exporting import export, private_file, write_parquet
from dqkit.monitors import Monitor, Run
from dqkit.monitors.places import dated_path
from dqkit.rules.base import Rule
from dqkit.store.database import StorageError
from dqkit.store.runs import id_of

FOLDER = "problem_rows"
_WAIT_FOR_OTHER_FOLDERS = timedelta(days=365)


def problem_rows(
    ws: Context,
    run: str | Run,
    rule: Rule | str | int | None = None,
    *,
    offset: int = 0,
    limit: int | None = None,
) -> pl.DataFrame:
    """The rows that a run kept, rule after rule, with the rule's name in `broken_rules`."""
    return scan_problem_rows(ws, run, rule).slice(offset, limit).collect()


def scan_problem_rows(ws: Context, run: str | Run, rule: Rule | str | int | None = None) -> pl.LazyFrame:
    """The same, for more rows than fit in memory."""
    files = store.problem_rows.kept(ws.database, id_of(run), ws.now())
    if not files:
        if not store.runs.find(ws.database, run).failed:
            return pl.LazyFrame(schema={BROKEN_RULES: pl.List(pl.String)})
        raise DqError(
            f"The run {id_of(run)!r} has no problem rows. They are kept for a rule with retain=True that "
            "does not pass, until the monitor's retain_days are over."
        )
    if rule is not None:
        wanted = rule.label if isinstance(rule, Rule) else rule
        labels = [file.label for file in files]
        if not (files := [file for file in files if wanted in (file.label, file.position)]):
            raise DefinitionError(
                f"The run kept no rows for {wanted!r}. {suggest_names(str(wanted), labels)}"
            )
    try:
        scans = [pl.scan_parquet(ws.folder / f.path, glob=False, hive_partitioning=False) for f in files]
        name = unused_name(BROKEN_RULES, {column for scan in scans for column in scan.collect_schema()})
    except OSError as error:
        raise StorageError(f"The run's problem rows cannot be read from here: {error}") from None
    labelled = (
        scan.with_columns(pl.lit([file.label]).alias(name)) for scan, file in zip(scans, files, strict=True)
    )
    return pl.concat(labelled, how="diagonal_relaxed")


def problem_row_counts(ws: Context, run: str | Run) -> dict[int, int]:
    """How many rows a run still has for each rule, by the rule's position."""
    return {file.position: file.rows for file in store.problem_rows.kept(ws.database, id_of(run), ws.now())}


def export_problem_rows(
    ws: Context, run: str | Run, path: str | os.PathLike[str], rule: Rule | str | int | None = None
) -> Path:
    """Write them as Parquet, or as CSV in which no cell can act as a spreadsheet's formula."""
    return export(scan_problem_rows(ws, run, rule), Path(path))


def expire_problem_rows(ws: Context) -> int:
    """Delete the files whose days are over, as every run does. Returns how many there were."""
    due = store.problem_rows.expired(ws.database, ws.now())
    if ws.database.is_shared:
        # A file that is not here may be in a teammate's folder, and is left for their runs to delete.
        given_up = ws.now() - _WAIT_FOR_OTHER_FOLDERS
        due = [file for file in due if file.expires < given_up or os.path.exists(ws.folder / file.path)]
    gone = [file for file in due if _remove(ws, file.path)]
    if gone:
        store.problem_rows.forget(ws.database, gone)
    return len(gone)


def keep_problem_rows(ws: Context, monitor: Monitor, run: Run) -> list[str]:
    """Store the rows of each rule that asks for it and did not pass. Returns lines for the log."""
    lines: list[str] = []
    for position, result in enumerate(run.results):
        if run.scoped and result.rule.retain and result.status in (Status.WARNING, Status.CRITICAL):
            lines += _retain_rule(ws, monitor, run, run.scoped, position)
    return lines


def _retain_rule(
    ws: Context, monitor: Monitor, run: Run, scoped: ScopedTable, position: int
) -> Iterator[str]:
    rule, key = run.results[position].rule, {"run_id": run.run_id, "position": position}
    path = Path(
        FOLDER,
        f"{_table_word(monitor)}_dirtydata_dw_system_dqc",
        f"dqc_task_run_dt={run.at:%Y%m%d}",
        f"dqc_task_id={run.run_id}",
        f"rule-{position}.parquet",
    )
    expires = run.started + timedelta(days=monitor.retain_days)
    entry = key | {"label": rule.label, "path": path.as_posix(), "expires": expires}
    store.problem_rows.enter(ws.database, entry)
    try:
        query = scoped.runner.describe([scoped.problems(rule)])
        yield f"Collecting the problem rows of {rule.label}:\n{query}"
        rows = _write(ws, path, scoped.problem_rows(rule))
    except (DqError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        _remove(ws, path.as_posix())
        yield f"The problem rows of {rule.label} could not be kept: {error}"
        return
    store.problem_rows.enter(ws.database, entry | {"rows": rows})
    yield f"Kept {plural(rows, 'row')} in {path.as_posix()} until {expires:%Y-%m-%d}."


def _write(ws: Context, path: Path, batches: Iterator[pl.DataFrame]) -> int:
    for parent in reversed(path.parents[:-1]):
        (ws.folder / parent).mkdir(mode=0o700, exist_ok=True)
    with private_file(ws.folder / path) as file:
        return write_parquet(batches, file)


def _remove(ws: Context, stored: str) -> bool:
    """Delete one file that dqkit wrote, and the folders that this leaves empty."""
    path = Path(stored)
    if path.parts[0] != FOLDER or ".." in path.parts:
        return True
    try:
        (ws.folder / path).unlink(missing_ok=True)
    except OSError:
        return False
    with suppress(OSError):
        for parent in path.parents[:-2]:
            (ws.folder / parent).rmdir()
    return True


def _table_word(monitor: Monitor) -> str:
    table = Location(monitor.table_label)
    name = Path(table.bare).stem if table.is_files else table.text
    is_one_table = monitor.table and not dated_path(monitor.table)
    return file_name((name if is_one_table else monitor.name)[:60])[:180]


def tidy(ws: Context) -> None:
    with suppress(StorageError):  # The run is stored, and its verdict stands.
        expire_problem_rows(ws)
