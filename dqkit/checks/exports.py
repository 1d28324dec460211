"""What reports, profiles and comparisons are handed on as: JSON, and a page that works offline."""

import json
import math
from decimal import Decimal
from typing import Any

from dqkit.core.documents import PathLike, write_atomically
from dqkit.core.numbers import exact


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(_for_json(data), indent=2, ensure_ascii=False, default=str)


def as_page(path: PathLike | None, title: str, *fragments: str) -> str | None:
    """Written to `path`, or else returned."""
    from dqkit.render.html import page

    if path is None:
        return page(title, *fragments)
    write_atomically(path, page(title, *fragments))
    return None


def _for_json(value: Any) -> Any:
    """JSON has no infinity, and its readers round long decimals, so both become text."""
    match value:
        case dict():
            return {key: _for_json(each) for key, each in value.items()}
        case list():
            return [_for_json(each) for each in value]
        case float() if not math.isfinite(value):
            return str(value)
        case Decimal() if exact(float(value)) == value:
            return float(value)
    return value
