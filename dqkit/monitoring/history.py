"""A monitor's records as a history of each rule."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import polars as pl

from dqkit import store
from dqkit.checks.history import History, Line
from dqkit.checks.lookup import RuleChoice, find_rule
from dqkit.checks.result import numbers
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, moment, period_of, stamp
from dqkit.core.status import Status
from dqkit.definitions import Context, load_monitor
from dqkit.monitoring.browsing import end_of
from dqkit.monitoring.marks import Mark, list_marks, marked
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule
from dqkit.store import encoding


def history(
    ws: Context,
    monitor: str | Monitor,
    rule: RuleChoice | None = None,
    *,
    since: Moment | None = None,
    until: Moment | None = None,
    test_runs: bool = False,
) -> History:
    """Each rule's, or one rule's, result in each period. `test_runs` adds those as rows of their own."""
    monitor = monitor if isinstance(monitor, Monitor) and monitor.timezone else load_monitor(ws, monitor)
    if not monitor.rules:
        raise DefinitionError(f"The monitor {monitor.name!r} has no rules, and so no history.")
    chosen = range(len(monitor.rules)) if rule is None else [find_rule(monitor.rules, rule)]
    span, marks = _span(monitor, since, until), list_marks(ws, monitor)
    series = {monitor.series(monitor.rules[position]) for position in chosen}
    found, lines = store.results.records(ws.database, monitor.name, series, span), []
    found = found if test_runs else found.filter(pl.col("kind") != "test")
    stored = found.partition_by("series", as_dict=True)
    for position in chosen:
        each = monitor.rules[position]
        records = stored.get((monitor.series(each),), found.clear())
        lines.append(_line(ws, monitor, each, _standing(records, monitor.rules, position), marks))
    return History(monitor.name, monitor.every, lines)


def _line(ws: Context, monitor: Monitor, rule: Rule, records: pl.DataFrame, marks: Sequence[Mark]) -> Line:
    frame = records.select(
        (pl.col("period") * 1_000_000).cast(pl.Datetime("us", monitor.zone.key)),
        _numbers(records["value"]),
        "status", "low", "expected", "high", "partition", "run_id", "kind",
        incident=pl.col("period").is_in(marked(marks, "incident", rule.metric_key)),
    )  # fmt: skip
    levels = [datetime.fromtimestamp(at, monitor.zone) for at in marked(marks, "level", rule.metric_key)]
    read = partial(store.results.behind, ws.database, rule, monitor.zone, records)
    return Line(rule, frame, lambda: list(read(range(frame.height))), levels, read)


def _span(monitor: Monitor, since: Moment | None, until: Moment | None) -> tuple[int, int]:
    first = -(2**62) if since is None else stamp(period_of(moment(since, monitor.zone), monitor.every))
    return first, 2**62 if until is None else stamp(end_of(until, monitor.zone).replace(microsecond=0))


def _standing(records: pl.DataFrame, rules: Sequence[Rule], position: int) -> pl.DataFrame:
    """Of each period's records the last that is not an error, and every test run's."""
    rule = rules[position]
    records = records.filter(pl.col("status") != Status.SKIPPED.value)
    if records["period"].is_unique().all():
        return records.sort("period")
    # Rules that measure the same share a series. In each run this one is the same rule, or the same in turn.
    turn = sum(other.metric_key == rule.metric_key for other in rules[:position])
    same_rule = pl.col("rule") == encoding.rule_id(encoding.rule_text(rule))
    same_turn = pl.col("position").rank("ordinal").over("run") == turn + 1
    measured, test = pl.col("status") != Status.ERROR.value, pl.when(pl.col("kind") == "test").then("run")
    ranked = records.sort("period", measured, "run", same_rule, same_turn).with_columns(test=test)
    return ranked.unique(["period", "test"], keep="last", maintain_order=True)


def _numbers(texts: pl.Series) -> pl.Series:
    if (whole := texts.cast(pl.Int64, strict=False)).null_count() == texts.null_count():
        return whole
    if texts.str.contains(r"^-?[0-9]{16}|d$").any():
        return numbers(texts.name, [None if text is None else encoding.read_number(text) for text in texts])
    return texts.cast(pl.Float64)
