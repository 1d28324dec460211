"""Hologres: PostgreSQL's dialect without COLLATE, which it refuses. Text is taken to compare by bytes."""

from typing import ClassVar

from dqkit.sources.sql.forms import without
from dqkit.sources.sql.postgres.dialect import PostgreSQL


class Hologres(PostgreSQL):
    title = "Hologres"
    # In a collation of bytes, LOWER and UPPER know ASCII alone.
    forms: ClassVar = {
        name: template.replace(' COLLATE "C"', "")
        for name, template in without(PostgreSQL.forms, "lower", "upper").items()
    }
