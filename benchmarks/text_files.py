"""Four rules on a text file of ten columns, beside the polars that one would write by hand.

The handwritten code trusts polars' guess at the types, and does not look for ragged rows.
"""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.datasets import Check, text_file
from benchmarks.peers_tools import Work, by_hand, dqkit
from benchmarks.timing import best_time, format_seconds, markdown_table

CHECKS = [
    Check("unique", "order_id"),
    Check("not_null", "customer_id"),
    Check("between", "amount", (0, 5000)),
    Check("in_set", "status", (["paid", "shipped", "delivered", "cancelled", "returned"],)),
]
JOBS = {"CSV": (".csv", 3_000_000), "JSON Lines": (".jsonl", 1_000_000)}


def processor_time(work: Work) -> float:
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def compare(path: Path, clock: Callable[[Work], float]) -> list[str]:
    ours, theirs = dqkit(path, CHECKS), [by_hand(path, CHECKS, each) for each in ("streaming", "in-memory")]
    assert all(map(math.isclose, ours(), theirs[0]()))
    seconds, hand = clock(ours), min(map(clock, theirs))
    return [format_seconds(seconds), format_seconds(hand), f"{seconds / hand:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--cpu", action="store_true", help="Count processor time, for a busy machine.")
    options = parser.parse_args()
    clock = processor_time if options.cpu else partial(best_time, budget=2.0)
    rows = [
        [job, f"{options.rows or size:,}", *compare(text_file("orders", options.rows or size, suffix), clock)]
        for job, (suffix, size) in JOBS.items()
    ]
    print(markdown_table(["File", "Rows", "dqkit", "polars by hand", "dqkit takes"], rows))


if __name__ == "__main__":
    main()
