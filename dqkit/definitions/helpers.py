"""What use cases share that needs no workspace."""

import getpass
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from dqkit.core.definition import Definition

_UNSAFE = re.compile(r"[^\w.-]|^[.-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).", re.IGNORECASE)


def several(given: Any) -> list[Any]:
    """Wherever several names, paths or rules may be given, so may one."""
    return [given] if isinstance(given, str | Definition) or not isinstance(given, Iterable) else list(given)


def file_name(name: str) -> str:
    """The name with all that a file system could misread written as %XX."""
    return _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def user_name() -> str | None:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return None
