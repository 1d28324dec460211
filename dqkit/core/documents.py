"""Definition files: YAML read as plain data, and written back whole or not at all, with its comments."""

import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.core.yaml_comments import carry_comments
from dqkit.core.yaml_text import LARGEST, Key, Outline, to_yaml

PathLike = str | os.PathLike[str]


def parse_document(text: str, origin: str = "The text") -> Any:
    """Dicts, lists, text, numbers, booleans and None. Dates, times, `no` and `007` stay text."""
    return Outline(text, origin).data


def read_document(path: PathLike) -> Any:
    return parse_document(read_text(path), os.fspath(path))


def read_text(path: PathLike) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read(LARGEST + 1)
    except UnicodeDecodeError:
        raise DefinitionError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise DefinitionError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def line_of(text: str, *keys: Key) -> int:
    """The line of `data[keys[0]][keys[1]]...`, or of its nearest parent that the text has."""
    lines = Outline(text, "The text").lines
    return next((lines[keys[:depth]] for depth in range(len(keys), 0, -1) if keys[:depth] in lines), 0) + 1


def check_version(data: Any, origin: str, newest: int = 1) -> dict[str, Any]:
    """The document without its `version`, which a file written by hand may leave out."""
    if not isinstance(data, Mapping):
        found = "is empty" if data is None else "does not start with a name and a colon"
        raise DefinitionError(f"{origin} {found}. It should hold lines like 'version: {newest}'.")
    version = data.get("version", newest)
    if type(version) is not int or version < 1:
        raise DefinitionError(f"{origin}: {version!r} is not a version. Write 'version: {newest}'.")
    if version > newest:
        raise DefinitionError(
            f"{origin} has version {version}, and this dqkit reads up to {newest}. Upgrade dqkit."
        )
    return {name: value for name, value in data.items() if name != "version"}


dump_document = to_yaml


def write_document(path: PathLike, data: Any) -> str:
    """Keeps the comments of the file that it replaces, and leaves a file that already says this as it is.

    Returns what the file now holds.
    """
    new = Outline(to_yaml(data), os.fspath(path))
    text = new.text
    with suppress(DefinitionError):  # There is no earlier file, or none that can be understood.
        old = Outline(read_text(path), os.fspath(path))
        if repr(old.data) == repr(new.data):
            return old.text
        text = carry_comments(old, new)
    write_atomically(path, text)
    return text


def write_atomically(path: PathLike, text: str) -> None:
    """Readers see the old file or the new one. A link is followed, and permissions are kept."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "x", encoding="utf-8", newline="") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, target)
    except OSError as error:
        raise DefinitionError(f"{path} cannot be written: {error.strerror}. It is unchanged.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses for as long as a reader or a virus scanner holds the target."""
    for pause in (0.01, 0.05, 0.2, 0.75):
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(pause)
    return os.replace(draft, target)
