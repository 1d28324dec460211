"""A workspace's monitors as one HTML file that works offline."""

import os
from collections.abc import Iterable

from dqkit.checks.history.scans import MOST_PERIODS
from dqkit.core.periods import shift
from dqkit.definitions import Context, can_load, load_all, load_monitor, names_of, several
from dqkit.monitoring.browsing import overview, stored_report
from dqkit.monitoring.trends import history
from dqkit.monitors import Monitor


def to_html(
    ws: Context,
    path: str | os.PathLike[str] | None = None,
    monitors: str | Iterable[str] | None = None,
    *,
    periods: int = 90,
) -> str | None:
    """Each monitor's last run and its last `periods`, with no data rows: at `path`, or returned."""
    from dqkit.checks.history.pages import charts
    from dqkit.checks.presenting import as_html
    from dqkit.render.figures import script
    from dqkit.render.html import page, save_page

    names = (
        names_of(ws, Monitor) if monitors is None else [load_monitor(ws, m).name for m in several(monitors)]
    )
    chosen = load_all(ws, Monitor) if monitors is None else [load_monitor(ws, name) for name in names]
    last = dict(overview(ws).select("monitor", "run_id").iter_rows())
    parts = []
    for monitor in chosen:
        if run_id := last[monitor.name]:
            run = stored_report(ws, run_id)
            since = shift(run.period, monitor.every, 1 - min(periods, MOST_PERIODS))
            parts.append(f'<section style="margin-top:40px">{as_html(run, peek=False)}')
            parts.append(charts(history(ws, monitor, since=since)) if monitor.rules else "")
            parts.append("</section>")
    summary = summary_html(ws, names)
    html = page(f"Data quality: {ws.folder.name}", summary, script() if parts else "", *parts)
    if path is None:
        return html
    save_page(path, html)
    return None


def summary_html(ws: Context, names: list[str]) -> str:
    from dqkit.render.html import fragment

    rows = [row for row in overview(ws).iter_rows(named=True) if row["monitor"] in names]
    rows = [row | {"broken": not can_load(ws, Monitor, row["monitor"])} for row in rows]
    rows.sort(key=lambda row: (not row["broken"], not row["blocked"], not row["failed"]))
    blocked = sum(bool(row["blocked"]) for row in rows)
    return fragment("workspace.html", name=ws.folder.name, rows=rows, blocked=blocked)
