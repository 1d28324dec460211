"""Functions and polars expressions in rules. A rule holds a name, and saving it keeps only that.

A name finds only what this process has itself given to a rule, so loading a file runs no code.
"""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import CodeType
from typing import Any
from uuid import uuid4

import polars as pl

from dqkit.core.errors import DefinitionError, MeasureError

_KNOWN: dict[str, Any] = {}
_EXPRESSION = re.compile(r"\b(polars_[0-9a-f]{16})\b(?: /\* (.*?) \*/)?")
_QUOTED = r'"[^"]*"'
_LONGEST_SHOWN = 200


class Named(str):
    """A name that carries what it stands for, through pickle too."""

    value: Any

    def __new__(cls, name: str, value: Any = None) -> "Named":
        named = super().__new__(cls, name)
        named.value = _KNOWN[name.partition(" /*")[0]] = value
        return named

    def __reduce__(self) -> tuple[Any, ...]:
        # cloudpickle, which joblib, Dask and Spark load, can carry a lambda or a notebook's function.
        for pickler in filter(None, [sys.modules.get("cloudpickle"), pickle]):
            with suppress(pickle.PicklingError, AttributeError, TypeError, pl.exceptions.PolarsError):
                return _unpickled, (str(self), pickler.dumps(self.value))
        return str, (str(self),)


def _unpickled(name: str, value: bytes) -> str:
    """Where the function cannot be had, as in a report that is only read, its name is enough."""
    try:
        return Named(name, pickle.loads(value))
    except (AttributeError, ImportError):
        return name


def named_expression(expression: pl.Expr) -> Named:
    """To SQL this is a column and a comment, so it combines with other conditions as their text does."""
    try:
        identity = _digest(expression.meta.serialize(format="json"))
    except pl.exceptions.PolarsError:  # It calls a Python function.
        identity = uuid4().hex[:16]
    shown = _as_typed(" ".join(str(expression).split()))
    shown = shown if len(shown) <= _LONGEST_SHOWN else shown[: _LONGEST_SHOWN - 1] + "…"
    # Nothing in it may end the comment, or read as a partition expression.
    shown = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\$)(?=[\[{])", " ", shown)
    return Named(f"polars_{identity} /* {shown} */", expression)


def _as_typed(printed: str) -> str:
    """polars prints `[(col("a")) > (dyn int: 0)]` for `col("a") > 0`."""
    texts = iter(re.findall(_QUOTED, printed))
    groups = [""]
    for mark in re.sub(r"dyn (?:int|float): ", "", re.sub(_QUOTED, '"', printed)):
        if mark in "([":
            groups.append(mark)
        elif mark in ")]" and len(groups) > 1:
            group = groups.pop() + mark
            groups[-1] += _tidied(group, is_call=groups[-1][-1:].isalnum())
        else:
            groups[-1] += mark
    shape = "".join(groups)
    shape = shape[1:-1] if shape[:1] + shape[-1:] == "[]" else shape
    return re.sub('"', lambda _: next(texts, '"'), shape)


def _tidied(group: str, is_call: bool) -> str:
    if group.startswith("([") and group.endswith("])"):
        return f"({group[2:-2]})"
    return group[1:-1] if group[0] == "(" and not is_call else group


def expression_named(name: str) -> pl.Expr | None:
    """None if the name is an ordinary column's."""
    if not _EXPRESSION.fullmatch(name):
        return None
    if name not in _KNOWN:
        raise MeasureError(
            "The rule's polars expression is not known here, as saving keeps only its name. Run the code "
            "that makes the rule first; on the command line, with dqkit --import FILE."
        )
    expression: pl.Expr = _KNOWN[name]
    return expression


def readable(text: str) -> str:
    """With each polars expression in place of its name."""
    return _EXPRESSION.sub(lambda found: found[2] or found[1], text)


def named_function(function: Callable[..., Any]) -> Named:
    """The same name in every process where that is possible, since history is kept under it."""
    inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
    held: list[Any] = [function.args, function.keywords] if isinstance(function, partial) else []
    name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
    if inspect.isfunction(inner):
        name = f"{inner.__module__}.{name}".removeprefix("__main__.")
        held += [cell.cell_contents for cell in inner.__closure__ or ()]
        held += filter(None, [inner.__defaults__, inner.__kwdefaults__])
        if "<" in inner.__qualname__ or "." in inner.__qualname__:
            held.append(inner.__code__)
        with suppress(TypeError):
            return Named(f"{name}#{_digest(_spelled(held))[:8]}" if held else name, function)
    known = (key for key, each in _KNOWN.items() if callable(each) and each == function)
    return Named(next(known, None) or f"{name}#{uuid4().hex[:8]}", function)


def function_named(name: str) -> Callable[..., Any]:
    """A notebook's function has no module in its name, and is still found once it has moved to one."""
    if isinstance(name, Named):
        found = [name.value]
    elif name in _KNOWN:
        found = [_KNOWN[name]]
    else:
        found = [each for key, each in _KNOWN.items() if key.endswith(f".{name}")]
    if len(found) != 1 or not callable(found[0]):
        raise MeasureError(
            f"The function {name} is not known here, as saving keeps only its name. Give it to r.custom "
            "first; on the command line, with dqkit --import FILE."
        )
    function: Callable[..., Any] = found[0]
    return function


def import_file(path: Path) -> None:
    """Run a user's file as the module that it would be beside their script, and know its functions."""
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        spec = spec_from_loader(path.stem, loader := SourceFileLoader(path.stem, str(path)))
        assert spec
        sys.modules.setdefault(path.stem, module := module_from_spec(spec))
        loader.exec_module(module)
    except Exception as error:
        raise DefinitionError(f"{path} raised {type(error).__name__}: {error}") from None
    for each in list(vars(module).values()):
        if inspect.isfunction(each) and each.__module__ == path.stem:
            named_function(each)


def refuse_namesakes(rules: Iterable[Any]) -> None:
    """Two functions of one name would share a history and, once saved, be the same one."""
    seen: dict[str, Any] = {}
    for name in (getattr(rule, "function", None) for rule in rules):
        if (
            isinstance(name, Named)
            and "#" not in name
            and seen.setdefault(name, name.value) is not name.value
        ):
            raise DefinitionError(
                f"Two different functions are called {name}. Rename one, or make both rules again."
            )


def _spelled(value: Any) -> str:
    """Text that differs if the value does. Raises TypeError for a value whose repr may not."""
    match value:
        case None | bool() | int() | float() | str() | bytes() | date() | timedelta() | Decimal():
            return repr(value)
        case list() | tuple():
            return f"[{', '.join(map(_spelled, value))}]"
        case set() | frozenset():
            return f"{{{', '.join(sorted(map(_spelled, value)))}}}"
        case dict():
            return _spelled(list(value.items()))
        case CodeType():
            return _spelled([value.co_code, value.co_consts, value.co_names])
    raise TypeError(type(value))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
