"""A small made-up table with every kind of dirt, and a check's verdict on it in the other tools' words."""

from datetime import datetime

import polars as pl

import dqkit as dq
from dqkit.exchange.importing import import_text

ORDERS = pl.DataFrame(
    {
        "id": range(1, 11),
        "ref": [1, 1, 1, 2, 2, 3, 4, 5, None, None],
        "gappy": [1, 2, 3, 4, 5, 6, 7, 8, None, None],
        "customer": [1, 2, 3, 1, 2, 3, 9, 9, None, 1],
        "amount": [0.0, 5.0, 10.0, 10.0, 20.0, 35.5, 50.0, 100.0, None, -4.0],
        "paid": [0.0, 5.0, 10.0, 10.0, 20.0, 35.5, 50.0, 100.0, None, None],
        "status": ["new", "new", "paid", "paid", "paid", "sent", "N/A", "", None, None],
        "code": ["AB-1", "AB-22", "CD-3", "xAB-4", "AB-5x", "EF-6", "it's", "GH-8", None, "IJ-10"],
        "placed": [datetime(2020, 1, day, 12) for day in range(1, 11)],
    }
)
CUSTOMERS = pl.DataFrame({"id": [1, 2, 3, None]})


def verdict(report):
    if errors := [each.message for each in report.results if each.status == "error"]:
        return errors[0]
    return "fail" if report.blocked else "warn" if report.failures else "pass"


def verdict_of(text, orders=ORDERS, **options):
    imported = import_text(text, **options)
    if imported.skipped:
        return str(imported.skipped[0])
    return verdict(dq.check(orders, [rule for rules in imported.tables.values() for rule in rules]))
