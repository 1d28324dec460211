"""What a failed run has in common with others that failed for the same reason."""

import hashlib
import os
from collections.abc import Iterator, Sequence

from dqkit.checks.result import Result
from dqkit.core.causes import OF_THE_WHOLE_RUN, Cause
from dqkit.core.status import Status
from dqkit.core.tables import FileRef, TableRef
from dqkit.monitors import Monitor, Run

_OF_THE_WHOLE = "!"


def problem_of(result: Result) -> str:
    """One rule at one status."""
    return f"{result.category}:{result.rule.metric_key}"


def metric_in(problem: str) -> str:
    return problem.rpartition(":")[2]


def unjudged_problems(run: Run) -> set[str]:
    """The problems that this run could not have found, and so cannot call recovered."""
    return {
        f"{result.rule.severity}:{status}:{result.rule.metric_key}"
        for result in run.results
        if result.status in (Status.LEARNING, Status.ERROR)
        and not (result.by_group and Status.PASSED in result.by_group.statuses)
        for status in (Status.WARNING, Status.CRITICAL)
    }


def whole_cause(failing: Sequence[Result]) -> Cause | None:
    """That there are no rows, or that the table cannot be read."""
    return next((each.causes[0] for each in failing if is_of_the_whole(each)), None)


def is_of_the_whole(result: Result) -> bool:
    return bool(result.causes) and result.causes[0].kind in OF_THE_WHOLE_RUN


def cause_in_words(failing: Sequence[Result]) -> str:
    if whole := whole_cause(failing):
        return whole.text
    result = leading(failing)
    return result.cause or f"{result.rule.label}: {result.message_without_data}"


def leading(failing: Sequence[Result]) -> Result:
    """The worst of those whose cause is known, or else the worst."""
    return next((each for each in failing if each.causes), failing[0])


def signs_of(monitor: Monitor, failing: Sequence[Result]) -> list[str]:
    """A segment is the same wherever it is. Any other cause is shared only within one source."""
    origin, whole = _origin(monitor), whole_cause(failing)
    causes = [whole] if whole else [cause for result in failing for cause in _causes(result)]
    # Many faults change the number of rows, so that counts only where nothing else is known.
    causes = [cause for cause in causes if cause.kind not in ("fewer", "more")] or causes
    signs = (
        (cause.kind, column.casefold(), value, None if cause.kind == "segment" else origin)
        for cause in causes
        for column in cause.columns or [""]
        for value in cause.values or [None]
    )
    digests = {hashlib.sha256(ascii(sign).encode()).hexdigest()[:12] for sign in signs}
    return sorted(_OF_THE_WHOLE * bool(whole) + digest for digest in digests)


def can_tell(earlier: Sequence[str], later: Sequence[str]) -> bool:
    """Whether two failures' signs show if they are the same. That there are no rows is always noticed."""
    return bool(earlier and later) or any(sign.startswith(_OF_THE_WHOLE) for sign in (*earlier, *later))


def _causes(result: Result) -> Iterator[Cause]:
    yield from result.causes
    if result.status is Status.ERROR or result.rule.kind in ("schema", "schema_change"):
        yield Cause("", "message", values=(result.message_without_data.split(". ")[0],))
    elif result.rule.kind == "freshness":
        yield Cause("", "late")
    elif result.rule.kind in ("not_null", "null_rate"):
        yield Cause("", "missing", (getattr(result.rule, "col"),))  # noqa: B009


def _origin(monitor: Monitor) -> object:
    """Its source, database or folder."""
    match table := monitor.table:
        case _ if monitor.source:
            return monitor.source
        case TableRef():
            return monitor.base, table.connection
        case FileRef() | str():
            path = os.fspath(table.path if isinstance(table, FileRef) else table)
            return monitor.base, os.path.dirname(path.rstrip("/"))
    return [monitor.name]
