"""What Spark and Hive share: their syntax, types and catalogue statements."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import ClassVar

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Type
from dqkit.sources.sql.database import Partition, SqlDatabase, TableEntry, dotted

TYPES = {
    r"(tiny|small|big)?int": Type.INTEGER,
    r"float|double": Type.FLOAT,
    r"decimal(\(.*\))?": Type.DECIMAL,
    r"string( collate .*)?|(var)?char(\(.*\))?|void": Type.TEXT,
    r"boolean": Type.BOOLEAN,
    r"date": Type.DATE,
    r"timestamp(_ntz)?|datetime": Type.TIMESTAMP,
}


def backslashed(value: str) -> str:
    """`${…}` is escaped too, as these engines replace it even inside text."""
    return "'" + re.sub(r"[\\']", r"\\\g<0>", value).replace("${", r"\u0024{") + "'"


class HiveLike(SqlDatabase):
    grammar = "spark"
    quote_mark = "`"
    types: ClassVar = TYPES

    def text(self, value: str) -> str:
        return backslashed(value)

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        name = "spark.sql.session.timeZone" if name == "timezone" else name
        said = "=".join(map(str, self._rows(f"SET {name}")[0]))
        before = said.partition("=")[2]
        self._rows(f"SET {name}={value.strip(chr(39))}")
        undo.callback(
            self._rows, f"SET {name}={before}" if before not in ("", "<undefined>") else f"RESET {name}"
        )

    def _explain(self, error: Exception) -> str:
        text = str(error)
        said = re.findall(r"\[[A-Z_.]{8,}\] (.*?)(?: SQLSTATE|\n|$)|(?:Exception|Error): (.+)", text)
        return next(
            (coded for coded, _ in said[::-1] if coded), said[-1][1] if said else super()._explain(error)
        )

    def tables(self) -> list[TableEntry]:
        ((current,),) = self.rows("SELECT current_database()")
        found = {}
        for schema, *_ in self.rows("SHOW DATABASES"):
            for listing in ("TABLES", "VIEWS"):
                with suppress(MeasureError):  # a database that the user may not look into
                    for row in self.rows(f"SHOW {listing} IN {self.quote(schema)}"):
                        place, table = row[:2] if len(row) > 1 else (schema, row[0])
                        name = dotted(None if place == current else place, table)
                        found[name] = TableEntry(name, listing == "VIEWS")
        return list(found.values())

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        table = self.quote(*name)
        described = [str(row[0]).strip() for row in self.rows(f"DESCRIBE {table}")]
        heading = "# Partition Information"
        keys = described[described.index(heading) :] if heading in described else []
        if any(column.name not in keys for column, _ in partition):
            return None
        pairs = [
            f"{self.quote(column.name)} = {self.text(_spelled(column.type, value))}"
            for column, value in partition
        ]
        with suppress(MeasureError):  # only Spark's file tables know their files
            scope = " AND ".join(pairs) or "TRUE"
            files = (
                f"SELECT DISTINCT _metadata.file_path, _metadata.file_size AS size FROM {table} WHERE {scope}"
            )
            return int(self.rows(f"SELECT SUM(size) FROM ({files}) AS f")[0][0] or 0)
        part = f" PARTITION ({', '.join(pairs)})" if pairs else ""
        details = " ".join(
            str(cell) for row in self.rows(f"DESCRIBE FORMATTED {table}{part}") for cell in row
        )
        size = re.search(r"totalSize[=\s]+(\d+)|Statistics\s+(\d+) bytes", details)
        return int(size[1] or size[2]) if size else None


def _spelled(kind: Type, value: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", value) if kind is Type.DATE else value
