"""What use cases share that needs no workspace."""

import getpass
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import count
from typing import Any

from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError, suggest_names

_UNSAFE = re.compile(r"[^\w.-]|^[.-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).", re.IGNORECASE)


def several(given: Any) -> list[Any]:
    """Wherever several names, paths or rules may be given, so may one."""
    return [given] if isinstance(given, str | Definition) or not isinstance(given, Iterable) else list(given)


def refuse_unknown(what: str, given: Iterable[Any], known: Collection[str]) -> None:
    for each in given:
        if each not in known:
            raise DefinitionError(f"There is no {what} {each!r}. {suggest_names(str(each), known)}")


def file_name(name: str) -> str:
    """The name with all that a file system could misread written as %XX."""
    return _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def free_name(stem: str, taken: Iterable[str]) -> str:
    """It, or else it with a number. Names that differ only in case would share a file."""
    folded = {name.casefold() for name in taken}
    return next(name for n in count(1) if (name := f"{stem}_{n}" if n > 1 else stem).casefold() not in folded)


def user_name() -> str | None:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return None
