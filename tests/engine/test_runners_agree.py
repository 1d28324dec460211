"""polars with fast paths, polars without, and DuckDB give the same values and the same bad rows."""

from datetime import date, datetime
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from dqkit.engine.frames.fast import duplicates, routing, scan_stats, tally
from tests import support

WORDS = ["", " ", "a", "A", "a ", "é", "12", " 1.5", "1e2", "n/a", "2026-02-28", "20260301", "x" * 20, "a\nb"]
CELLS = {
    "i": (st.integers(-3, 3) | st.sampled_from([2**53 + 1, 2**62, -(2**63)]), pl.Int64),
    "small": (st.integers(-128, 127), pl.Int8),
    "f": (st.sampled_from([0.0, -0.0, 0.1, -1.5, 2.0, 1e12, float("nan")]), pl.Float64),
    "narrow": (st.sampled_from([0.1, 0.5, 2.0, float("nan")]), pl.Float32),
    "money": (st.sampled_from([Decimal("0.10"), Decimal("-2.55"), Decimal("2.00")]), pl.Decimal(12, 2)),
    "s": (st.sampled_from(WORDS), pl.String),
    "coded": (st.sampled_from(WORDS[:5]), pl.Categorical),
    "b": (st.booleans(), pl.Boolean),
    "d": (st.dates(date(2026, 2, 25), date(2026, 3, 3)), pl.Date),
    "t": (
        st.sampled_from([datetime(2026, 3, 1), datetime(2026, 3, 1, 23, 59), datetime(2026, 3, 4)]),
        pl.Datetime,
    ),
}
OTHER = pl.DataFrame({"n": [0.0, 2.0, 0.1, None], "k": [1, 2, 300, None], "s": ["a", "12", "é", None]})

anything = st.sampled_from(list(CELLS))
number = st.sampled_from(["i", "small", "f", "narrow", "money"])
text = st.sampled_from(["s", "coded"])
time = st.sampled_from(["d", "t"])
patterns = st.sampled_from([r"\w+", r"\d*", "(?i)a ?", ".", r"[^\s]+", r"\pL", r"a\b.*", r"(?s).*b"])
statistics = [r.sum, r.mean, r.min, r.max, r.stddev, r.median]


def made(kinds, *arguments):
    return st.builds(lambda kind, given: kind(*given), st.sampled_from(kinds), st.tuples(*arguments))


metrics = st.one_of(
    made([r.not_null, r.not_blank, r.null_rate], anything),
    made([r.distinct_count, r.group_count], anything),
    made([r.unique], st.lists(anything, max_size=3)),
    made(
        [r.between],
        number | text,
        st.sampled_from([-1000, -1.5, 0, 0.1]),
        st.sampled_from([0.1, 2, 2**53, None]),
    ),
    made(
        [r.between], time | text, st.just("2026-02-28"), st.sampled_from(["2026-03-01", "2026-03-01 12:00"])
    ),
    made([r.in_set], number, st.lists(st.sampled_from([0, 0.1, 2, -3, 7, 300, 2**53, -2.55]), min_size=1)),
    made([r.unexpected_values], text, st.lists(st.sampled_from(WORDS), min_size=1)),
    made([r.not_in_set], text, st.lists(st.sampled_from([*WORDS, 12]), min_size=1)),
    made([r.matches], text, patterns),
    made([r.length], text, st.just(1), st.just(2)),
    made([r.satisfies], st.sampled_from(["f > small", "s < coded or b", "d <= t", "money * 2 > 0"])),
    made(statistics, st.sampled_from(["small", "f", "money", "b"])),
    made([r.sum, r.min, r.max], st.sampled_from(["i", "narrow"])),
    made([r.date_gaps], time),
    made([r.references], st.sampled_from(["i", "small", "f"]), st.just(OTHER), st.sampled_from(["n", "k"])),
    made([r.references], text, st.just(OTHER), st.just("s")),
)
rules = st.builds(
    lambda rule, where, by: rule.replace(where=where, by=by),
    metrics,
    st.sampled_from([None, None, "b", "small > 0"]),
    st.sampled_from([(), (), ("b",), ("coded", "d")]),
)


@st.composite
def frames(draw):
    rows = draw(st.integers(0, 12))
    columns = [
        pl.Series(name, draw(st.lists(st.none() | cells | cells, min_size=rows, max_size=rows)), dtype)
        for name, (cells, dtype) in CELLS.items()
    ]
    return pl.DataFrame(columns)


def outcome(report):
    """Each rule's statuses and values, by group, and its bad rows."""
    for result in report.results:
        groups = [] if result.groups is None else result.groups.drop("value").cast(pl.String).rows()
        numbers = [result.value, *([] if result.groups is None else result.groups["value"])]
        rows = None
        if result.rule.has_problem_rows and result.status != "error":
            rows = sorted(map(str, report.bad_rows(result).cast({"coded": pl.String}).rows()))
        yield (result.rule, result.status, result.rows, result.skipped, groups, rows), numbers


def assert_same(report, reference):
    for (facts, numbers), (wanted, wanted_numbers) in zip(outcome(report), outcome(reference), strict=True):
        assert facts == wanted
        for mine, theirs in zip(numbers, wanted_numbers, strict=True):
            assert mine == (pytest.approx(theirs, rel=1e-6) if isinstance(theirs, float) else theirs), facts


@pytest.fixture
def any_size_is_large(monkeypatch):
    monkeypatch.setattr(routing, "FEWEST_ROWS", 0)
    monkeypatch.setattr(scan_stats, "WORTH_ARROW", 0)


@settings(max_examples=120)
@given(
    frames(), st.lists(rules, min_size=1, max_size=6), st.sampled_from([None, None, "b=true", "small < 50"])
)
def test_on_small_awkward_frames(any_size_is_large, frame, rules, scope):
    with duckdb.connect() as connection:
        relation = connection.from_arrow(frame.cast({"coded": pl.String}).to_arrow())
        reference = dq.check(relation, rules, scope=scope)
        assert_same(dq.check(frame, rules, scope=scope, fast_paths=False), reference)
        assert_same(dq.check(frame, rules, scope=scope), reference)


@pytest.mark.parametrize("held", [True, False])
@pytest.mark.parametrize("stored", ["frame", "parquet"])
def test_on_a_table_large_enough_for_every_fast_path(any_size_is_large, stored, held, tmp_path, monkeypatch):
    random, rows = np.random.default_rng(5), 200_000
    shuffled = pl.Series(random.integers(0, 4 * rows, rows))
    frame = pl.DataFrame(
        {
            "rising": np.arange(rows),
            "dense": shuffled.clone().scatter([3, 77], None),
            "sparse": shuffled * 1_000_003,
            "text": "key-number-" + (shuffled * 7 + pl.Series(np.arange(rows) % 5)).cast(pl.String),
            "few": pl.Series([*WORDS, None]).gather(random.integers(0, len(WORDS) + 1, rows)),
            "short": pl.Series(["AB", "ab", "ABC", "", None]).gather(random.integers(0, 5, rows)),
            "group": random.integers(0, 3, rows),
        }
    ).with_columns(coded=pl.col("few").cast(pl.Categorical))
    frame.write_parquet(tmp_path / "t.parquet", row_group_size=30_000)
    keys = [
        r.unique(*cols, by=by)
        for cols in (["rising"], ["dense"], ["sparse"], ["text"], ["text", "few"])
        for by in ((), "group")
    ]
    values = [
        *(
            rule
            for col in ("few", "coded", "short")
            for rule in (r.matches(col, r"\w+"), r.distinct_count(col), r.not_blank(col))
        ),
        r.in_set("short", ["AB", "ABC", "", "x", "y"]),
        r.matches("text", r"[a-z-]+\d*[1-9]"),
        r.sum("sparse"),
        r.between("group", 0, 1),
        r.not_null("group"),
        r.between("rising", 5, None),
    ]
    monkeypatch.setattr(duplicates, "_HELD_CELLS", 10**9 * held)
    monkeypatch.setattr(tally, "_MANY_ROWS", 10**9 if held else 2_000)
    data = frame if stored == "frame" else tmp_path / "t.parquet"
    reference = dq.check(duckdb.read_parquet(str(tmp_path / "t.parquet")), keys + values)
    report = dq.check(data, keys + values)
    assert [(each.value, each.skipped) for each in report] == [
        (each.value, each.skipped) for each in reference
    ]
    assert report.results[3].groups.equals(reference.results[3].groups)


def test_footers_answer_only_for_what_they_counted(any_size_is_large, tmp_path):
    rows = pa.table(
        {"a": [1, None, None], "f": [0.5, float("nan"), None], "s": [{"a": None}] * 3, "late": [None, 1, 2]}
    )
    pq.write_table(rows.drop("late"), tmp_path / "1.parquet", row_group_size=2)
    pq.write_table(rows, tmp_path / "2.parquet")
    assert support.values(tmp_path, *map(r.not_null, rows.column_names)) == [4, 4, 0, 4]
    pq.write_table(rows, tmp_path / "3.parquet", write_statistics=False)
    assert support.values(tmp_path, r.not_null("a")) == [6]
