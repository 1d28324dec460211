"""For each kind of definition: its folder, how it is prepared for saving, and when it may be deleted."""

from dqkit.alerts import Contact, ShiftSchedule
from dqkit.alerts.people import OWNER
from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import machine_zone
from dqkit.deadlines import Baseline, Pipeline
from dqkit.definitions import Context, Kind, can_load, load, load_monitor, load_pipeline, save, usable
from dqkit.monitors import DataSource, Monitor
from dqkit.pipelines.graphs import baselines_on, pipeline_of
from dqkit.rules.templates import SqlTemplate, templates
from dqkit.watching.forecasts import forecaster_of


def _prepare_monitor(ws: Context, monitor: Monitor) -> Monitor:
    before = load_monitor(ws, monitor) if can_load(ws, Monitor, monitor.name) else None
    _refuse_missing_owner(monitor)
    # A misspelt task would leave the real one with no gate. Its pipeline may still be to come.
    for trigger in set(monitor.after).difference(before.after if before else ()):
        pipeline, _, task = trigger.partition("/")
        if can_load(ws, Pipeline, pipeline):
            load_pipeline(ws, pipeline).task(task)
    if monitor.source:
        load(ws, DataSource, monitor.source)
    # Saving again from a machine in another zone must not move the periods.
    return monitor if monitor.timezone else monitor.replace(timezone=(before or monitor).zone.key)


def _prepare_template(ws: Context, template: SqlTemplate) -> SqlTemplate:
    if template.name in templates:
        raise DefinitionError(f"{template.name!r} is a built-in template. Choose another name.")
    return template


def _prepare_shifts(ws: Context, shifts: ShiftSchedule) -> ShiftSchedule:
    return shifts if shifts.timezone else shifts.replace(timezone=machine_zone())


def _prepare_pipeline(ws: Context, pipeline: Pipeline) -> Pipeline:
    if pipeline.timezone:
        return pipeline
    known = can_load(ws, Pipeline, pipeline.name) and load_pipeline(ws, pipeline).timezone
    return pipeline.replace(timezone=known or machine_zone())


def _prepare_baseline(ws: Context, baseline: Baseline) -> Baseline:
    """A task belongs to one baseline, so the others give it up. One with no other task is disabled."""
    _refuse_missing_owner(baseline)
    pipeline = pipeline_of(ws, baseline)
    settled = baseline.settled(pipeline)
    pipeline.upstream(settled.tasks)
    forecaster, now = forecaster_of(ws, settled, None)
    forecaster.refuse_too_early(now)
    for other in baselines_on(ws, pipeline) if settled.enabled else ():
        left = [name for name in other.tasks if name not in settled.tasks]
        if other.enabled and other.name != settled.name and len(left) < len(other.tasks):
            save(ws, other.replace(tasks=left) if left else other.replace(enabled=False))
    return settled


def _refuse_missing_owner(definition: Monitor | Baseline) -> None:
    for each in (*definition.subscriptions, *getattr(definition, "event_subscriptions", ())):
        if not definition.owner and each.enabled and each.personal and each.to == (OWNER,):
            problem = f"Alerts by {each.channel} go to the owner. Set one, or name the recipients."
            raise DefinitionError.of_field("owner", problem)


def _refuse_source_in_use(ws: Context, name: str) -> None:
    if users := [each.name for each in usable(ws, Monitor) if each.source == name]:
        raise DefinitionError(f"The source {name!r} is in use by {', '.join(users)}. Change those first.")


def _refuse_pipeline_in_use(ws: Context, name: str) -> None:
    if users := [each.name for each in usable(ws, Baseline) if each.pipeline == name]:
        raise DefinitionError(
            f"The pipeline {name!r} has the baselines {', '.join(users)}. Delete those first."
        )


KINDS: dict[type[Definition], Kind] = {
    Monitor: Kind("monitors", _prepare_monitor),
    DataSource: Kind("sources", refuse_deleting=_refuse_source_in_use),
    SqlTemplate: Kind("templates", _prepare_template),
    Contact: Kind("contacts"),
    ShiftSchedule: Kind("shifts", _prepare_shifts),
    Pipeline: Kind("pipelines", _prepare_pipeline, _refuse_pipeline_in_use),
    Baseline: Kind("baselines", _prepare_baseline),
}
