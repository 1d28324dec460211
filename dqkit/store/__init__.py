"""The history database: every table, query and encoding. No other package writes SQL to it."""

from dqkit.store import (
    alerts,
    batches,
    changes,
    encoding,
    events,
    incidents,
    points,
    problem_rows,
    pruning,
    results,
    runs,
    scores,
    task_runs,
)
from dqkit.store.database import Database, Row, StorageError
from dqkit.store.tables import TIME
