"""Sending what is due. Each address has a thread of its own, so that a slow one holds up no other."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from dqkit import store
from dqkit.alerting import claims
from dqkit.alerting.grouping import combined, held_since
from dqkit.alerting.subscribers import follow_subscriptions
from dqkit.alerts import Contact, Notice, ShiftSchedule, Subscription
from dqkit.alerts.channels import DeliveryError, missing_here, send
from dqkit.alerts.limits import BETWEEN_CALLS, GIVE_UP_AFTER, after_quiet_hours, retry_delay
from dqkit.alerts.notice import one_line
from dqkit.alerts.routing import Directory
from dqkit.core.errors import DqError
from dqkit.core.periods import Moment
from dqkit.definitions import Context, file_name, usable
from dqkit.store import Row
from dqkit.store.alerts import AlertState

log = logging.getLogger("dqkit.alerts")
_MINUTE = timedelta(minutes=1)
KEPT_FOR = timedelta(days=90)


def send_alerts(ws: Context, now: Moment | None = None, *, wait: float = 60) -> int:
    """Send what is due, and count the alerts that arrived within `wait` seconds."""
    held = held_since(ws.database, ws.now(now))
    if held and not store.alerts.due_by_address(ws.database, ws.now(now), held):
        return 0
    follow_subscriptions(ws, ws.now(now))
    delivered = Sender(ws, now).flush(wait, held)
    for run_id in store.alerts.forget_before(ws.database, min(ws.now(now), ws.now()) - KEPT_FOR):
        with suppress(OSError):
            page_of(ws, run_id).unlink()
    return delivered


def retry_alerts(ws: Context) -> int:
    """Try at once all that failed, even what was given up on."""
    store.alerts.retry(ws.database, ws.now())
    return send_alerts(ws)


def directory_of(ws: Context) -> Directory:
    contacts = {each.name: each for each in usable(ws, Contact)}
    return Directory(contacts, {each.name: each for each in usable(ws, ShiftSchedule)})


def page_of(ws: Context, run_id: str) -> Path:
    return ws.folder / "reports" / f"{file_name(run_id)}.html"


class Sender:
    def __init__(self, ws: Context, now: Moment | None) -> None:
        self.ws, self.database, self.clock = ws, ws.database, partial(ws.now, now)
        self.update = partial(store.alerts.update, ws.database)
        self.delivered: list[int] = []

    def flush(self, wait: float, held_since: datetime | None) -> int:
        """How many alerts arrived within `wait` seconds. Slower ones go on while the process lives."""
        queues = store.alerts.due_by_address(self.database, self.clock(), held_since)
        threads = [threading.Thread(target=self._serve, args=each, daemon=True) for each in queues.items()]
        for thread in threads:
            thread.start()
        deadline = time.monotonic() + wait
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        if slow := [address for address, thread in zip(queues, threads, strict=True) if thread.is_alive()]:
            log.warning(
                "Alerts to %s are slow to go. `dqkit watch` sends any that are left.", ", ".join(slow)
            )
        return len(self.delivered)

    def _serve(self, address: str, queue: list[int]) -> None:
        try:
            for number in queue:
                if not self._attempt(number):
                    break
        except DqError as error:
            log.warning("Alerts to %s stay in the outbox. %s", address, error)

    def _attempt(self, number: int) -> bool:
        """Returns whether to go on with this address."""
        claims.wait_for_recovery(self.database, number, self.clock())
        with self.database.transaction():
            if not (rows := claims.available(self.database, number, self.clock())):
                return True
            row = rows[0]
            subscription, notice = Subscription.from_data(row.subscription), Notice.from_data(row.notice)
            if self._put_off(row, subscription, notice):
                return True
            last = store.alerts.last_touched(self.database, row.address)
            # Each monitor's quiet hours are its own.
            rows[1:] = [each for each in rows[1:] if self._is_allowed(each)]
            self.update(rows, **claims.claim(), attempts=row.attempts + 1)
        notice = combined(self.ws, rows)
        time.sleep(min(max(0, last + subscription.kind.gap - time.time()), subscription.kind.gap))
        problems, failure = self._deliver(rows, subscription, notice)
        self._settle(rows, notice, " ".join(problems) or None, failure)
        return failure is None or failure.pause is None

    def _is_allowed(self, row: Row) -> bool:
        subscription, now = Subscription.from_data(row.subscription), self.clock()
        return after_quiet_hours(subscription, Notice.from_data(row.notice), now) <= now

    def _put_off(self, row: Row, subscription: Subscription, notice: Notice) -> bool:
        now = self.clock()
        if row.claimant and (ending := self._giving_up(row)):
            note = "Each process that sent it ended before the receiver answered."
            self.update([row], **claims.release(), note=note, **ending)
            return True
        if missing := missing_here(subscription):
            # Not an attempt: another process may have what this one lacks, and should not have to wait.
            if (ending := self._giving_up(row)) or missing != row.note:
                log.warning("An alert by %s cannot be sent. %s", subscription.channel, missing)
                self.update([row], note=missing, **ending)
            return True
        allowed = after_quiet_hours(subscription, notice, now)
        most = subscription.kind.per_minute
        if most and store.alerts.count_sent(self.database, row.address, now - _MINUTE, now) >= most:
            allowed = max(allowed, now + _MINUTE + timedelta(seconds=1))
        if allowed > now:
            self.update([row], due=allowed)
        return allowed > now

    def _deliver(
        self, rows: Sequence[Row], subscription: Subscription, notice: Notice
    ) -> tuple[list[str], DeliveryError | None]:
        """Sends to those whom no earlier attempt reached. Returns what went wrong, and any need to retry."""
        people = directory_of(self.ws) if subscription.personal else Directory()
        audience = people.audience(subscription, notice, self.clock(), max(row.number for row in rows))
        problems, reached = list(audience.problems), dict(rows[0].reached)
        failure = None if audience.addresses else DeliveryError("Nobody can be reached.")
        earlier = [each for row in rows for each in claims.to_go_first(self.database, row)]
        for recipient, name in audience.addresses.items():
            if recipient in reached:
                continue
            if any(recipient not in each.reached for each in earlier):
                failure = DeliveryError(f"{name}: The alert that this ends has yet to arrive.")
                problems.append(str(failure))
                continue
            try:
                reached[recipient] = name + self._send_to(recipient, subscription, notice)
            except DeliveryError as error:
                failure = error
                problems.append(f"{name}: {error}" if subscription.personal else str(error))
                if error.pause is not None:
                    break
            else:
                self.update(rows, reached=reached, sent=self.clock(), touched=time.time())
        return problems, failure

    def _send_to(self, recipient: str, subscription: Subscription, notice: Notice) -> str:
        """Returns a remark for the log. Good news, and a call too soon after another, go as text."""
        if subscription.channel != "call":
            send(subscription, notice, recipient)
            return ""
        if notice.recovered or not self._reserve_call(recipient):
            send(subscription.replace(channel="sms"), notice, recipient)
            return " (by text message)"
        try:
            send(subscription, notice, recipient)
        except DeliveryError:
            store.alerts.forget_call(self.database, recipient)
            raise
        return ""

    def _reserve_call(self, phone: str) -> bool:
        with self.database.transaction():
            now, last = self.clock(), store.alerts.last_call(self.database, phone)
            if last and now - last < BETWEEN_CALLS:
                return False
            store.alerts.note_call(self.database, phone, now)
        return True

    def _settle(
        self, rows: Sequence[Row], said: Notice, note: str | None, failure: DeliveryError | None
    ) -> None:
        row = rows[0]
        if note:
            log.warning("An alert by %s %s. %s", row.channel, "failed" if failure else "missed someone", note)
        if failure is None:
            as_sent = {"title": one_line(said.title), "notice": said.to_data()}
            part = f"It went as a part of alert {row.id}."
            with self.database.transaction():
                self.update([row], **claims.release(), state=AlertState.SENT, note=note, **as_sent)
                self.update(rows[1:], **claims.release(), state=AlertState.GROUPED, note=part)
            self.delivered.append(row.id)
            return
        now = self.clock()
        with self.database.transaction():
            due = now + retry_delay(row.attempts + 1, failure.pause)
            for each in rows:
                self.update([each], **claims.release(), note=note, due=due, **self._giving_up(each))
            if failure.pause:
                store.alerts.postpone(self.database, row.address, now + timedelta(seconds=failure.pause))

    def _giving_up(self, row: Row) -> dict[str, Any]:
        expired = self.clock() - row.created > GIVE_UP_AFTER
        return {"state": AlertState.FAILED, "open": row.open and row.sent is not None} if expired else {}
