"""The table in docs/sql.md of what each dialect can do. `python -m dqkit.engine.sql.support` prints it."""

from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.engines import ENGINES

_OPTIONAL = {
    "lower": "`lower`, `upper`",
    "seconds_between": "differences of times, days of the week",
    "add_months": "adding months",
    "to_decimal": "casts to decimal",
    "fail": "casts that can fail, `sqrt`, `ln`, `%` and `//` by a column",
}
_HEADER = (
    "Dialect",
    "Run against a server",
    "One snapshot per check",
    "`table_size` of",
    "Refused in conditions",
)


def support_table() -> str:
    dialects = (dialect for engine in ENGINES for dialect in engine.package.DIALECTS)
    rows = [_HEADER, ("---",) * len(_HEADER), *map(_row, dialects)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _row(dialect: type[Dialect]) -> tuple[str, ...]:
    refused = (
        []
        if dialect.runs_conditions
        else [what for form, what in _OPTIONAL.items() if form not in dialect.forms]
    )
    tried, snapshot = ("yes" if holds else "no" for holds in (dialect.tried, dialect.snapshot))
    return dialect.title, tried, snapshot, dialect.sizes, "; ".join(refused) or "–"


if __name__ == "__main__":
    print(support_table())
