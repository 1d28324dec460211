"""`shop` is a small table on each database, with a way to look at it from outside."""

import itertools
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import duckdb
import pytest

import dqkit as dq
from dqkit.sources.sql.sqlite.functions import register
from tests.sql_sources import execute

_NUMBERS = itertools.count()


@dataclass
class Shop:
    kind: str
    connection: Any
    name: str

    def table(self, **options):
        return dq.table(self.connection, self.name, **options)

    def run(self, *statements):
        """From another session, with `{0}` as the table's name."""
        statements = [each.format(self.name) for each in statements]
        if self.kind in ("postgres", "mariadb"):
            return execute(self.connection, *statements)
        opened = (
            duckdb.connect(self.connection) if self.kind == "duckdb" else sqlite3.connect(self.connection)
        )
        with closing(opened) as connection:
            if self.kind == "sqlite":
                register(connection)
            rows = [connection.execute(each).fetchall() for each in statements][-1]
            connection.commit()
        return rows


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "mariadb"])
def shop(request, tmp_path):
    kind = request.param
    served = kind in ("postgres", "mariadb")
    connection = request.getfixturevalue(f"{kind}_url") if served else str(tmp_path / f"shop.{kind}")
    shop = Shop(kind, connection, f"orders_{next(_NUMBERS)}")
    shop.run(
        "CREATE TABLE {0} (id integer, city varchar(20), amount double precision)",
        "INSERT INTO {0} VALUES (1, 'Oslo', 10), (2, 'Rome', 20), (3, NULL, -5)",
    )
    return shop
