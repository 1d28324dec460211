"""What was sent to whom, what is waiting, and why."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from dqkit.alerts.subscription import CHANNELS
from dqkit.core.numbers import plural
from dqkit.core.periods import zone
from dqkit.core.status import Status
from dqkit.widgets.alerts.subscriptions import message_bubble
from dqkit.widgets.cells import day_and_time
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import card
from dqkit.widgets.parts.markup import Text, badge, callout, empty, two_lines
from dqkit.widgets.parts.screen import Screen, Still
from dqkit.widgets.parts.table import Col, Table
from dqkit.workspace import Workspace

Entry = Mapping[str, Any]
_GRACE = timedelta(minutes=2)
_TONES = {
    "sent": Status.PASSED,
    "grouped": Status.PASSED,
    "partly sent": Status.WARNING,
    "pending": Status.LEARNING,
    "retrying": Status.WARNING,
    "held": Status.LEARNING,
    "failed": Status.CRITICAL,
    "suppressed": Status.SKIPPED,
    "cancelled": Status.SKIPPED,
}
_PAST_DUE = "Some alerts are past their time. To send them on time, schedule dqkit run --all or dqkit watch."


class OutboxLog(Screen):
    """The workspace's alerts or, with `run_id`, one run's."""

    title = "Outbox"

    def __init__(self, ws: Workspace, run_id: str | None = None) -> None:
        super().__init__()
        self._ws, self._zone = ws, zone()
        self._heading, self.message, self._hint = Text(), Text(), Text(callout(Status.WARNING, _PAST_DUE))
        self.table = Table(
            [
                Col("Raised", lambda each: self._clock(each["created"]), "112px", spare=True),
                Col("Alert", lambda each: two_lines(each["title"], each["note"])),
                Col("Goes to", lambda each: two_lines(CHANNELS[each["channel"]].label, each["to"]), "25%"),
                Col("Delivery", self._delivery, "164px"),
            ],
            key=lambda each: each["id"],
            on_click=lambda each: self.message.show(message_bubble(each["text"])),
            search=lambda each: " ".join([_state(each), each["channel"], each["to"], each["text"]]),
        )
        self._retry = self.button("Retry now", self.retry, icon="refresh")
        self.show(card(self._heading, self._hint, self.table, self.message, actions=[self._retry]))
        self.load(run_id)

    def load(self, run_id: str | None) -> None:
        self.run_id = run_id
        self.message.show()
        self.refresh()

    def refresh(self) -> None:
        entries, now = self._ws.outbox(self.run_id).to_dicts(), self._ws.now()
        for each in entries:
            each["late"] = each["due"] is not None and each["due"] + _GRACE < now
        entries.sort(key=lambda each: not (each["late"] or _TONES[_state(each)].failed))
        self.table.when_empty = (
            empty("This run raised no alert", "The monitor's policy and subscriptions decide who is told.")
            if self.run_id
            else empty("No alerts yet", "Add a subscription to a monitor or a baseline.")
        )
        self.table.set_rows(entries)
        self._tally = " · ".join(f"{n:,} {state}" for state, n in Counter(map(_state, entries)).items())
        self._heading.show(two_lines("Alerts" if self.run_id else self.title, self._tally))
        reveal(self._retry, any(each["late"] or each["state"] in ("pending", "failed") for each in entries))
        reveal(self._hint, any(each["late"] for each in entries))

    catch_up = refresh

    def retry(self) -> None:
        self.work.run(self._ws.retry_alerts, self._retried, "Sending…")

    def still(self) -> Still:
        return self._tally, self.table.as_records(self.table.rows)

    def _retried(self, count: int) -> None:
        self.refresh()
        if count:
            self.notice.done(f"{plural(count, 'alert')} arrived.")
        else:
            self.notice.warn("No alert could be sent. The log says why.")

    def _delivery(self, entry: Entry) -> object:
        state, when = _state(entry), entry["due"] or entry["sent"]
        lead = {"held": "until ", "retrying": "next ", "pending": "due "}.get(state, "")
        if entry["late"]:
            return two_lines(badge(Status.WARNING, state.capitalize()), f"due since {self._clock(when)}")
        return two_lines(badge(_TONES[state], state.capitalize()), when and lead + self._clock(when))

    def _clock(self, at: datetime) -> str:
        return day_and_time(at, self._zone)


def _state(entry: Entry) -> str:
    state: str = entry["state"]
    return {"pending": "retrying", "sent": "partly sent"}.get(state, state) if entry["note"] else state
