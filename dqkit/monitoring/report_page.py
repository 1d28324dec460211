"""A workspace's monitors as one HTML file that works offline."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import groupby

from dqkit import store
from dqkit.checks.exports import as_page
from dqkit.checks.history.scans import MOST_PERIODS
from dqkit.core.periods import name_period, shift, stamp
from dqkit.core.status import Status
from dqkit.definitions import Context, load_all, load_monitor, names_of, several, try_load
from dqkit.monitoring.browsing import overview, stored_report
from dqkit.monitoring.history import history
from dqkit.monitoring.scorecard import scorecard, views
from dqkit.monitors import Monitor, Run

_MOST_CHARTED, _MOST_STRIPS = 12, 8


def to_html(
    ws: Context,
    path: str | os.PathLike[str] | None = None,
    monitors: str | Iterable[str] | None = None,
    *,
    periods: int = 90,
) -> str | None:
    """Each monitor's last run and its last `periods`, with no data rows: at `path`, or returned.

    Up to 12 monitors get charts of their values. More get strips of their statuses, which stay small.
    """
    from dqkit.checks.history.pages import charts
    from dqkit.checks.presenting import as_html
    from dqkit.render.figures import script
    from dqkit.render.html import style

    chosen = load_all(ws, Monitor) if monitors is None else [load_monitor(ws, m) for m in several(monitors)]
    names = names_of(ws, Monitor) if monitors is None else [each.name for each in chosen]
    last = dict(overview(ws).select("monitor", "run_id").iter_rows())
    parts, charted = [], sum(bool(last[each.name]) for each in chosen) <= _MOST_CHARTED
    for monitor in chosen:
        if run_id := last[monitor.name]:
            run = stored_report(ws, run_id)
            since = shift(run.period, monitor.every, 1 - min(periods, MOST_PERIODS))
            parts.append(f'<section style="margin-top:40px">{as_html(run, peek=False)}')
            if not charted:
                parts.append(_strips(ws, monitor, since, run))
            elif monitor.rules:
                parts.append(charts(history(ws, monitor, since=since)))
            parts.append("</section>")
    parts = [part.replace(style(), "") for part in parts]
    scores = views.as_html(scorecard(ws)) if monitors is None and names else ""
    summary = scores + summary_html(ws, names)
    return as_page(
        path, f"Data quality: {ws.folder.name}", summary, script() if parts and charted else "", *parts
    )


def _strips(ws: Context, monitor: Monitor, since: datetime, last: Run) -> str:
    """The status of each period's last run, and under it the rules that failed most often."""
    from dqkit.render.html import fragment

    runs, failures = store.runs.statuses(ws.database, monitor.name, stamp(since), stamp(last.period))
    by_label: dict[str, dict[int, str]] = {}
    for row in failures:
        by_label.setdefault(row.label, {})[row.id] = row.status
    often = Counter({label: len(found) for label, found in by_label.items()}).most_common(_MOST_STRIPS)
    lines = [("All rules", {row.id: row.status for row in runs}), *((k, by_label[k]) for k, _ in often)]
    strips = []
    for label, by_run in lines:
        paths, failed = dict[Status, str](), 0
        for word, stretch in groupby(enumerate(runs), lambda each: by_run.get(each[1].id)):  # noqa: B023
            if word:
                status, places = Status(word), [place for place, _ in stretch]
                paths[status] = paths.get(status, "") + f"M{places[0]} 0h{len(places)}"
                failed += len(places) * status.failed
        strips.append((label, paths, failed))
    ends = (datetime.fromtimestamp(row.period, last.period.tzinfo) for row in (runs[0], runs[-1]))
    return fragment(
        "strips.html",
        name=shlex.quote(monitor.name),
        periods=len(runs),
        ends=[name_period(end, monitor.every) for end in ends],
        strips=strips,
        hidden=len(by_label) - len(often),
    )


def summary_html(ws: Context, names: list[str]) -> str:
    from dqkit.render.html import fragment

    rows = [row for row in overview(ws).iter_rows(named=True) if row["monitor"] in names]
    rows = [row | {"broken": not try_load(ws, Monitor, row["monitor"])} for row in rows]
    rows.sort(key=lambda row: (not row["broken"], not row["blocked"], not row["failed"]))
    blocked = sum(bool(row["blocked"]) for row in rows)
    return fragment("workspace.html", name=ws.folder.name, rows=rows, blocked=blocked)
