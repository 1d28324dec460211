"""Monitors at work: running them, filling in their past, and looking through their record."""
