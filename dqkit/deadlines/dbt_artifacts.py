"""dbt's manifest and run results, as a pipeline and its task runs.

Models, seeds and snapshots are the tasks. A test is its model's gate: one that fails makes the model blocked.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from dqkit.core.errors import SourceError
from dqkit.deadlines.pipeline import Task
from dqkit.deadlines.runs import TaskState

BUILDING = {"build", "run", "seed", "snapshot", "retry"}
# Any other status is a failure, such as one that a later dbt adds.
_NOT_FAILURES = {"success", "pass", "warn", "no-op", "reused", "skipped"}


@dataclass
class NodeRun:
    status: str
    started: datetime
    finished: datetime | None = None

    @property
    def failed(self) -> bool:
        return self.finished is not None and self.status not in _NOT_FAILURES


@dataclass
class Invocation:
    id: str
    started: datetime
    builds: bool
    """False for commands that build nothing, such as compile, or a build with --empty."""
    nodes: dict[str, NodeRun] = field(default_factory=dict)
    ended: bool = False

    def end(self, at: datetime) -> None:
        """What still runs when dbt stops has failed."""
        self.ended = True
        for run in self.nodes.values():
            if run.finished is None:
                run.status, run.finished = "error", at


class Manifest:
    def __init__(self, target: Path) -> None:
        data = _load(target / "manifest.json", "nodes", "parent_map")
        self._nodes, self._parents = data["nodes"], data["parent_map"]
        built = {key: node for key, node in self._nodes.items() if _is_built(node)}
        uses = Counter(node["name"] for node in built.values())
        self._names = {key: node["name"] if uses[node["name"]] == 1 else key for key, node in built.items()}
        # An ephemeral model is never built, so its children wait for what it reads.
        self._above: dict[str, list[str]] = {}
        for key in TopologicalSorter(self._parents).static_order():
            reads = ([p] if p in built else self._above[p] for p in self._parents.get(key, ()))
            self._above[key] = sorted({each for keys in reads for each in keys})

    @cached_property
    def tasks(self) -> list[Task]:
        def task(key: str, name: str) -> Task:
            node = self._nodes[key]
            owner = (node["config"].get("meta") or {}).get("owner")
            return Task(
                name=name,
                after=tuple(self._names[each] for each in self._above[key]),
                writes=(re.sub(r'["`]', "", node.get("relation_name") or name),),
                owner=owner if isinstance(owner, str) else None,
            )

        return [task(key, name) for key, name in sorted(self._names.items())]

    def runs(self, invocation: Invocation) -> list[dict[str, Any]]:
        rows: dict[str, dict[str, Any]] = {}
        for key, run in invocation.nodes.items():
            if key in self._names and run.status != "skipped":
                ended = TaskState.FAILED if run.failed else TaskState.SUCCEEDED
                rows[key] = self._row(key, run, ended if run.finished else TaskState.RUNNING, None)
        for key, run in invocation.nodes.items():
            if key.startswith(("test.", "unit_test.")) and run.failed:
                attached = self._nodes.get(key, {}).get("attached_node")
                for tested in [attached] if attached in self._names else self._above.get(key, ()):
                    message = f"The dbt test {key.split('.')[2]} did not pass."
                    if tested in rows or key.startswith("unit_test."):
                        began = {"started": rows[tested]["started"]} if tested in rows else {}
                        rows[tested] = self._row(tested, run, TaskState.BLOCKED, message) | began
        return list(rows.values())

    def _row(self, key: str, run: NodeRun, state: TaskState, message: str | None) -> dict[str, Any]:
        times = {"started": run.started, "finished": run.finished}
        return {"task": self._names[key], **times, "status": state.value, "message": message}


def read_results(target: Path) -> Invocation:
    data = _load(target / "run_results.json", "metadata", "results", "args")
    ended, nodes = parse_time(data["metadata"]["generated_at"]), {}
    for result in data["results"]:
        times = [
            parse_time(step[side])
            for step in result["timing"]
            for side in ("started_at", "completed_at")
            if step[side]
        ]
        nodes[result["unique_id"]] = NodeRun(
            result["status"], min(times, default=ended), max(times, default=ended)
        )
    builds = data["args"].get("which") in BUILDING and not data["args"].get("empty")
    started = data["metadata"].get("invocation_started_at")
    first = parse_time(started) if started else min((run.started for run in nodes.values()), default=ended)
    return Invocation(data["metadata"]["invocation_id"], first, builds, nodes, ended=True)


def _is_built(node: dict[str, Any]) -> bool:
    kind, materialized = node["resource_type"], node["config"].get("materialized")
    return kind in ("model", "seed", "snapshot") and materialized != "ephemeral"


def parse_time(text: str) -> datetime:
    at = datetime.fromisoformat(text)
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def _load(path: Path, *keys: str) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise SourceError(
            f"{path} cannot be read: {error.strerror}. Give dbt's target folder, after a build."
        ) from None
    except ValueError:
        raise SourceError(f"{path} is not whole JSON. If dbt is writing it, try again.") from None
    if not isinstance(data, dict) or not all(key in data for key in keys):
        raise SourceError(f"{path} is not dbt's {path.name}: it should hold {', '.join(keys)}.")
    return data
