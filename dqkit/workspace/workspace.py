"""The workspace: its folder, settings, history and clock, and the index of all that can be done with them."""

import logging
import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from types import EllipsisType
from typing import Any

import dqkit.alerting.holding
import dqkit.alerting.outbox
import dqkit.alerting.overdue
import dqkit.alerting.runs
import dqkit.alerting.sender
import dqkit.definitions.change_log
import dqkit.definitions.files
import dqkit.definitions.saving
import dqkit.incidents.handling
import dqkit.incidents.incident
import dqkit.monitoring.automatic
import dqkit.monitoring.backfill
import dqkit.monitoring.browsing
import dqkit.monitoring.finding_rules
import dqkit.monitoring.history
import dqkit.monitoring.incident_rows
import dqkit.monitoring.marks
import dqkit.monitoring.problem_rows
import dqkit.monitoring.pruning
import dqkit.monitoring.report_page
import dqkit.monitoring.running
import dqkit.monitoring.scorecard
import dqkit.monitoring.sources
import dqkit.monitoring.templates
import dqkit.monitoring.warehouse
import dqkit.pipelines.dbt
import dqkit.pipelines.graphs
import dqkit.pipelines.records
import dqkit.pipelines.running
import dqkit.watching.events
import dqkit.watching.forecasts
import dqkit.watching.run_all
import dqkit.watching.watcher
from dqkit.alerts import Contact, ShiftSchedule
from dqkit.core.documents import check_version, read_document, write_atomically, write_document
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, moment, zone
from dqkit.deadlines import Baseline, Pipeline
from dqkit.definitions import FORMAT_VERSION
from dqkit.monitors import DataSource, Monitor
from dqkit.monitors.places import refuse_secrets
from dqkit.store import Database
from dqkit.store.moving import move_to_server
from dqkit.workspace import renaming
from dqkit.workspace.kinds import KINDS

SETTINGS = "workspace.yaml"
_HISTORY = "history.sqlite"
_NOT_FOR_GIT = "history.sqlite*\nproblem_rows/\n.*.tmp\n"


class Workspace:
    """A folder of monitors, pipelines and baselines, with their history.

    >>> ws = dq.Workspace("quality")
    >>> ws.save(dq.Monitor("orders", table="orders.parquet", rules=[r.not_null("id")]))
    >>> ws.run("orders")

    `history` is a PostgreSQL URL, which the folder remembers. `clock` stands in for the real time.
    """

    _kinds = KINDS

    def __init__(
        self,
        folder: str | os.PathLike[str],
        history: str | None = None,
        *,
        create: bool = True,
        clock: Callable[[], Moment] | None = None,
    ) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.clock = clock
        is_new = not (self.folder / SETTINGS).exists()
        if is_new and not create:
            raise DefinitionError(
                f"There is no workspace in {self.folder}. Check the path, or make one with dq.Workspace."
            )
        if self.folder.is_file():
            raise DefinitionError(f"{self.folder} is a file, and a workspace is a folder. Give a folder.")
        self.settings = self._read_settings()
        refuse_secrets(history)
        # A server is tried first, so that a wrong URL leaves no folder behind.
        shared = (url := history or self.settings.get("history")) and self._server(url)
        if is_new and not (self.folder / ".gitignore").exists():
            write_atomically(self.folder / ".gitignore", _NOT_FOR_GIT)
        self.database: Database = shared or Database(self.folder / _HISTORY, self.folder)
        if is_new or (history and history != self.settings.get("history")):
            self._write_settings({"history": history})

    def configure(
        self, *, history: str | EllipsisType | None = ..., report_url: str | EllipsisType | None = ...
    ) -> None:
        """Write settings to workspace.yaml. None removes one."""
        given = {"history": history, "report_url": report_url}
        for value in given.values():
            refuse_secrets(value)
        if history is not ... and history != self.settings.get("history"):
            self.database = (
                self._server(history) if history else Database(self.folder / _HISTORY, self.folder)
            )
        self._write_settings(given)

    def _server(self, url: str) -> Database:
        """What the folder has in SQLite goes along."""
        server, file = Database(url, self.folder), self.folder / _HISTORY
        if file.exists() and not move_to_server(file, server):
            both = f"The server already has runs, so those in {file} cannot be moved there."
            if not self.settings.get("history"):
                raise DefinitionError(f"{both} Give an empty database, or take that file away.")
            logging.getLogger("dqkit").warning("%s They are not used. Take that file away.", both)
        return server

    def _write_settings(self, given: dict[str, Any]) -> None:
        with self.database.transaction():
            merged = self._read_settings() | {
                name: value for name, value in given.items() if value is not ...
            }
            self.settings = {name: value for name, value in merged.items() if value is not None}
            write_document(self.folder / SETTINGS, {"version": FORMAT_VERSION} | self.settings)

    def now(self, now: Moment | None = None) -> datetime:
        """The clock's time, or else `now`, in UTC. A naive one is read in the machine's zone."""
        given = self.clock() if now is None and self.clock else now
        return datetime.now(UTC) if given is None else moment(given, zone()).astimezone(UTC)

    # Each method below is a function whose first parameter is the workspace.

    # Definitions
    save = dqkit.definitions.saving.save
    load = dqkit.definitions.files.load
    load_all = dqkit.definitions.files.load_all
    names = dqkit.definitions.files.names_of
    delete = dqkit.definitions.saving.delete
    rename = renaming.rename
    referrers = renaming.referrers
    revision = dqkit.definitions.saving.revision_of
    changes = dqkit.definitions.change_log.changes
    path_of = dqkit.definitions.files.path_of
    monitor = dqkit.definitions.files.load_monitor
    pipeline = dqkit.definitions.files.load_pipeline
    add_source = dqkit.monitoring.sources.add_source
    tables = dqkit.monitoring.sources.list_tables

    # Running monitors
    auto_monitor = dqkit.monitoring.automatic.auto_monitor
    auto_monitor_all = dqkit.monitoring.warehouse.auto_monitor_all
    run_all = dqkit.watching.run_all.run_all
    run = dqkit.monitoring.running.run_monitor
    test_run = dqkit.monitoring.running.test_run
    backfill = dqkit.monitoring.backfill.backfill
    mark_incident = dqkit.monitoring.marks.mark_incident
    unmark_incident = dqkit.monitoring.marks.unmark_incident
    accept_level = dqkit.monitoring.marks.accept_level
    unaccept_level = dqkit.monitoring.marks.unaccept_level
    marks = dqkit.monitoring.marks.list_marks

    # Their record
    runs = dqkit.monitoring.browsing.list_runs
    count_runs = dqkit.monitoring.browsing.count_runs
    overview = dqkit.monitoring.browsing.overview
    report = dqkit.monitoring.browsing.stored_report
    history = dqkit.monitoring.history.history
    to_html = dqkit.monitoring.report_page.to_html
    prune = dqkit.monitoring.pruning.prune
    problem_rows = dqkit.monitoring.problem_rows.problem_rows
    scan_problem_rows = dqkit.monitoring.problem_rows.scan_problem_rows
    export_problem_rows = dqkit.monitoring.problem_rows.export_problem_rows

    # Rules in batches
    templates = dqkit.monitoring.templates.list_templates
    plan_template = dqkit.monitoring.templates.plan_template
    apply_template = dqkit.monitoring.templates.apply_template
    find_rules = dqkit.monitoring.finding_rules.find_rules
    clone_rules = dqkit.monitoring.finding_rules.clone_rules

    # Incidents
    incidents = dqkit.incidents.incident.list_incidents
    incident = dqkit.incidents.incident.load_incident
    incident_rows = dqkit.monitoring.incident_rows.incident_rows
    acknowledge_incident = dqkit.incidents.handling.acknowledge_incident
    update_incident = dqkit.incidents.handling.update_incident
    resolve_incident = dqkit.incidents.handling.resolve_incident
    reopen_incident = dqkit.incidents.handling.reopen_incident
    scorecard = dqkit.monitoring.scorecard.scorecard

    # Alerts
    alerts_together = dqkit.alerting.holding.alerts_together
    test_alert = dqkit.alerting.runs.test_alert
    preview_alert = dqkit.alerting.runs.preview_alert
    send_alerts = dqkit.alerting.sender.send_alerts
    retry_alerts = dqkit.alerting.sender.retry_alerts
    outbox = dqkit.alerting.outbox.list_alerts
    overdue = dqkit.alerting.overdue.list_overdue

    # Pipelines
    run_pipeline = dqkit.pipelines.running.run_pipeline
    track = dqkit.pipelines.running.track
    record_runs = dqkit.pipelines.records.record_runs
    task_runs = dqkit.pipelines.records.list_task_runs
    update_graph = dqkit.pipelines.graphs.update_graph
    record_task = dqkit.pipelines.records.record_task
    check_task = dqkit.pipelines.running.check_task
    record_dbt = dqkit.pipelines.dbt.record_dbt
    track_dbt = dqkit.pipelines.dbt.track_dbt
    baselines = dqkit.pipelines.graphs.list_baselines
    priorities = dqkit.pipelines.graphs.task_priorities
    recommend_trigger = dqkit.pipelines.graphs.recommend_trigger

    # Deadlines
    watch = dqkit.watching.watcher.watch
    forecast = dqkit.watching.forecasts.forecast_of
    suggest_deadline = dqkit.watching.forecasts.suggest_deadline
    instances = dqkit.watching.forecasts.instances
    plot_instances = dqkit.watching.forecasts.plot_instances
    plot_replay = dqkit.watching.forecasts.plot_replay
    events = dqkit.watching.events.list_events
    handle_event = dqkit.watching.events.handle_event
    ignore_event = dqkit.watching.events.ignore_event
    reopen_event = dqkit.watching.events.reopen_event

    def monitors(self) -> list[Monitor]:
        """The saved monitors."""
        return self.load_all(Monitor)

    def sources(self) -> list[DataSource]:
        """The saved sources."""
        return self.load_all(DataSource)

    def contacts(self) -> list[Contact]:
        """The saved contacts."""
        return self.load_all(Contact)

    def shift_schedules(self) -> list[ShiftSchedule]:
        """The saved shift schedules."""
        return self.load_all(ShiftSchedule)

    def pipelines(self) -> list[Pipeline]:
        """The saved pipelines."""
        return self.load_all(Pipeline)

    def baseline(self, name: str) -> Baseline:
        """The saved baseline of that name."""
        return self.load(Baseline, name)

    def __repr__(self) -> str:
        return f"dq.Workspace({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        return dqkit.monitoring.report_page.summary_html(self, self.names(Monitor))

    def _read_settings(self) -> dict[str, Any]:
        path = self.folder / SETTINGS
        return check_version(read_document(path), str(path), FORMAT_VERSION) if path.exists() else {}


# A bound method is pickled by its function's name, as when `ws.run` is handed to a pool of processes.
for _name, _method in vars(Workspace).items():
    if callable(_method):
        _method.__name__ = _name
