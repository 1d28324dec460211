"""Definitions as the Python and YAML that rebuild them."""

from collections.abc import Callable, Iterable, Sequence

from dqkit.core.definition import to_python
from dqkit.core.documents import dump_document
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule
from dqkit.rules.files import FORMAT_VERSION, rules_document

Writers = dict[str, Callable[[], str]]
_IMPORTS = "import dqkit as dq\nfrom dqkit import rules as r\n\n"


def rules_code(rules: Sequence[Rule]) -> Writers:
    return {
        "Python": lambda: f"{_IMPORTS}rules = {_one_a_line(rules)}\n",
        "YAML": lambda: dump_document(rules_document(rules)),
    }


def monitors_code(monitors: Sequence[Monitor]) -> Writers:
    def python() -> str:
        if len(monitors) == 1:
            return f"{_IMPORTS}monitor = {_call(monitors[0])}\n"
        return f"{_IMPORTS}monitors = {_one_a_line(map(_call, monitors))}\n"

    def yaml() -> str:
        return "---\n".join(dump_document({"version": FORMAT_VERSION} | each.to_data()) for each in monitors)

    return {"Python": python, "YAML": yaml} if monitors else {}


def _call(monitor: Monitor) -> str:
    arguments = [
        f"{name}={_one_a_line(value) if name in ('rules', 'subscriptions') else to_python(value)}"
        for name, value in monitor.given().items()
        if name != "name"
    ]
    return monitor.call_name() + _one_a_line([repr(monitor.name), *arguments], "()")


def _one_a_line(items: Iterable[object], brackets: str = "[]") -> str:
    lines = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return brackets[0] + (lines and lines + "\n") + brackets[1]
