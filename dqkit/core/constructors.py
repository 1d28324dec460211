"""Shows editors and type checkers the constructor of a definition.

Declare it as `class Monitor(constructors.MonitorInit, Definition)`. The first base exists only in
constructors.pyi, which is generated from the fields.
"""


class _NoBase:
    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[type, ...]:
        return ()


NO_BASE = _NoBase()


def __getattr__(name: str) -> _NoBase:
    if name.startswith("_"):
        raise AttributeError(name)
    return NO_BASE
