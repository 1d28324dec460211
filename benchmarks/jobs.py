"""Everyday jobs on frames and DuckDB, each beside the few lines that one would write by hand.

The target is 1.5 times the handwritten code plus 3 ms. Of several ways to write it, the fastest counts.
"""

import argparse
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import duckdb
import pandas as pd
import polars as pl

import dqkit as dq
from benchmarks.datasets import SUITES, parquet, rules
from benchmarks.peers_tools import Work, by_hand
from benchmarks.text_files import CHECKS, processor_time
from benchmarks.timing import best_time, format_seconds, markdown_table
from dqkit import rules as r

Job = tuple[Work, Sequence[Work]]
_ENGINES: Any = ("streaming", "in-memory")
_CHUNKS = 81


def _checked(data: Any, suite: Sequence[Any]) -> Work:
    return lambda: [result.value for result in dq.check(data, suite).results]  # type: ignore[misc]


def _collected(query: pl.LazyFrame, engine: Any) -> list[float]:
    return list(query.collect(engine=engine).row(0))


def _ways(*queries: pl.LazyFrame) -> list[Work]:
    return [partial(_collected, query, engine) for query in queries for engine in _ENGINES]


def conditions(orders: pl.DataFrame) -> Job:
    amount, quantity, discount = pl.col("amount"), pl.col("quantity"), pl.col("discount")
    tests = {
        "amount * quantity < 5000": amount * quantity < 5000,
        "discount <= 0.5 or quantity > 5": (discount <= 0.5) | (quantity > 5),
        "status <> 'returned' or amount > 10": (pl.col("status") != "returned") | (amount > 10),
        "customer_id + quantity > order_id": pl.col("customer_id") + quantity > pl.col("order_id"),
    }
    query = orders.lazy().select((~test).sum().alias(text) for text, test in tests.items())
    return _checked(orders, [r.satisfies(text) for text in tests]), _ways(query)


def shared_where(orders: pl.DataFrame) -> Job:
    checks = [each for each in SUITES["orders"] if each.column != "status"]
    suite = [rule.replace(where="status = 'paid'") for rule in rules(checks)]
    paid = orders.lazy().filter(pl.col("status") == "paid")
    return _checked(orders, suite), [by_hand(paid, checks, engine) for engine in _ENGINES]


def text_key(orders: pl.DataFrame, share: int = 10) -> Job:
    """Each order names one of a tenth as many customers, and one in a thousand of those is unknown."""
    count = orders.height // share
    orders = orders.select(customer="C" + (pl.col("order_id") % count).cast(pl.String).str.zfill(9))
    customers = orders.unique().sort("customer").slice(count // 1_000).select(pl.all().shuffle(0))
    absent = orders.lazy().join(customers.lazy(), on="customer", how="anti").select(pl.len())
    outside = orders.lazy().select((~pl.col("customer").is_in(customers["customer"].implode())).sum())
    return _checked(orders, [r.references("customer", customers, "customer")]), _ways(absent, outside)


def relation(orders: pl.DataFrame) -> Job:
    connection = duckdb.connect()
    connection.from_arrow(orders.select(check.column for check in CHECKS).to_arrow()).create("orders")
    table = connection.table("orders")
    measures = (
        "count(order_id) - count(DISTINCT order_id), count(*) - count(customer_id), "
        "count_if(amount NOT BETWEEN 0 AND 5000), "
        f"count_if(status NOT IN {tuple(CHECKS[-1].arguments[0])})"
    )
    return _checked(table, rules(CHECKS)), [lambda: list(table.aggregate(measures).fetchall()[0])]


def chunked_pandas(orders: pl.DataFrame) -> Job:
    """As `pd.concat` leaves it. Here dqkit is set beside itself, on the same frame in one piece."""
    whole, step = orders.rechunk().to_pandas(), -(-orders.height // _CHUNKS)
    pieces = pd.concat([piece.to_pandas() for piece in orders.iter_slices(step)], ignore_index=True)
    suite = rules(SUITES["orders"])
    return _checked(pieces, suite), [_checked(whole, suite)]


JOBS: dict[str, tuple[Callable[[pl.DataFrame], Job], int]] = {
    "Four conditions": (conditions, 3_000_000),
    "Four conditions, small": (conditions, 1_000),
    "Rules that share a where": (shared_where, 3_000_000),
    "References on a text key": (text_key, 3_000_000),
    "A DuckDB relation": (relation, 1_000_000),
    "pandas text in 81 chunks, beside one chunk": (chunked_pandas, 1_000_000),
}


def compare(job: Job, clock: Callable[[Work], float]) -> list[str]:
    ours, theirs = job
    assert all(math.isclose(*pair) for pair in zip(ours(), theirs[0](), strict=True))
    seconds, hand = clock(ours), min(map(clock, theirs))
    met = "yes" if seconds <= 1.5 * hand + 0.003 else "no"
    return [format_seconds(seconds), format_seconds(hand), f"{seconds / hand:.2f}x", met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="At most this many.")
    parser.add_argument("--only", nargs="+", default=[""], help="Words from the jobs' names.")
    parser.add_argument("--cpu", action="store_true", help="Count processor time, for a busy machine.")
    options = parser.parse_args()
    clock = processor_time if options.cpu else best_time
    rows = []
    for name, (job, size) in JOBS.items():
        if any(word in name for word in options.only):
            orders = pl.read_parquet(parquet("orders", min(size, options.rows or size)))
            rows.append([name, f"{orders.height:,}", *compare(job(orders), clock)])
    print(markdown_table(["Job", "Rows", "dqkit", "By hand", "dqkit takes", "Within target"], rows))


if __name__ == "__main__":
    main()
