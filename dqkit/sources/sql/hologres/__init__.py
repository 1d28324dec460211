"""Hologres."""
