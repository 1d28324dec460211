"""A table small enough for every rule's value to be worked out by hand."""

from datetime import date, datetime

import polars as pl

SHOP = pl.DataFrame(
    {
        "id": [1, 2, 3, 4, 4, 6],
        "city": ["Oslo", "Oslo", "Rome", None, "Rome", "Bonn"],
        "amount": [10.0, 20.0, None, 40.0, -5.0, 35.0],
        "code": ["AB-1", "AB-22", "ab-3", "AB-٣", None, "xAB-1"],
        "day": [date(2026, 3, day) for day in (1, 1, 2, 5, 5, 5)],
        "at": [
            datetime(2026, 3, day, hour) for day, hour in ((1, 9), (1, 23), (2, 0), (5, 6), (5, 7), (5, 8))
        ],
    }
)
