"""Incidents: the failures that belong together, and what people make of them."""
