"""Users' conditions, which are in DuckDB's dialect, with the same meaning in every other.

Importing the modules of writers adds them to the translator.
"""

from collections.abc import Callable

from dqkit.core.schema import Type
from dqkit.engine.sql.conditions import arithmetic, logic, nested, texts, times, windows  # noqa: F401
from dqkit.engine.sql.conditions.reference import Reference
from dqkit.engine.sql.conditions.translator import Translator
from dqkit.expr.nodes import Condition
from dqkit.sources.sql.dialect import Dialect


def write_condition(
    condition: Condition,
    dialect: Dialect,
    named: Callable[[str], str],
    place: Callable[[], str],
    formula_type: Type | None = None,
) -> str:
    reference = Reference(condition, dialect.zone, native=dialect.runs_conditions)
    if formula_type is None:
        reference.require_boolean()
    if dialect.runs_conditions:
        return named(f"({condition.sql})") if condition.windowed else f"({condition.sql})"
    translator = Translator(reference, dialect, named, place)
    return f"({translator.value(reference.tree, formula_type or Type.BOOLEAN)})"
