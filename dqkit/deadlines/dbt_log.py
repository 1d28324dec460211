"""Following dbt's JSON log while it is written, and finding where dbt will write."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

from dqkit.core.documents import PathLike, read_document
from dqkit.core.errors import DefinitionError
from dqkit.deadlines.dbt_artifacts import BUILDING, Invocation, NodeRun, parse_time

# From dbt 1.11 on each variable has two spellings, of which the first wins.
_PREFIXES = ("DBT_ENGINE_", "DBT_")
JSON_LOGGING = {
    prefix + name: value
    for prefix in _PREFIXES
    for name, value in (("LOG_FORMAT_FILE", "json"), ("LOG_LEVEL_FILE", "debug"))
}
_EVENTS = re.compile(rb'"name": ?"(NodeStart|NodeFinished|MainReportArgs|CommandCompleted)"')
_ROTATED_FILES = 5


def log_and_target(folder: PathLike, command: Sequence[str]) -> tuple[Path, Path]:
    """By dbt's own order: the option, the environment, dbt_project.yml, the default."""
    options = dict(pairwise(part for word in command for part in word.split("=", 1)))

    def chosen(option: str) -> str | None:
        variables = (os.environ.get(prefix + option.upper().replace("-", "_")) for prefix in _PREFIXES)
        return options.get(f"--{option}") or next(filter(None, variables), None)

    here = Path(folder).absolute()
    nearest = next((each for each in (here, *here.parents) if (each / "dbt_project.yml").exists()), here)
    home, project = here / (chosen("project-dir") or nearest), {}
    with suppress(DefinitionError):  # dbt will say what is wrong with it.
        project = data if isinstance(data := read_document(home / "dbt_project.yml"), dict) else {}
    logs = here / path if (path := chosen("log-path")) else home / str(project.get("log-path") or "logs")
    return logs / "dbt.log", home / (chosen("target-path") or str(project.get("target-path") or "target"))


class LogFollower:
    """Reads what `--log-format-file json` writes, on through the renaming of dbt.log to dbt.log.1."""

    def __init__(self, path: Path, *, from_end: bool = False) -> None:
        self._paths = [path, *(Path(f"{path}.{number + 1}") for number in range(_ROTATED_FILES))]
        # A file is known by its first line, which holds a time. Its name changes, and inodes are reused.
        self._first_line, self._position = b"", 0
        self.builds: dict[str, Invocation] = {}
        if from_end:
            with ExitStack() as stack:
                if files := self._unfinished(stack):
                    self._first_line = next(iter(files))
                    self._position = files[self._first_line].seek(0, os.SEEK_END)

    def read_on(self) -> bool:
        """Whether there was news."""
        news = False
        for line in self._new_lines():
            if line.startswith(b"{") and _EVENTS.search(line):
                with suppress(json.JSONDecodeError):  # A killed dbt leaves half a line.
                    self._take(json.loads(line))
                    news = True
        return news

    def _unfinished(self, stack: ExitStack) -> dict[bytes, BinaryIO]:
        """Newest first, the way that files move, so that none is missed while they are being renamed."""
        files: dict[bytes, BinaryIO] = {}
        for path in self._paths:
            with suppress(FileNotFoundError):
                file = stack.enter_context(path.open("rb"))
                if (first_line := file.readline()).endswith(b"\n"):
                    files[first_line] = file
            if self._first_line in files:
                break
        return files

    def _new_lines(self) -> Iterator[bytes]:
        with ExitStack() as stack:
            for first_line, file in reversed(self._unfinished(stack).items()):
                self._position = file.seek(self._position if first_line == self._first_line else 0)
                self._first_line = first_line
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    self._position += len(line)
                    yield line

    def _take(self, event: dict[str, Any]) -> None:
        info, data = event["info"], event["data"]
        at, key = parse_time(info["ts"]), info["invocation_id"]
        if info["name"] == "MainReportArgs":
            words = set(data["args"].get("invocation_command", "").split())
            if words & BUILDING and "--empty" not in words:
                self.builds[key] = Invocation(key, at, builds=True)
        if (build := self.builds.get(key)) is None:
            return
        if info["name"] == "CommandCompleted":
            build.end(at)
        elif node := data.get("node_info"):
            finished = at if info["name"] == "NodeFinished" else None
            started = parse_time(node["node_started_at"]) if node["node_started_at"] else at
            build.nodes[node["unique_id"]] = NodeRun(node["node_status"], started, finished)
