"""The table in docs/sql.md of what each dialect can do. `python -m dqkit.engine.sql.support` prints it."""

from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.engines import ENGINES
from dqkit.sources.sql.forms import OPTIONAL

_HEADER = (
    "Dialect",
    "Tested on",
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
        else [what for form, what in OPTIONAL.items() if form not in dialect.forms]
    )
    snapshot = "yes" if dialect.snapshot else "no"
    return dialect.title, dialect.tested_on, snapshot, dialect.sizes, "; ".join(refused) or "–"


if __name__ == "__main__":
    print(support_table())
