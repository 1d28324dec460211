"""Finding and loading definitions, which are one YAML file each, in a folder per collection."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import unquote

from dqkit import store
from dqkit.core.definition import Definition
from dqkit.core.documents import check_version, line_of, parse_document, read_text
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.deadlines import Pipeline
from dqkit.definitions.context import FORMAT_VERSION, Context, kind_of
from dqkit.definitions.helpers import file_name
from dqkit.monitors import Monitor
from dqkit.rules.base import as_rules

D = TypeVar("D", bound=Definition)
_SUFFIXES = (".yaml", ".yml")
_LONGEST_FILE_NAME = 200
_BASE_OF_HANDWRITTEN = ".."


def load(ws: Context, kind: type[D], name: str) -> D:
    """The saved definition of that type and name."""
    path = existing_path(ws, kind, name)
    loaded = _parsed(kind, name, read_text(path), str(path))
    if isinstance(loaded, Monitor) and not loaded.timezone:
        # A file written by hand keeps the zone that it ran in, or cron's zone would start another history.
        timezone = store.runs.last_timezone(ws.database, name)
        loaded = loaded.replace(timezone=timezone) if timezone else loaded
    return cast(D, loaded)


def load_all(ws: Context, kind: type[D]) -> list[D]:
    """The saved definitions of a type, such as `dq.Monitor`. A broken one is left out, with a warning."""
    return list(usable(ws, kind, or_last_good=False))


def names_of(ws: Context, kind: type[Definition]) -> list[str]:
    """The names of the saved definitions of a type, in order."""
    files = (ws.folder / kind_of(ws, kind).folder).glob("[!.]*")
    return sorted({unquote(path.stem) for path in files if path.suffix in _SUFFIXES})


def path_of(ws: Context, kind: type[Definition], name: str) -> Path:
    """The file that holds a definition, or would."""
    paths = _spellings(ws, kind, name)
    return next(filter(os.path.isfile, paths), paths[0])


def _spellings(ws: Context, kind: type[Definition], name: str) -> list[Path]:
    folder = ws.folder / kind_of(ws, kind).folder
    if not isinstance(name, str):
        raise DefinitionError(f"{name!r} is not a name. Give text.")
    path = folder / f"{file_name(name)}.yaml"
    if not name or len(path.name.encode()) > _LONGEST_FILE_NAME:
        raise DefinitionError(f"{name[:40]!r} is empty or too long to name a file. Choose a short name.")
    # A file that somebody named by hand, with a space for one, is found under that spelling too.
    plain = folder / f"{name}.yaml"
    spelled = [path, plain] if plain.parent == folder and "%" not in name and plain != path else [path]
    return [each.with_suffix(suffix) for suffix in _SUFFIXES for each in spelled]


def base_of(ws: Context, definition: Any) -> Path:
    """The folder that a definition's relative paths start from. For an unsaved one, the current."""
    return Path.cwd() if definition.base is None else (ws.folder / definition.base).resolve()


def given_or_saved(ws: Context, kind: type[D], given: str | D) -> D:
    """The definition itself, saved or not, or else the saved one of that name."""
    return given if isinstance(given, kind) else load(ws, kind, cast(str, given))


def last_good(ws: Context, kind: type[D], name: str) -> D | None:
    """What a file said before it was broken, so that a slip in editing it silences no alert."""
    last = store.changes.last(ws.database, kind_of(ws, kind).folder, name)
    with suppress(DefinitionError):
        return cast(D, _parsed(kind, name, last.text, name)) if last and last.text else None
    return None


def try_load(ws: Context, kind: type[D], name: str) -> D | None:
    """None if its file is missing or broken."""
    with suppress(DefinitionError):
        return load(ws, kind, name)
    return None


def text_of(ws: Context, kind: type[Definition], name: str) -> str:
    """Whatever its file says, even if that does not load."""
    path = path_of(ws, kind, name)
    return path.read_text("utf-8-sig", "replace") if path.exists() else ""


def existing_path(ws: Context, kind: type[Definition], name: str) -> Path:
    if not (paths := list(filter(os.path.isfile, _spellings(ws, kind, name)))):
        folder, known = kind_of(ws, kind).folder, suggest_names(name, names_of(ws, kind))
        raise DefinitionError(f"There is no {name!r} among the workspace's {folder}. {known}")
    if len(paths) > 1:
        raise DefinitionError(f"{paths[0]} and {paths[1].name} both define {name!r}. Remove one.")
    return paths[0]


@lru_cache(maxsize=2048)
def _parsed(kind: type[Definition], name: str, text: str, origin: str) -> Definition:
    fields = {"name": name} | check_version(parse_document(text, origin), origin, FORMAT_VERSION)
    if fields["name"] != name:
        raise DefinitionError(f"{origin} has the name {fields['name']!r}. Make the two names the same.")
    try:
        loaded = kind.from_data(fields)
    except DefinitionError as error:
        raise DefinitionError(f"{origin}, line {line_of(text, *_blamed(fields, error))}: {error}") from None
    return loaded.replace(base=_BASE_OF_HANDWRITTEN) if lacks_base(loaded) else loaded


def _blamed(fields: dict[str, Any], error: DefinitionError) -> list[str | int]:
    """The keys that lead to the wrong value, which for rules is the first wrong rule."""
    keys: list[str | int] = [*islice(error.problems, 1)]
    rules = fields["rules"] if keys == ["rules"] else ()
    for position, rule in enumerate(rules if isinstance(rules, list) else ()):
        try:
            as_rules(rule)
        except DefinitionError:
            return ["rules", position]
    return keys


def lacks_base(definition: Any) -> bool:
    return getattr(definition, "has_relative_paths", False) and definition.base is None


def load_monitor(ws: Context, monitor: str | Monitor) -> Monitor:
    """The saved monitor of that name."""
    return load(ws, Monitor, monitor.name if isinstance(monitor, Monitor) else monitor)


def load_pipeline(ws: Context, pipeline: str | Pipeline) -> Pipeline:
    """The saved pipeline of that name. Its tasks' functions are only names until `bind`."""
    return load(ws, Pipeline, pipeline.name if isinstance(pipeline, Pipeline) else pipeline)


def usable(ws: Context, kind: type[D], *, or_last_good: bool = True) -> Iterator[D]:
    """Each definition or, where its file is broken, the last version that loaded."""
    for name in names_of(ws, kind):
        try:
            yield load(ws, kind, name)
        except DefinitionError as error:
            logging.getLogger("dqkit").warning("%s", error)
            if or_last_good and (last := last_good(ws, kind, name)):
                yield last
