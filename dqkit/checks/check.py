"""`dq.check`: one table, some rules, a report."""

from time import perf_counter
from typing import Any

from dqkit.checks import judging
from dqkit.checks.policy import DEFAULT_POLICY, Policy
from dqkit.checks.report import Report
from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.periods import Moment, moment, zone
from dqkit.core.tables import TableRef, table_name
from dqkit.engine.scoped_table import ScopedTable, mentions_of
from dqkit.rules.files import Rules, rules_to_run
from dqkit.sources.open import open_source


def check(
    data: Any,
    rules: Rules,
    *,
    scope: str | None = None,
    at: Moment | None = None,
    timezone: str | None = None,
    policy: Policy = DEFAULT_POLICY,
    fast_paths: bool = True,
) -> Report:
    """Check a frame, file or SQL table against rules, or against the rules in a YAML file.

    `scope` picks the rows: `key=value` or a SQL condition, with partition expressions read as of `at`.
    Naive times are in `timezone`, by default the machine's. `fast_paths` changes only the speed.
    """
    if not isinstance(policy, Policy):
        raise DefinitionError("Give a policy such as dq.Policy(block_on=['strong:critical']).")
    started, chosen, now = perf_counter(), rules_to_run(rules), moment(at, zone(timezone))
    try:
        source = open_source(data, mentions=mentions_of(chosen, scope))
    except SourceError as error:
        # A wrong path is a wrong call, but a database that is down is a verdict.
        if not isinstance(data, TableRef):
            raise
        results = [judging.failed(rule, error) if rule.enabled else judging.skipped(rule) for rule in chosen]
        return Report(results, table_name(data), now, policy=policy)
    with ScopedTable(source, now, scope, fast_paths=fast_paths) as scoped:
        measurements = iter(scoped.read([rule for rule in chosen if rule.enabled]))
        results = [
            judging.judge(rule, next(measurements)) if rule.enabled else judging.skipped(rule)
            for rule in chosen
        ]
    seconds = perf_counter() - started
    return Report(results, source.label, now, scoped.partition, policy, seconds, scoped=scoped)
