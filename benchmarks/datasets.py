"""Two tables at any size, each with a suite of checks written as plain data.

*flights* repeats the flights that left New York in 2013 (US Bureau of Transportation Statistics, by way of
the nycflights13 package, CC0), with a row number as its key. *orders* is made up, with shuffled keys,
mostly distinct text, and about one fault in a thousand values.
"""

import zipfile
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from benchmarks.timing import CACHE

if TYPE_CHECKING:
    from dqkit.rules.base import Rule


class Check(NamedTuple):
    """`kind` and `arguments` are those of the dqkit rule. A pattern is for the whole value."""

    kind: str
    column: str
    arguments: tuple[Any, ...] = ()


def _each(kind: str, columns: str) -> list[Check]:
    return [Check(kind, column) for column in columns.split()]


_CARRIERS = ["9E", "AA", "AS", "B6", "DL", "EV", "F9", "FL", "HA", "MQ", "UA", "US", "VX", "WN", "YV"]
_COUNTRIES = ["US", "GB", "DE", "FR", "JP", "BR", "IN", "CN", "ES", "IT", "CA", "AU"]
_STATUSES = ["paid", "shipped", "delivered", "cancelled", "returned"]

SUITES = {
    "flights": [
        *_each("not_null", "year month day dep_time sched_dep_time dep_delay arr_time arr_delay"),
        *_each("not_null", "carrier flight tailnum origin dest air_time"),
        Check("between", "month", (1, 12)),
        Check("between", "day", (1, 31)),
        Check("between", "dep_time", (0, 2359)),
        Check("between", "arr_time", (0, 2359)),
        Check("between", "dep_delay", (-30, 600)),
        Check("between", "arr_delay", (-60, 600)),
        Check("between", "air_time", (20, 660)),
        Check("between", "distance", (50, 5000)),
        Check("in_set", "origin", (["EWR", "JFK", "LGA"],)),
        Check("in_set", "carrier", (_CARRIERS,)),
        Check("matches", "tailnum", ("N[0-9]{1,5}[A-Z]{0,2}",)),
        Check("matches", "dest", ("[A-Z]{3}",)),
        Check("unique", "id"),
        *_each("mean", "dep_delay arr_delay distance"),
    ],
    "orders": [
        *_each("not_null", "order_id reference customer_id email country status amount quantity"),
        Check("between", "amount", (0, 5000)),
        Check("between", "quantity", (1, 20)),
        Check("between", "discount", (0, 0.5)),
        Check("in_set", "country", (_COUNTRIES,)),
        Check("in_set", "status", (_STATUSES,)),
        Check("matches", "email", (r"[a-z0-9._]+@[a-z0-9.]+\.[a-z]{2,}",)),
        *_each("unique", "order_id reference"),
        *_each("mean", "amount quantity discount"),
    ],
}


def rules(checks: Sequence[Check]) -> "list[Rule]":
    from dqkit import rules as r  # The peers' environments use this module without dqkit.

    return [
        getattr(r, kind)(column, *arguments, **({"expect": "> 0"} if kind == "mean" else {}))
        for kind, column, arguments in checks
    ]


def parquet(name: str, rows: int) -> Path:
    """The table as one Parquet file, written on first use."""
    path = CACHE / f"{name}-{rows}.parquet"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        {"flights": flights, "orders": orders}[name](rows).write_parquet(draft := path.with_suffix(".tmp"))
        draft.replace(path)
    return path


def text_file(name: str, rows: int, suffix: str = ".csv") -> Path:
    """The same table as CSV or JSON Lines."""
    source = parquet(name, rows)
    if not (path := source.with_suffix(suffix)).exists():
        table, draft = pl.scan_parquet(source), path.with_suffix(".tmp")
        table.sink_csv(draft) if suffix == ".csv" else table.sink_ndjson(draft)
        draft.replace(path)
    return path


def flights(rows: int) -> pl.DataFrame:
    archive = distribution("nycflights13").locate_file("nycflights13/data/flights.csv.zip")
    with zipfile.ZipFile(str(archive)) as zipped:
        year = pl.read_csv(zipped.read("flights.csv"), null_values="NA", try_parse_dates=True)
    repeated = pl.concat([year] * -(-rows // year.height)).head(rows)
    return repeated.with_columns(id=pl.Series(np.arange(rows, dtype=np.int64)))


def orders(rows: int, seed: int = 0) -> pl.DataFrame:
    random = np.random.default_rng(seed)

    def spoil(values: Any, fault: Any = None) -> pl.Series:
        return pl.Series(values).scatter(np.flatnonzero(random.random(rows) < 0.001), fault)

    def key() -> pl.Series:
        keys = random.permutation(rows)
        copies = random.choice(rows, 2 * (rows // 5_000), replace=False)
        keys[copies[::2]] = keys[copies[1::2]]
        return pl.Series(keys)

    def pick(values: list[str]) -> pl.Series:
        return pl.Series(values).gather(random.integers(0, len(values), rows))

    customer = pl.Series(random.integers(1, 5 * rows + 2, rows))
    email = "user." + customer.cast(pl.String) + pick(["@example.com", "@example.org", "@mail.example.net"])
    return pl.DataFrame(
        {
            "order_id": key(),
            "reference": "ORD-" + (key() * 7_919).cast(pl.String).str.zfill(12),
            "customer_id": spoil(customer.clone()),
            "email": spoil(spoil(email, "not an address")),
            "country": spoil(pick(_COUNTRIES), "??"),
            "status": spoil(spoil(pick(_STATUSES), "PAID")),
            "amount": spoil(spoil(random.lognormal(4, 1, rows).round(2), -1.0)),
            "quantity": spoil(random.integers(1, 10, rows), 0),
            "discount": spoil(random.integers(0, 40, rows) / 100, 0.9),
            "ordered_at": np.datetime64("2025-01-01", "us") + random.integers(0, 31_536_000, rows) * 10**6,
        }
    )
