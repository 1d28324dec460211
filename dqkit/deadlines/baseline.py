"""A baseline: the promise that some tasks, and so all their ancestors, finish by a time."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dqkit.core import constructors
from dqkit.core.periods import Moment
from dqkit.deadlines.pipeline import Pipeline
from dqkit.deadlines.promise import Promise

if TYPE_CHECKING:
    from dqkit.deadlines.advice import Advice
    from dqkit.deadlines.forecast import Forecast


class Baseline(constructors.BaselineInit, Promise):
    """A deadline by which some tasks, and so all their ancestors, must finish.

    `due` counts from the midnight that starts the cycle's day. An hourly baseline gives one per hour.

    >>> dq.Baseline("revenue", pipeline="nightly", tasks="load", due="06:00", margin="30m")
    """

    def forecast(
        self,
        pipeline: Pipeline,
        runs: Any,
        *,
        now: Moment | None = None,
        cycle: Moment | None = None,
        alongside: Iterable["Baseline"] = (),
    ) -> "Forecast":
        """Where a cycle stands at `now`. The baselines `alongside` may need shared tasks earlier."""
        from dqkit.deadlines.forecaster import Forecaster

        return Forecaster(self, pipeline, runs, alongside).at(now, cycle)

    def suggest(self, pipeline: Pipeline, runs: Any, *, now: Moment | None = None) -> "Advice":
        """A deadline and a margin that the history supports."""
        from dqkit.deadlines.forecaster import Forecaster

        return Forecaster(self, pipeline, runs).advice(now)


def priorities(pipeline: Pipeline, baselines: Iterable[Baseline]) -> dict[str, int]:
    """Each task's priority: the highest of the enabled baselines that wait for it in the same cycle."""
    found = dict.fromkeys(pipeline.order, 1)
    for baseline in baselines:
        for name in pipeline.upstream(baseline.tasks) if baseline.enabled else ():
            found[name] = max(found[name], baseline.priority)
    return found
