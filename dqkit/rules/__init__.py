"""The rule kinds, as `r.not_null("id")`. Each module in `kinds` adds its own by defining them."""

# Editors offer every public name of this file and of the generated __init__.pyi, so this file has none.
import importlib as _importlib
import pkgutil as _pkgutil

from dqkit.core.errors import suggest_names as _suggest_names
from dqkit.rules import kinds as _kinds
from dqkit.rules.base import Rule as _Rule

for _module in _pkgutil.iter_modules(_kinds.__path__):
    _importlib.import_module(f"{_kinds.__name__}.{_module.name}")


def __getattr__(name: str) -> type[_Rule]:
    if name not in _Rule.kinds:
        raise AttributeError(f"There is no rule kind {name!r}. {_suggest_names(name, _Rule.kinds)}")
    return _Rule.kinds[name]


def __dir__() -> list[str]:
    return sorted(_Rule.kinds)
