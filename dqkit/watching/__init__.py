"""Watching deadlines: forecasts, events, and the watcher that raises their alerts."""
