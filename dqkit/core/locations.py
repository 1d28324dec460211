"""What a piece of text points at: files here, files elsewhere, a database, or a table by its name."""

import os
import re
from dataclasses import dataclass

from dqkit.core.secrets import mask_url

FORMATS = {
    ".parquet": "parquet", ".pq": "parquet", ".parq": "parquet", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv",
    ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx", ".xlsm": "xlsx", ".xls": "xlsx",
    ".ods": "xlsx", ".arrow": "arrow", ".arrows": "arrow", ".feather": "arrow", ".ipc": "arrow",
}  # fmt: skip
_SERVICES = {
    "s3": "s3", "s3a": "s3", "gs": "gs", "az": "az", "abfs": "az", "abfss": "az",
    "https": "web", "http": "web", "iceberg": "catalog",
}  # fmt: skip
_DATABASE_FILES = (".duckdb", ".ddb", ".db", ".sqlite", ".sqlite3")
DATABASE_FILE_URL = re.compile(r"(?:duckdb|sqlite)(?:\+\w+)?:///([^?]*).*")
_PLAIN_PATH = re.compile(r"(?!.*\.\.)[\w =.*/+-]*")


@dataclass(frozen=True)
class Location:
    text: str

    @property
    def is_url(self) -> bool:
        return "://" in self.text

    @property
    def service(self) -> str | None:
        """Who holds files that are not on this machine: s3, gs, az, web, or an Iceberg catalog."""
        return _SERVICES.get(self.text.partition("://")[0]) if self.is_url else None

    @property
    def is_remote(self) -> bool:
        return self.service is not None

    @property
    def is_database(self) -> bool:
        return not self.is_remote and (self.is_url or self.text.lower().endswith(_DATABASE_FILES))

    @property
    def is_files(self) -> bool:
        """Whether it is a file, a folder or a glob, rather than a server or the name of a table."""
        if self.is_url:
            return self.is_remote
        is_path = any(sign in self.text for sign in "/\\*")
        return is_path or self.suffix in FORMATS or os.path.exists(os.path.expanduser(self.text))

    @property
    def bare(self) -> str:
        """Without a URL's query."""
        return self.text.partition("?")[0] if self.is_url else self.text

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.bare.lower().removesuffix(".gz"))[1]

    @property
    def shown(self) -> str:
        """Any part of a query may be a signature, so none is shown."""
        return Location(mask_url(self.text)).bare if self.is_url else self.text

    def __truediv__(self, name: str) -> "Location":
        if not self.is_url or os.path.isabs(name):
            return Location(os.path.join(self.text, name))
        return Location(f"{self.bare.rstrip('/')}/{name}{self.text[len(self.bare) :]}")

    def holds(self, other: "Location") -> bool:
        """Whether the other URL is below this one, spelled so that no server or variable leads it out."""
        below = other.bare.removeprefix(self.bare.rstrip("/") + "/")
        return other.is_remote and bool(_PLAIN_PATH.fullmatch(below)) and self / below == other
