"""Made-up tables with a day of rows for each run, and the faults that can be put in them."""

from datetime import date, timedelta

import polars as pl

import dqkit as dq
from dqkit import rules as r

DAY = 24 * 60
MARCH_1 = date(2026, 3, 1)
"""The data of the desk's first noon."""
COUNTED = (r.row_count(expect=dq.Fluctuation("1d")), r.not_null("amount"))


def rows(day, size=90):
    number = pl.int_range(size)
    return pl.select(
        id=number + (day + 100) * 1_000,
        day=pl.lit(MARCH_1 + timedelta(days=day)),
        origin=pl.lit(pl.Series(["EWR", "JFK", "LGA"])).gather(number % 3),
        amount=(number * 7 + day * 13) % 50 + 10,
    )


def without_lga(frame):
    return frame.filter(pl.col("origin") != "LGA")


def with_gaps(frame):
    return frame.with_columns(amount=pl.when(pl.col("id") % 2 == 0).then("amount"))


def twice(frame):
    return pl.concat([frame, frame])


def empty(frame):
    return frame.clear()


class Depot:
    """Day 0 is checked at the desk's first noon."""

    def __init__(self, desk, folder):
        folder.mkdir()
        self.desk, self.ws, self.heard, self.folder = desk, desk.ws, desk.heard, folder
        self._days = {}
        self.ws.add_source("lake", folder)

    def watch(self, *names, rules=COUNTED, past=1, **options):
        for name in names:
            self._days[name] = {day: rows(day) for day in range(-past, 0)}
            self._write(name)
            usual = {"timezone": "UTC", "subscriptions": [self.desk.subscription], "rules": rules}
            place = {"source": "lake", "table": f"{name}.parquet", "over": "day", "closed": "never"}
            self.ws.save(dq.Monitor(name, **usual | place | options))
            self.ws.backfill(name, MARCH_1 - timedelta(days=past - 1), MARCH_1)

    def load(self, name, day, fault=None):
        self._days[name][day] = fault(rows(day)) if fault else rows(day)
        self._write(name)

    def run(self, name, day=0, fault=None, minutes=0):
        self.load(name, day, fault)
        return self.desk.at(day * DAY + minutes).ws.run(name)

    def run_together(self, day=0, **faults):
        with self.ws.alerts_together():
            return [self.run(name, day, fault) for name, fault in faults.items()]

    def groups(self, state=None):
        return self.ws.incidents(state)["monitors"].reverse().to_list()

    @property
    def titles(self):
        return [each.title for each in self.heard]

    def _write(self, name):
        pl.concat(self._days[name].values()).write_parquet(self.folder / f"{name}.parquet")
