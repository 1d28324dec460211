"""Spark."""

from dqkit.sources.sql.spark.database import SparkFrame, on_connection, on_url
from dqkit.sources.sql.spark.dialect import Spark

__all__ = ["DIALECTS", "SparkFrame", "on_connection", "on_url"]

DIALECTS = (Spark,)
