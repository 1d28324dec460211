"""Files, folders and globs of Parquet, CSV, TSV, JSON, JSON Lines, Arrow and xlsx."""

from dqkit.sources.files.source import open_file

__all__ = ["open_file"]
