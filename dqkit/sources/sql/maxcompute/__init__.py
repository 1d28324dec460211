"""MaxCompute."""

from dqkit.sources.sql.maxcompute.database import on_connection, on_url
from dqkit.sources.sql.maxcompute.dialect import MaxCompute

__all__ = ["DIALECTS", "on_connection", "on_url"]

DIALECTS = (MaxCompute,)
