"""Hologres."""

from dqkit.sources.sql.hologres.database import on_engine, on_url
from dqkit.sources.sql.hologres.dialect import Hologres

__all__ = ["DIALECTS", "on_engine", "on_url"]

DIALECTS = (Hologres,)
