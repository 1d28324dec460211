"""Editors for subscriptions, contacts and shifts, and the outbox's log."""

from dqkit.widgets.alerts.contacts import ContactsEditor
from dqkit.widgets.alerts.outbox_log import OutboxLog
from dqkit.widgets.alerts.screen import AlertsScreen
from dqkit.widgets.alerts.shifts import ShiftsEditor
from dqkit.widgets.alerts.subscriptions import SubscriptionsEditor

__all__ = ["AlertsScreen", "ContactsEditor", "OutboxLog", "ShiftsEditor", "SubscriptionsEditor"]
