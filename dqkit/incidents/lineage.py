"""Which monitors lie downstream of which, going by the saved pipelines, dbt's among them."""

from collections.abc import Iterable
from functools import cached_property

from dqkit.deadlines import Pipeline
from dqkit.deadlines.lineage import recommend
from dqkit.definitions import Context, try_load, usable
from dqkit.monitors import Monitor

_UNPLACED = 2**30
Step = tuple[str, str]
"""A pipeline and one of its tasks."""


class Lineage:
    def __init__(self, ws: Context) -> None:
        self._ws = ws
        self._tasks: dict[str, set[Step]] = {}
        self._above: dict[str, set[Step]] = {}

    @cached_property
    def _pipelines(self) -> dict[str, Pipeline]:
        return {each.name: each for each in usable(self._ws, Pipeline)}

    def tasks(self, monitor: str) -> set[Step]:
        """Those that it runs after or, with none, the last to write its table."""
        if monitor not in self._tasks:
            known = try_load(self._ws, Monitor, monitor) if self._pipelines else None
            self._tasks[monitor] = self._tasks_of(known) if known else set()
        return self._tasks[monitor]

    def above(self, monitor: str) -> set[Step]:
        """All that its tasks wait for."""
        if monitor not in self._above:
            self._above[monitor] = {
                (name, each)
                for name, task in self.tasks(monitor)
                for each in self._pipelines[name].upstream(self._pipelines[name].by_name[task].after)
            }
        return self._above[monitor]

    def depth(self, monitor: str) -> int:
        """Less than that of any monitor downstream. One that is in no pipeline comes last."""
        return len(self.above(monitor)) if self.tasks(monitor) else _UNPLACED

    def feeds(self, upper: str, lower: str) -> bool:
        return upper != lower and not self.tasks(upper).isdisjoint(self.above(lower))

    def leads_to(self, step: Step, monitor: str) -> bool:
        return step in self.tasks(monitor) or step in self.above(monitor)

    def downstream(self, monitors: Iterable[str], steps: Iterable[Step] = ()) -> list[str]:
        """What is made from these, nearest first: the tables that later tasks write, or else those tasks."""
        starts = {*steps, *(step for monitor in monitors for step in self.tasks(monitor))}
        reached, found = set(starts), list[str]()
        for name in sorted({name for name, _ in starts} & self._pipelines.keys()):
            for task in map(self._pipelines[name].task, self._pipelines[name].order):
                if (name, task.name) not in starts and any((name, each) in reached for each in task.after):
                    reached.add((name, task.name))
                    found += task.writes or [task.name]
        return list(dict.fromkeys(found))

    def _tasks_of(self, monitor: Monitor) -> set[Step]:
        tied = {
            (pipeline.name, task.name)
            for pipeline in self._pipelines.values()
            for task in pipeline.tasks
            if monitor.name in task.monitors or f"{pipeline.name}/{task.name}" in monitor.after
        }
        if tied or monitor.table is None:
            return tied
        return {
            (each.pipeline, each.task)
            for each in recommend(monitor.table_label, self._pipelines.values())[:1]
        }
