"""Editors for subscriptions, contacts and shifts, and the outbox's log."""

from dqkit.widgets.alerts.screen import AlertsScreen

__all__ = ["AlertsScreen"]
