"""The rows behind failures: kept as Parquet for some days, for their owner's eyes alone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from dqkit.checks.result import Result
from dqkit.checks.rows import BROKEN_RULES
from dqkit.core.errors import DefinitionError, DqError, suggest_names
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.engine.scoped_table import ScopedTable, unused_name
from dqkit.monitors import Monitor, Run
from dqkit.monitors.places import dated_path
from dqkit.rules.base import Rule
from dqkit.workspace.catalog import Catalog
from dqkit.workspace.database import Instant, StorageError, metadata
from dqkit.workspace.definitions import file_name
from dqkit.workspace.records import id_of, stored_run

FOLDER = "problem_rows"
_WAIT_FOR_OTHER_FOLDERS = timedelta(days=365)

# A file is entered before it is written, so that expiry also finds what a killed process left.
_files = sa.Table(
    "dq_problem_rows",
    metadata,
    sa.Column("run_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("rows", sa.BigInteger),
    sa.Column("expires", Instant, nullable=False, index=True),
)


class ProblemRows(Catalog):
    def problem_rows(
        self,
        run: str | Run,
        rule: Rule | str | int | None = None,
        *,
        offset: int = 0,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """The rows that a run kept, rule after rule, with the rule's name in `broken_rules`."""
        return self.scan_problem_rows(run, rule).slice(offset, limit).collect()

    def scan_problem_rows(self, run: str | Run, rule: Rule | str | int | None = None) -> pl.LazyFrame:
        """The same, for more rows than fit in memory."""
        files = self._kept_files(run)
        if not files:
            with self.reading() as connection:
                if not stored_run(connection, run).failed:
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
            scans = [
                pl.scan_parquet(self.folder / f.path, glob=False, hive_partitioning=False) for f in files
            ]
            name = unused_name(BROKEN_RULES, {column for scan in scans for column in scan.collect_schema()})
        except OSError as error:
            raise StorageError(f"The run's problem rows cannot be read from here: {error}") from None
        labelled = (
            scan.with_columns(pl.lit([file.label]).alias(name))
            for scan, file in zip(scans, files, strict=True)
        )
        return pl.concat(labelled, how="diagonal_relaxed")

    def problem_row_counts(self, run: str | Run) -> dict[int, int]:
        """How many rows a run still has for each rule, by the rule's position."""
        return {file.position: file.rows for file in self._kept_files(run)}

    def export_problem_rows(
        self, run: str | Run, path: str | os.PathLike[str], rule: Rule | str | int | None = None
    ) -> Path:
        """Write them as Parquet, or as CSV in which no cell can act as a spreadsheet's formula."""
        from dqkit.workspace.exporting import export

        return export(self.scan_problem_rows(run, rule), Path(path))

    def expire_problem_rows(self) -> int:
        """Delete the files whose days are over, as every run does. Returns how many there were."""
        with self.reading() as connection:
            due = connection.execute(sa.select(_files).where(_files.c.expires <= self.now())).all()
        if self.database.is_shared:
            # A file that is not here may be in a teammate's folder, and is left for their runs to delete.
            given_up = self.now() - _WAIT_FOR_OTHER_FOLDERS
            due = [file for file in due if file.expires < given_up or os.path.exists(self.folder / file.path)]
        gone = [file for file in due if self._remove(file.path)]
        if gone:
            with self.transaction() as connection:
                for file in gone:
                    connection.execute(_files.delete().filter_by(run_id=file.run_id, position=file.position))
        return len(gone)

    def _kept_files(self, run: str | Run) -> list[Any]:
        kept = (
            sa.select(_files)
            .filter_by(run_id=id_of(run))
            .where(_files.c.rows > 0, _files.c.expires > self.now())
        )
        with self.reading() as connection:
            return list(connection.execute(kept.order_by(_files.c.position)))

    def _retain(self, monitor: Monitor, run: Run) -> list[str]:
        """Store the rows of each rule that asks for it and did not pass. Returns lines for the log."""
        lines: list[str] = []
        for position, result in enumerate(run.results):
            if run.scoped and result.rule.retain and _has_rows_to_keep(result):
                lines += self._retain_rule(monitor, run, run.scoped, position)
        return lines

    def _retain_rule(self, monitor: Monitor, run: Run, scoped: ScopedTable, position: int) -> Iterator[str]:
        rule, key = run.results[position].rule, {"run_id": run.run_id, "position": position}
        path = Path(
            FOLDER,
            f"{_table_word(monitor)}_dirtydata_dw_system_dqc",
            f"dqc_task_run_dt={run.at:%Y%m%d}",
            f"dqc_task_id={run.run_id}",
            f"rule-{position}.parquet",
        )
        expires = run.started + timedelta(days=monitor.retain_days)
        with self.transaction() as connection:
            connection.execute(
                _files.insert(), key | {"label": rule.label, "path": path.as_posix(), "expires": expires}
            )
        try:
            query = scoped.runner.describe([scoped.problems(rule)])
            yield f"Collecting the problem rows of {rule.label}:\n{query}"
            rows = self._write(path, scoped.problem_rows(rule))
        except (DqError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            self._remove(path.as_posix())
            yield f"The problem rows of {rule.label} could not be kept: {error}"
            return
        with self.transaction() as connection:
            connection.execute(_files.update().filter_by(**key).values(rows=rows))
        yield f"Kept {plural(rows, 'row')} in {path.as_posix()} until {expires:%Y-%m-%d}."

    def _write(self, path: Path, batches: Iterator[pl.DataFrame]) -> int:
        from dqkit.workspace.exporting import private_file, write_parquet

        for parent in reversed(path.parents[:-1]):
            (self.folder / parent).mkdir(mode=0o700, exist_ok=True)
        with private_file(self.folder / path) as file:
            return write_parquet(batches, file)

    def _remove(self, stored: str) -> bool:
        """Delete one file that dqkit wrote, and the folders that this leaves empty."""
        path = Path(stored)
        if path.parts[0] != FOLDER or ".." in path.parts:
            return True
        try:
            (self.folder / path).unlink(missing_ok=True)
        except OSError:
            return False
        with suppress(OSError):
            for parent in path.parents[:-2]:
                (self.folder / parent).rmdir()
        return True


def _has_rows_to_keep(result: Result) -> bool:
    return result.status in (Status.WARNING, Status.CRITICAL)


def _table_word(monitor: Monitor) -> str:
    from dqkit.sources.files import looks_like_file

    name = Path(monitor.table_label).stem if looks_like_file(monitor.table_label) else monitor.table_label
    is_one_table = monitor.table and not dated_path(monitor.table)
    return file_name((name if is_one_table else monitor.name)[:60])[:180]
