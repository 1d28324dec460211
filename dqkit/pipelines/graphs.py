"""Pipelines and baselines as saved definitions."""

from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.deadlines import Baseline, Pipeline
from dqkit.deadlines.baseline import priorities
from dqkit.deadlines.lineage import Trigger, recommend
from dqkit.definitions import Context, given_or_saved, load_all, load_pipeline, names_of, save, try_load
from dqkit.monitors import Monitor


def list_baselines(
    ws: Context,
    name: str = "",
    *,
    pipeline: str | None = None,
    owner: str | None = None,
    priority: int | None = None,
    enabled: bool | None = None,
) -> list[Baseline]:
    """Those that have `name` in theirs, and match the other filters."""
    wanted = {"pipeline": pipeline, "owner": owner, "priority": priority, "enabled": enabled}
    return [
        each
        for each in load_all(ws, Baseline)
        if name.casefold() in each.name.casefold()
        and all(value in (None, getattr(each, field)) for field, value in wanted.items())
    ]


def pipeline_of(ws: Context, baseline: Baseline) -> Pipeline:
    """The one it names, or else the only one that has its tasks."""
    if baseline.pipeline:
        return load_pipeline(ws, baseline.pipeline)
    saved = load_all(ws, Pipeline)
    having = [each for each in saved if baseline.tasks[0] in each.by_name]
    if len(having) > 1:
        having = [each for each in having if set(baseline.tasks) <= set(each.by_name)] or having
    if len(having) == 1:
        return having[0]
    if having:
        problem = f"Several pipelines have its tasks. Name one, like pipeline={having[0].name!r}."
    else:
        known = suggest_names(baseline.tasks[0], (name for each in saved for name in each.by_name))
        problem = f"No saved pipeline has a task {baseline.tasks[0]!r}. {known}"
        problem += "" if saved else " Save or run the pipeline first."
    raise DefinitionError(f"The baseline {baseline.name!r}: {problem}", {"tasks": problem})


def task_priorities(ws: Context, pipeline: str | Pipeline) -> dict[str, int]:
    """Each task's priority, from the baselines that wait for it."""
    graph = given_or_saved(ws, Pipeline, pipeline)
    return priorities(graph, baselines_on(ws, graph))


def recommend_trigger(ws: Context, monitor: str | Monitor) -> list[Trigger]:
    """The tasks that write a monitor's table, the best one to run it after first."""
    monitor = given_or_saved(ws, Monitor, monitor)
    return recommend(monitor.table_label, load_all(ws, Pipeline)) if monitor.table else []


def update_graph(ws: Context, pipeline: Pipeline) -> Pipeline:
    """Save a graph that a scheduler describes, keeping the settings that it leaves open."""
    if pipeline.name not in names_of(ws, Pipeline):
        return save(ws, pipeline)
    saved = load_pipeline(ws, pipeline)
    merged = saved.replace(**pipeline.given())
    return saved if merged.to_data() == saved.to_data() else save(ws, merged)


def baselines_on(ws: Context, pipeline: Pipeline) -> list[Baseline]:
    """One that is broken is left out: it must not stop a run, and watching reports it."""
    loaded = filter(None, (try_load(ws, Baseline, name) for name in names_of(ws, Baseline)))
    own = (each for each in loaded if each.pipeline in (None, pipeline.name))
    return [each for each in own if set(each.tasks) <= set(pipeline.by_name)]
