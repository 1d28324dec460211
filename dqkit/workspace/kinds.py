"""For each kind of definition: its folder, how it is prepared, when it may be deleted, and what names it."""

import re
from typing import Any

from dqkit.alerts import Contact, Shift, ShiftSchedule, Subscription
from dqkit.alerts.people import OWNER, SHIFT
from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import machine_zone
from dqkit.deadlines import Baseline, Pipeline, Task
from dqkit.definitions import Context, Kind, load, names_of, save, text_of, try_load, usable
from dqkit.definitions.context import References
from dqkit.incidents.tracking import end_if_unwatched
from dqkit.monitoring.sources import vetted_rules
from dqkit.monitors import DataSource, Monitor
from dqkit.pipelines.graphs import baselines_on, pipeline_of
from dqkit.rules.base import Rule
from dqkit.rules.templates import SqlTemplate, templates
from dqkit.store.renaming import Mover
from dqkit.watching.forecasts import forecaster_of
from dqkit.workspace.renaming import carry


def _prepare_monitor(ws: Context, monitor: Monitor) -> Monitor:
    before = try_load(ws, Monitor, monitor.name)
    _refuse_missing_owner(monitor)
    # A misspelt task would leave the real one with no gate. Its pipeline may still be to come.
    for trigger in set(monitor.after).difference(before.after if before else ()):
        pipeline, _, task = trigger.partition("/")
        if saved := try_load(ws, Pipeline, pipeline):
            saved.task(task)
    if monitor.source:
        load(ws, DataSource, monitor.source)
    monitor = monitor.model_copy(update={"rules": tuple(vetted_rules(ws, monitor, monitor.rules))})
    # Saving again from a machine in another zone must not move the periods.
    return monitor if monitor.timezone else monitor.replace(timezone=(before or monitor).zone.key)


def _refuse_built_in(name: str) -> None:
    if name in templates:
        raise DefinitionError(f"{name!r} is a built-in template. Choose another name.")


def _prepare_shifts(ws: Context, shifts: ShiftSchedule) -> ShiftSchedule:
    return shifts if shifts.timezone else shifts.replace(timezone=machine_zone())


def _prepare_pipeline(ws: Context, pipeline: Pipeline) -> Pipeline:
    if pipeline.timezone:
        return pipeline
    before = try_load(ws, Pipeline, pipeline.name) or pipeline
    return pipeline.replace(timezone=before.timezone or machine_zone())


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


def _move_monitor(ws: Context, mover: Mover, old: str, new: str) -> None:
    text = text_of(ws, Monitor, old) or text_of(ws, Monitor, new)
    for version in mover.versions(old, text):
        mover.move_subject(version.subject, version.replace(name=new).subject)
    mover.move("monitor", old, new)
    for topic in ("monitor", "overdue"):
        mover.move("topic", f"{topic}:{old}", f"{topic}:{new}")


def _move_source(ws: Context, mover: Mover, old: str, new: str) -> None:
    for name in names_of(ws, Monitor):
        for version in mover.versions(name, text_of(ws, Monitor, name)):
            if version.source == old:
                mover.move_subject(version.subject, version.replace(source=new).subject)


def _move_baseline(ws: Context, mover: Mover, old: str, new: str) -> None:
    mover.move("baseline", old, new)
    of_cycle = re.compile(rf"^baseline:{re.escape(old)}(?=$|:\d{{4}}-\d\d-\d\dT)")
    mover.alerts(lambda row: {"topic": of_cycle.sub(lambda _: f"baseline:{new}", row.topic)}, "topic")


def _recipient(folder: str, spelling: str, more: References, **rest: Any) -> Kind:
    """Alerts that wait, and problems that have not ended, stay with whom they were for."""
    references = dict(more)
    references[Subscription, "to"] = (spelling,)
    for owned in (Monitor, Baseline, Pipeline, Task):
        references[owned, "owner"] = (spelling,)

    def move_past(ws: Context, mover: Mover, old: str, new: str) -> None:
        def changed(row: Any) -> dict[str, Any]:
            to = carry(Subscription.from_data(row.subscription), references, old, new)
            owners = {
                key: carry(row.notice.get(key), {}, old, new, spelling) for key in ("owner", "task_owner")
            }
            notice = row.notice | {key: owner for key, owner in owners.items() if owner}
            topic = re.sub(
                r"^(event:\d+:)(.*)", lambda m: m[1] + carry(m[2], {}, old, new, spelling), row.topic
            )
            return {"subscription": to.to_data(), "audience": to.key, "notice": notice, "topic": topic}

        mover.alerts(changed, "subscription", "audience", "notice", "topic")
        mover.move("owner", spelling.format(old), spelling.format(new))

    return Kind(folder, references=references, move_past=move_past, **rest)


_NAME = ("{}",)
KINDS: dict[type[Definition], Kind] = {
    Monitor: Kind(
        "monitors",
        _prepare_monitor,
        references={(Task, "monitors"): _NAME},
        move_past=_move_monitor,
        after_change=end_if_unwatched,
    ),
    DataSource: Kind(
        "sources",
        refuse_deleting=_refuse_source_in_use,
        references={(Monitor, "source"): _NAME},
        move_past=_move_source,
    ),
    SqlTemplate: Kind(
        "templates", refuse_name=_refuse_built_in, references={(Rule.kinds["sql"], "name"): ("{}", "{}: *")}
    ),
    Contact: _recipient("contacts", "{}", {(Shift, "primary"): _NAME, (Shift, "secondary"): _NAME}),
    ShiftSchedule: _recipient("shifts", SHIFT + "{}", {}, prepare=_prepare_shifts),
    Pipeline: Kind(
        "pipelines",
        _prepare_pipeline,
        _refuse_pipeline_in_use,
        references={(Baseline, "pipeline"): _NAME, (Monitor, "after"): ("{}/*",)},
        move_past=lambda ws, mover, old, new: mover.move("pipeline", old, new),
    ),
    Baseline: Kind("baselines", _prepare_baseline, move_past=_move_baseline),
}
