"""Files, folders and globs of Parquet, CSV, TSV, JSON, JSON Lines, Arrow and xlsx."""

from dqkit.core.locations import Location
from dqkit.sources.files.source import open_file

__all__ = ["looks_like_file", "open_file"]


def looks_like_file(text: str) -> bool:
    return Location(text).is_files
