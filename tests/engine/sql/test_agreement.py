"""Every dialect gives the values and bad rows that polars gives."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from tests.engine.test_runners_agree import frames, rules
from tests.support import values

PATTERNS = [
    r"(?i)straße|é+", r"a(?i:b)c", r"(?i)a(?-i)b", r"\p{Greek}+", r"[\p{Lu}\d]\PL?", r"(?i)[^k]", r".+",
    r"(?s).+", r"(?m)a$\n^b", r"a$", r"\bab\B.*", r"[[:punct:]\s]+", r"\Qa.b\E", r"\x{1F600}|\\",
    r"[^\W\d]{2,3}?", r"a|", r"(?P<n>a)*", r"[]a&&-]+", r"\S\D",
]  # fmt: skip
TEXTS = [
    "STRAßE", "Éé", "aBc", "abC", "Ab", "AB", "λόγος", "É!", "K", "K", "a\nb", "a\n", "a\r", "abé", "abc",
    "!\t", "a.b", "😀", "\\", "", "a", "&]-", "٣a", "a\u2028", "\u00a0a",
]  # fmt: skip
TIMES = [
    "2026-03-08", "20260308", "2026-03-08 02:30", "2026-03-08T23:59:59.9999999", "2026-03-08T07:00Z",
    "2026-03-08 01:00:00.5-05:30", "2026-03-09T05:00:00+14:00", "2026-02-29", "2026-03-08 24:00",
    "2026-3-8", "",
]  # fmt: skip


def comparable(result, near=False):
    groups = [] if result.groups is None else result.groups.rows()
    cells = [
        result.status,
        result.value,
        result.rows,
        result.skipped,
        *(cell for row in groups for cell in row),
    ]
    number = pytest.approx if near else float
    return [number(float(cell)) if isinstance(cell, float | Decimal) else cell for cell in cells]


def test_on_small_awkward_frames(load, kind):
    @settings(max_examples=2 if kind in ("spark", "trino") else 8, phases=[Phase.generate])
    @given(frames(), st.lists(rules, min_size=8, max_size=8), st.sampled_from([None, "b=true", "s >= 'a'"]))
    def agree(frame, chosen, scope):
        frame = frame.with_row_index("id")
        if kind == "sqlite":
            frame = frame.cast({"narrow": pl.Float64, "money": pl.Float64})
        if kind == "snowflake":  # which has one size of float, and refuses word boundaries
            frame = frame.cast({"narrow": pl.Float64})
            chosen = [rule for rule in chosen if r"\b" not in repr(rule)]
        report, reference = (dq.check(data, chosen, scope=scope) for data in (load(frame), frame))
        for mine, theirs in zip(report.results, reference.results, strict=True):
            assert comparable(mine) == comparable(theirs, near=True), (mine.rule, mine.message)
        marked = [
            each.bad_rows().sort("id").select("id", "broken_rules").rows() for each in (report, reference)
        ]
        assert marked[0] == marked[1]

    agree()


def test_patterns_are_re2s(load, kind):
    frame = pl.DataFrame({"id": range(len(TEXTS)), "s": TEXTS})
    checks = [r.matches("s", pattern) for pattern in PATTERNS]
    if kind == "snowflake":
        refused = [each for each in checks if "(?m)" in repr(each) or r"\b" in repr(each)]
        assert ["Snowflake cannot" in each for each in values(load(frame), *refused)] == [True, True]
        checks = [each for each in checks if each not in refused]
    found, wanted = (dq.check(data, checks).bad_rows().sort("id").rows() for data in (load(frame), frame))
    assert found == wanted


def test_text_is_read_as_the_same_times(load):
    frame = pl.DataFrame({"id": range(len(TIMES)), "t": TIMES})
    options = {"at": "2026-03-10", "timezone": "America/New_York"}
    found, wanted = (
        dq.check(data, [r.freshness("t", by="id")], **options).results[0].groups["value"].to_list()
        for data in (load(frame), frame)
    )
    assert found == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(
    ("every", "zone"), [("1h", "Australia/Adelaide"), ("1w", "America/New_York"), ("1mo", "UTC")]
)
def test_backtests_cut_instants_into_the_same_periods(load, kind, every, zone):
    if (kind, every) == ("sqlite", "1h"):
        pytest.skip("SQLite has no type for an instant, so a repeated hour is one")
    step = {"1h": timedelta(minutes=25), "1w": timedelta(hours=41), "1mo": timedelta(days=9)}[every]
    # Adelaide's clocks, half an hour off UTC, go back at 16:30 UTC on this day.
    frame = pl.DataFrame(
        {"id": range(12), "at": [datetime(2026, 4, 4, 14, tzinfo=UTC) + i * step for i in range(12)]}
    )
    found, wanted = (
        dq.backtest(data, [r.sum("id")], over="at", every=every, timezone=zone)
        .to_polars()
        .select("period", "value")
        for data in (load(frame), frame)
    )
    assert found.rows() == wanted.rows()


def test_long_keys_that_differ_only_at_the_end(load):
    long = "x" * 3000
    frame = pl.DataFrame({"id": [1, 2, 3], "s": [long + "a", long + "b", long + "a"]})
    known = load(s=[long + "b"])
    report = dq.check(load(frame), [r.unique("s"), r.references("s", known), r.median("id", by="s")])
    assert [result.value for result in report.results[:2]] == [1, 2]
    assert sorted(report.bad_rows(0)["id"]) == [1, 3]
    assert report.results[2].groups["value"].to_list() == [2, 2]


def test_large_sets_and_many_rules(load, kind):
    many = [r.between("a", i, None) for i in range(30 if kind in ("spark", "trino", "snowflake") else 1100)]
    found = values(load(a=[1, 5, 3001]), r.in_set("a", range(1, 3000, 2)), *many)
    assert (found[:8], found[-1]) == ([1, 0, 0, 1, 1, 1, 1, 2], 2)


def test_numbers_are_what_was_written_whatever_their_type(load, kind):
    data = load(narrow=pl.Series([0.3], dtype=pl.Float32), money=[Decimal("1.10")])
    most, unmatched = values(data, r.max("narrow"), r.references("money", pl.DataFrame({"money": [1.1]})))
    assert (most, unmatched) == (
        pytest.approx(0.3, rel=1e-7 if kind in ("sqlite", "snowflake") else 0, abs=0),
        0,
    )


def test_duckdb_over_parquet_with_nan_and_nanoseconds(tmp_path):
    at = pl.Series([1, 2, 3], dtype=pl.Datetime("ns"))
    frame = pl.DataFrame({"x": [0.0, -float("nan"), 1.0], "at": at, "z": at.dt.replace_time_zone("UTC")})
    frame.write_parquet(tmp_path / "t.parquet")
    always = [r.between(name, "0002-01-01", "9998-12-31") for name in ("at", "z")]
    with duckdb.connect() as connection:
        relation = connection.read_parquet(str(tmp_path / "t.parquet"))
        *found, moved = values(relation, r.not_null("x"), *always, r.references("at", frame[:1]))
    assert found == [1, 0, 0]
    assert "Nanoseconds cannot be compared" in moved
