"""The alerts of a monitor's run: queued with its record, sent after it, and tried out beforehand."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dqkit import store
from dqkit.alerting import notices
from dqkit.alerting.dataworks import run_message
from dqkit.alerting.holding import has_just_begun
from dqkit.alerting.outbox import cancel_recoveries, notify
from dqkit.alerting.sender import directory_of, log, page_of, send_alerts
from dqkit.alerts import Subscription
from dqkit.alerts.trial import Trial, try_out
from dqkit.alerts.wording import as_read
from dqkit.core.documents import write_atomically
from dqkit.core.errors import DqError
from dqkit.core.status import Status
from dqkit.definitions import Context, given_or_saved
from dqkit.incidents.signs import unjudged_problems
from dqkit.incidents.tracking import Tracked, track_run
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run
from dqkit.rules.kinds.completeness import RowCount

RUN_WAITS_SECONDS = 4.0


def queue_run_alerts(
    ws: Context,
    monitor: Monitor,
    run: Run,
    task_owner: str | None,
    corrected: Sequence[Run] = (),
    missed: Sequence[Run] = (),
) -> None:
    """File the run under its incident, and alert. Call it in the transaction that stores the run.

    `corrected` are earlier periods whose problems have changed with late rows, and `missed` those that were
    only now checked.
    """
    if not monitor.enabled:
        return
    notify(ws, notices.running_again_notice(monitor, run), monitor.subscriptions)
    for earlier in corrected:
        _queue(ws, monitor, earlier, track_run(ws, monitor, earlier, True), task_owner, True)
    if failed := [each for each in missed if notices.alerting_results(each)]:
        tracked = {each: track_run(ws, monitor, each, False) for each in failed}
        today, remarks = notices.problems_of(run), notices.missed_lines(failed)
        # One alert tells of them all: the run's own, unless they have a problem that it has not.
        if news := [
            each for each in failed if not (tracked[each].known or notices.problems_of(each) <= today)
        ]:
            worst = max(news, key=lambda each: (each.blocked, each.status.rank))
            _queue(ws, monitor, replace(worst, remarks=remarks), tracked[worst], task_owner, False)
        else:
            run = replace(run, remarks=(*run.remarks, *remarks))
    # A problem that is only now told of stays open until the next run.
    recovers = not any(map(notices.alerting_results, (*corrected, *failed)))
    _queue(ws, monitor, run, track_run(ws, monitor, run, recovers), task_owner, recovers)


def _queue(
    ws: Context, monitor: Monitor, run: Run, tracked: Tracked, task_owner: str | None, recovers: bool
) -> None:
    incident, known = tracked
    if not monitor.subscriptions:
        return
    quiet = not recovers or any(result.closed for result in run.results)
    if not notices.alerting_results(run) and (quiet or run.blocked or run.status is Status.SKIPPED):
        if run.blocked:
            cancel_recoveries(ws, notices.monitor_topic(monitor))
        return  # There is nothing to alert on, but nor is this a recovery.
    base, payload = ws.settings.get("report_url"), {}
    link = base and f"{str(base).rstrip('/')}/{run.run_id}.html"
    if any(each.channel == "webhook" for each in monitor.subscriptions):
        told = [notices.as_told(result) for result in notices.alerting_results(run) or run.results]
        payload = run_message(monitor, run, told, ws.folder.name)
        payload["detailUrl"] = link or page_of(ws, run.run_id).as_uri()
    notice = notices.run_notice(monitor, run, incident, task_owner=task_owner, link=link, payload=payload)
    notify(ws, notice, monitor.subscriptions, unjudged=unjudged_problems(run), known=known)


def send_run_alerts(ws: Context, monitor: Monitor, runs: Sequence[Run]) -> None:
    try:
        for run in runs:
            _write_linked_report(ws, monitor, run)
    except (DqError, OSError) as error:
        log.warning("The report that alerts link to could not be written. %s", error)
    with suppress(DqError):  # The alerts are stored, and the verdict stands.
        if not has_just_begun(ws):
            send_alerts(ws, wait=RUN_WAITS_SECONDS)


def _write_linked_report(ws: Context, monitor: Monitor, run: Run) -> None:
    if not any(each.channel == "webhook" or ws.settings.get("report_url") for each in monitor.subscriptions):
        return
    if store.alerts.any_for(ws.database, run.run_id):
        page = page_of(ws, run.run_id)
        write_atomically(page.with_name(".gitignore"), "*\n")
        # The page reaches whom the alert does.
        replace(run, results=[notices.as_told(result) for result in run.results]).to_html(page, peek=False)


def test_alert(
    ws: Context, subscription: Subscription, owner: str | None = None, *, send: bool = True
) -> Trial:
    """Send a test message now. With `send=False`, only check the recipients and variables."""
    return try_out(subscription, directory_of(ws), owner, ws.now(), sending=send)


def preview_alert(
    ws: Context, monitor: str | Monitor, subscription: Subscription, run: Run | None = None
) -> str:
    """What the subscription would say of a run: by default, one in which the first rules failed."""
    monitor = given_or_saved(ws, Monitor, monitor)
    return as_read(subscription.channel, notices.run_notice(monitor, run or _example_run(ws, monitor)))


def _example_run(ws: Context, monitor: Monitor) -> Run:
    rules = monitor.rules or [RowCount.from_data({"expect": "> 0"})]
    run = blank_run(monitor.replace(rules=rules), "test", ws.now())
    return replace(run, results=notices.example_results(rules), run_id="(example)")
