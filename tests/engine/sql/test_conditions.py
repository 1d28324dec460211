"""A condition is true, false or NULL on the same rows in every dialect as in plain DuckDB."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache

import duckdb
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.support import only, values

ZONE = "America/New_York"
ROWS = pl.DataFrame(
    {
        "id": range(8),
        "i": [7, -7, 0, 0, 3, None, 2_000_000_000, 11],
        "j": pl.Series([2, 2, 0, 5, 0, 1, 2_000_000_000, None], dtype=pl.Int32),
        "f": [2.5, -2.5, 0.125, float("nan"), 3.5, None, 1e20, 0.1],
        "m": [Decimal(each) for each in ("1.10", "-0.25", "2.50", "0.00", "9.99", "3.30", "1.00", "0.10")],
        "s": ["ab", "AB", "ab ", "Éa_%", "a\\b'c", None, "", "😀${x}\nz"],
        "t": ["12", " 7 ", "n/a", "2.5", "-3", None, "3000000000", "12abc"],
        "u": ["2026-03-01", "2026-02-30", "soon", "2026-03-01 10:30", None, "", "2024-02-29", "x"],
        "b": [True, False, None, True, False, True, None, False],
        "d": [date(2026, 1, 31), date(2026, 3, 1), date(2024, 2, 29), None, *[date(2025, 12, 28)] * 4],
        "ts": [
            *(datetime(2026, 3, 8, hour, 30, 15, 250_000) for hour in (0, 2, 23)),
            *(None, datetime(2026, 3, 1), datetime(2025, 12, 31, 23, 59, 59, 999_999)),
            *(datetime(2025, 12, 28, 1), datetime(2025, 12, 28)),
        ],
        "z": [
            *(datetime(2026, 3, 8, hour, 30, tzinfo=UTC) for hour in (4, 6, 7)),
            *(datetime(2025, 11, 2, hour, 30, tzinfo=UTC) for hour in (5, 6)),
            *(None, datetime(2026, 1, 1, 3, tzinfo=UTC), datetime(2026, 7, 1, 3, 59, 59, 5, tzinfo=UTC)),
        ],
    }
)
CONDITIONS = {
    "logic": """
        b | not b | b is true | b is not false | b and i > 0 or j = 2 | b = true | i is not null | s is null
        i is distinct from j | i is not distinct from j | i between 0 and j | i not between 0 and 7
        i in (7, 0, null) | i not in (7, 0) | i = '7' | case when i > 0 then s = 'ab' else b end
        case j when 2 then 'a' when 0 then 'A' end = 'a' | if(b, i, f) > 2 | coalesce(i, j, 0) = 1
        nullif(i, 0) is null | ifnull(s, 'ab') = 'ab' | greatest(i, j, 3) = 3 | least(i, f) < 1 | 1 = 1
        i = null
    """,
    "numbers": """
        i / 2 = 3.5 | i / j > 1 | i / j < 1 | 1 - i / j > 0 | -i / j > 0 | abs(i / j - 1) < 3 | isnan(i / j)
        isfinite(i / j) | isinf(i / j) | isnan(f) | i // 2 = -3 | i % 2 = -1 | i % nullif(j, 0) = 1
        f > 100 | f = 0.1 | f is null | i * 0.1 = 0.7 | i * 1.1 = 12.1 | i + j > 3e9 | m * 3 = 3.3
        m + i > 8 | m / 2 = 0.55 | round(f) = 3 | round(f) = -3 | round(f, 2) = 0.13 | round(m, 1) = -0.3
        floor(f) = -3 | ceil(f) = -2 | floor(f) = f | sign(i) = -1 | sqrt(abs(i)) > 2 | pow(i, 2) = 49
        i ^ 2 = 9 | ln(abs(i) + 1) > 2 | exp(id) > 10 | (case when id < 6 then f end)::bigint in (2, 4)
    """,
    "text": r"""
        s = 'ab' | s <> 'AB' | s < 'a' | s >= 'ab ' | s in ('ab', 'Éa_%') | s = 'a\b''c' | s like 'a%'
        s like '_b' | s not like '%b' | s ilike 'éA%' | s not ilike 'ab' | s like '%\b%'
        s like '%!_!%' escape '!' | s like '%z' | lower(s) = 'éa_%' | upper(s) = 'AB' | trim(s) = 'ab'
        ltrim(t) = '7 ' | rtrim(t) = ' 7' | length(s) = 7 | len(s) = 3 | concat(s, t, id) = '5'
        substr(s, 2, 1) = 'b' | substring(s, 2) = 'b ' | left(s, 1) = '😀' | right(s, 3) = 'ab'
        replace(s, 'b', 'x') = 'ax' | starts_with(s, 'A') | ends_with(s, 'b') | contains(s, 'B')
        strpos(s, '$') = 2 | regexp_matches(s, 'b$') | regexp_matches(s, '^A', 'i')
        regexp_full_match(s, '\w+') | s similar to 'a.' | s ~ 'a.' | s !~ 'a.' | s || t = 'ab12'
    """,
    "casts": """
        try_cast(t as int) is null | try_cast(t as bigint) > 2 | try_cast(t as double) = 2.5 | b::int = 1
        try_cast(u as date) = '2026-03-01' | try_cast(u as timestamp) is null | i::varchar = '-7'
        m::int = 3 | d::varchar like '2026%' | ts::date = d | i::boolean | m::double = 1.1
        try_cast(i as tinyint) is null
    """,
    "times": """
        d > '2026-01-31' | d < date '2026-01-01' + 31 | ts >= '2026-03-01' | ts > d | d = ts
        d < current_date | d + 1 = '2026-02-01' | d - date '2025-12-28' = 34
        d + interval 1 month = '2026-02-28' | ts - interval 1 hour < '2026-03-08'
        ts + interval '1 day 2 hours' > '2026-03-09 04:30:15.1' | ts - d > interval 30 minutes
        year(d) = 2026 | month(ts) = 12 | day(d) = 31 | hour(ts) = 2 | minute(ts) = 59 | second(ts) = 59
        quarter(d) = 4 | dayofweek(d) = 0 | isodow(ts) = 7 | extract(year from ts) = 2025
        date_part('dow', d) = 6 | date_trunc('month', ts) = '2026-03-01'
        date_trunc('week', d) = '2025-12-22' | date_trunc('year', ts) = '2025-01-01'
        date_trunc('minute', ts) = '2026-03-08 02:30' | date_diff('day', d, ts) = 3
        date_diff('month', d, ts) = 2 | date_diff('hour', d, ts) = 1 | datediff('year', d, ts) = 0
        ts <= now()
    """,
    "instants": """
        z >= '2026-03-08' | z < '2025-11-02 06:00:00+00' | z > timestamp '2026-03-08 02:30'
        z::date = '2025-12-31' | hour(z) = 1 | hour(z) = 23 | z > ts
        z + interval 1 hour > '2025-11-02 07:00:00+00' | z < now() | date_trunc('day', z) = '2026-03-07'
        z between '2026-01-01' and '2026-07-01' | coalesce(z, now()) > d
    """,
    "windows": """
        i > lag(i) over (order by id) | lead(s, 2, 'ab') over (order by id desc) = 'ab' | f > avg(f) over ()
        count(*) over (partition by s) = 1 | row_number() over (order by i desc, id) = 1
        count(i) over () = 7 | rank() over (order by j) = 3 | dense_rank() over (order by j nulls first) = 2
        ts >= max(ts) over ()
        sum(id) over (partition by b order by id rows between 1 preceding and current row) > 4
        d = min(d) over (partition by b) | first_value(i) over (order by id) = i
    """,
}
REFUSED = {
    "hologres": r"lower|upper",
    "analyticdb": r"% nullif|sqrt|ln\(|try_cast\([tu] |[bm]::int\b",
}


def listed(family):
    return [each.strip() for line in CONDITIONS[family].strip().splitlines() for each in line.split(" | ")]


@cache
def by_duckdb(condition):
    """The ids for which it is true, and for which it is false, as two sums of powers of two."""
    with duckdb.connect() as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'").register("rows", ROWS.fill_nan(None))
        found = connection.sql(f"SELECT id, {condition} FROM rows").fetchall()
    return [sum(2**row for row, holds in found if holds is wanted) for wanted in (True, False)]


@pytest.mark.parametrize("family", CONDITIONS)
def test_conditions_mean_what_they_do_in_duckdb(load, kind, family):
    if family == "instants" and kind == "sqlite":
        pytest.skip("SQLite has no type for an instant")
    conditions = listed(family)
    if kind == "sqlite":  # which stores the decimals as floats
        conditions = [each for each in conditions if not re.search(r"\bm\b", each)]
    rules = [r.sum("bit", where=side) for each in conditions for side in (each, f"not ({each})")]
    found = values(load(ROWS.with_columns(bit=2 ** pl.col("id"))), *rules, timezone=ZONE)
    pairs = {each: found[2 * place : 2 * place + 2] for place, each in enumerate(conditions)}
    for each in filter(re.compile(REFUSED.get(kind, "$^")).search, conditions):
        assert "exactly as other sources do" in pairs.pop(each)[0], each
    wrong = [
        f"{each}: {pair}, not {by_duckdb(each)}" for each, pair in pairs.items() if pair != by_duckdb(each)
    ]
    assert not wrong, "\n".join(wrong)


def test_what_is_an_error_in_duckdb_is_never_a_made_up_value(load):
    wrong = ["t::int > 0", "i % j = 0", "u::date > '2020-01-01'", "i + 1", "i > s"]
    data = load(ROWS)
    assert [each for each in wrong if only(data, r.satisfies(each)).status != "error"] == []


def test_where_guards_a_cast(load, kind):
    if kind == "analyticdb":
        pytest.skip("AnalyticDB refuses casts that can fail")
    assert values(load(ROWS), r.satisfies("t::int > 0", where="t in ('12', '-3')")) == [1]


def test_a_function_with_no_exact_translation_is_refused_by_name(load, kind):
    result = only(load(ROWS), r.satisfies("levenshtein(s, 'ab') < 2"))
    if kind.startswith("duckdb"):
        assert result.value == 5
    else:
        assert result.status == "error"
        assert "LEVENSHTEIN(s, 'ab')" in result.message


def test_a_window_sees_the_scope_alone(load):
    rule = r.satisfies("id = max(id) over ()", name="last")
    report = dq.check(load(ROWS), [rule], scope="id < 3")
    assert sorted(report.bad_rows()["id"]) == [0, 1]


def test_trim_takes_off_every_kind_of_space(load):
    data = load(s=["a\xa0", "\u3000b c \u2003", "d\t.", "é"], n=[1, 3, 3, 1], m=[2, 5, 3, 1], k=[1, 4, 3, 1])
    tests = ["length(trim(s)) = n", "length(ltrim(s)) = m", "length(rtrim(s)) = k", "trim(s) = s"]
    assert [each.value for each in dq.check(data, map(r.satisfies, tests))] == [0, 0, 0, 2]
