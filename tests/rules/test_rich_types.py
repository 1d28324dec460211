"""Types beyond numbers, text and dates compare by value."""

from datetime import date, datetime, time, timedelta
from uuid import UUID

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dqkit as dq
from dqkit import rules as r
from tests import sql_sources
from tests.servers import installed
from tests.support import column, only, require, values

KEY = "00000000-0000-4000-8000-00000000000a"
LEVELS = ["low", "mid", "high"]
WAITS = [timedelta(hours=1), timedelta(hours=30), timedelta(minutes=-5), None, timedelta(hours=1)]


@pytest.fixture(
    params=sql_sources.chosen("polars", "pandas-numpy", "parquet", "duckdb-relation", "spark", "postgres")
)
def kind(request):
    return request.param


@pytest.fixture
def postgres(postgres_url):
    return lambda query: dq.table(postgres_url, query=query)


def test_durations(load):
    data = load(w=WAITS, i=range(5))
    rules = {
        r.between("w", timedelta(0), timedelta(days=1)): 2,
        r.between("w", "-5m", "1d6h"): 0,
        r.between("w", 0, timedelta(hours=30, microseconds=-1)): 2,
        r.in_set("w", [timedelta(minutes=60), "30h"]): 1,
        r.unique("w"): 1,
        r.max("w", expect="< 2d"): 108_000,
        r.mean("w"): 28_725,
        r.satisfies("w + w <= interval 2 hour"): 1,
        r.increasing("w", order_by="i"): 1,
        r.references("w", pl.DataFrame({"w": WAITS[:2]})): 1,
        r.schema({"w": timedelta}): 0,
        r.schema({"w": "other"}): 0,
    }
    assert values(data, *rules) == list(rules.values())
    assert column(dq.check(data, [r.between("w", None, "1d")]).bad_rows(), "w") == [WAITS[1]]
    profile = dq.profile(data)
    assert (profile["w"].min, profile["w"].max, profile["w"].quantiles[0.5]) == (WAITS[2], WAITS[1], WAITS[0])
    assert "1h" in repr(profile) and "duration" in profile.to_html() and "duration" in profile.to_json()


def test_times_of_day(load, kind):
    if kind == "spark":
        pytest.skip("Spark has no type for a time of day")
    data = load(t=[time(8), time(18), time(18, 0, 0, 1), None, time(23, 30), time(1)])
    rules = [r.between("t", time(8), "18:00"), r.in_set("t", ["08:00"]), r.satisfies("t <= time '18:00'")]
    assert values(data, *rules, r.satisfies("t <= '18:00'"), r.min("t")) == [3, 4, 2, 2, 3_600]
    profile = dq.profile(data)
    assert (profile["t"].max, profile["t"].quantiles[0.5]) == (time(23, 30), time(18))
    assert "01:00 to 23:30" in repr(profile)


def test_a_bound_of_the_wrong_sort_is_an_error():
    frame = pl.DataFrame({"w": WAITS, "x": range(5)})
    assert "1h30m" in only(frame, r.between("w", 1, 5)).message
    assert "not durations" in only(frame, r.between("x", "1h", None)).message
    with pytest.raises(dq.DefinitionError, match="below the lower bound"):
        r.between("w", "2h", "90m")


def test_rules_on_them_go_through_yaml(tmp_path):
    rules = [
        r.between("w", timedelta(seconds=-1.5), timedelta(days=1, hours=6)),
        r.between("t", time(8), time(18, 30)),
        r.references(["a", 2025], "parent.csv", ["x", "y"]),
    ]
    dq.save_rules(rules, tmp_path / "rules.yaml")
    assert [each.to_data() for each in dq.load_rules(tmp_path / "rules.yaml")] == [
        each.to_data() for each in rules
    ]
    assert (rules[0].low, rules[0].high) == ("-1.5s", "1d6h")


def test_an_ordered_category_compares_in_its_order():
    frame = pd.DataFrame({"s": pd.Categorical(LEVELS, LEVELS, ordered=True), "i": [1, 2, 3]})
    enum = "select unnest(['low', 'mid', 'high'])::enum('low', 'mid', 'high') s, unnest([1, 2, 3]) i"
    for data in (
        frame,
        pl.from_pandas(frame).cast({"s": pl.Enum(LEVELS)}),
        pa.table(frame),
        duckdb.sql(enum),
    ):
        rules = [r.increasing("s", order_by="i"), r.increasing("i", order_by="s"), r.satisfies("s < 'high'")]
        assert values(data, *rules, r.satisfies("s between 'mid' and 'high' or s = 'x'")) == [0, 0, 1, 1]
        assert "no place in the order" in only(data, r.satisfies("s < 'huge'")).message
        assert values(data, r.between("s", "low", "mid"), r.between("s", "high", "high")) == [1, 2]
        assert "no place in the order" in only(data, r.between("s", "low", "huge")).message
        assert "comes before" in only(data, r.between("s", "high", "low")).message
        assert "no ordered category" in only(data, r.between("i", "low", "mid")).message


def test_a_period_is_its_start():
    months, hours = (
        pd.PeriodIndex(["2026-02", "2026-03", None], freq="M"),
        pd.period_range("2026-01-01", periods=3, freq="h"),
    )
    frame = pd.DataFrame({"m": months, "h": hours})
    rules = [
        r.between("m", "2026-01-01", "2026-12-31"),
        r.in_set("m", ["2026-02"]),
        r.between("m", months[1], None),
    ]
    assert values(frame, *rules, r.unique("h"), r.schema({"m": "text"}), r.schema({"m": "date"})) == [
        0,
        1,
        1,
        0,
        0,
        0,
    ]
    assert dq.profile(frame)["m"].max == date(2026, 3, 1)


def test_a_uuid_may_be_written_in_capitals():
    frames = (
        pd.DataFrame({"u": [UUID(KEY), None]}),
        pa.table({"u": pa.array([UUID(KEY).bytes, None], pa.uuid())}),
    )
    for data in (*frames, duckdb.sql(f"select '{KEY}'::uuid u")):
        rules = r.in_set("u", [KEY.upper()]), r.in_set("u", [UUID(KEY)]), r.satisfies(f"u = '{KEY.upper()}'")
        assert values(data, *rules) == [0, 0, 0]


@pytest.mark.parametrize("format", ["parquet", "feather"])
def test_files_keep_what_pandas_stored(format, tmp_path):
    frame = pd.DataFrame(
        {
            "s": pd.Categorical(LEVELS[:0:-1], LEVELS, ordered=True),
            "m": pd.PeriodIndex(["2026-02", None], freq="M"),
        }
    )
    getattr(frame, f"to_{format}")(path := tmp_path / f"stored.{format}")
    for data in (path, pa.table(frame)):
        assert values(data, r.satisfies("s > 'low'"), r.in_set("m", ["2026-02"]), r.not_null("m")) == [
            0,
            0,
            1,
        ]


def test_parquet_uuids_and_json(tmp_path):
    rows = f"""select '{KEY}'::uuid u, unnest(['{{"a": 1, "b": 2}}', '{{"b":2,"a":1}}'])::json j"""
    duckdb.sql(rows).write_parquet(path := str(tmp_path / "typed.parquet"))
    rules = r.row_count(where=f"u = '{KEY.upper()}'"), r.unique("j"), r.schema({"u": "other", "j": "other"})
    assert values(path, *rules) == [2, 1, 0]


def test_geometry():
    require(installed("geopandas"), "geopandas is missing: pip install geopandas")
    from geopandas import GeoDataFrame
    from shapely import Point

    places = GeoDataFrame({"id": [1, 1, 2, 3]}, geometry=[Point(0, 0), None, Point(0, 0), Point(0, 1e-17)])
    report = dq.check(places, [r.unique("id"), r.not_null("geometry"), r.unique("geometry")])
    assert [each.value for each in report.results] == [1, 1, 1]
    assert len(report.bad_rows()) == 3 and "geometry" in report.to_html()
    assert dq.profile(places)["geometry"].missing == 1
    assert "geometry" in dq.suggest(places)[0].columns


def test_labels_that_are_not_text():
    assert values(
        pd.DataFrame({2025: [1, None]}), r.not_null(2025), r.unique(2025), r.schema({2025: float})
    ) == [1, 0, 0]
    frame = pd.DataFrame({("sales", "q1"): [1, None], ("sales", 2): [1, 1]})
    rules = [
        *r.not_null([("sales", "q1")]),
        r.not_null("sales.q1"),
        r.unique([("sales", 2)]),
        r.satisfies('"sales.2" > 1'),
    ]
    assert values(frame, *rules) == [1, 1, 1, 2]


def test_a_column_that_cannot_be_read_leaves_the_others_alone():
    odd = pl.DataFrame({"id": [1, 1], "thing": pl.Series([object(), None], dtype=pl.Object)})
    report = dq.check(odd, [r.unique("id"), r.unique("thing"), r.not_null("thing")])
    assert report.results[0].value == 1 and "id is unique" in report.to_html()
    assert dq.profile(odd)["id"].distinct == 1
    failing = duckdb.sql("select i id, ('x' || i)::int n from range(3) t(i)")
    profile = dq.profile(failing)
    assert profile["id"].max == 2 and "could not be read" in profile["n"].note


def test_json_compares_by_value():
    data = duckdb.sql("""select unnest(['{"a": 1, "b": 2}', '{"b":2,"a":1}'])::json j""")
    assert values(data, r.unique("j"), r.satisfies("(j->>'a')::int > 1")) == [1, 2]


def test_nanoseconds_against_the_end_of_time():
    frame = pl.DataFrame({"t": pl.Series([1, 2], dtype=pl.Int64).cast(pl.Datetime("ns"))})
    conditions = (
        "t < '9999-12-31'",
        "coalesce(t, timestamp '9999-12-31') > '0001-01-01' and t > min(t) over ()",
    )
    for data in (frame, duckdb.from_arrow(frame.to_arrow())):
        assert values(data, *map(r.satisfies, conditions)) == [0, 1]


def test_the_present_in_a_condition_is_the_time_of_the_run(load):
    data = load(d=[date(2020, 3, 1), date(2020, 3, 2)], t=[datetime(2020, 3, 2, 5), datetime(2020, 3, 2, 7)])
    rules = [r.satisfies("d < current_date"), r.row_count(where="t < now() and 'now()' <> ''")]
    assert values(data, *rules, at="2020-03-02 06:00", timezone="Asia/Tokyo") == [1, 1]
    assert values(data, r.row_count(), scope="d = today() - 1", at="2020-03-02") == [1]
    assert all(rule.reads_clock for rule in rules)


def test_a_backtest_has_each_period_s_own_present():
    frame = pl.DataFrame({"d": [date(2020, 3, day) for day in (1, 2, 3)]})
    rule = r.row_count(where="d = current_date - 1")
    assert (
        dq.backtest(frame, [rule], over="d", scope="d <= current_date").to_polars()["value"].to_list()
        == [1] * 3
    )


def test_postgres_types(postgres):
    spans = postgres(
        "select interval '-5 min' i, time '23:30' t, '{}'::int[] a, '{x}'::text[] s, (-3)::money m"
    )
    conditions = (
        "i >= interval 0 second",
        "t <= time '18:00'",
        "len(a) > 0",
        "list_contains(s, 'y')",
        "m > 0",
    )
    assert values(spans, *map(r.satisfies, conditions), r.between("m", 0, None)) == [1] * 6
    assert values(spans, r.sum("m"), r.schema(dict.fromkeys("itasm", "other"))) == [-3, 0]
    assert dq.check(spans, [r.sql_rows("select * from ${tableName}")]).bad_rows().height == 1
    assert dq.check(spans, [r.satisfies("false")]).bad_rows().row(0)[:2] == (
        timedelta(minutes=-5),
        time(23, 30),
    )
    pairs = """select * from (values ('{"a":1.0}'::json, interval '1y'), ('{"a": 1}', '8640h')) t(j, i)"""
    assert values(postgres(pairs), r.unique("j"), r.unique("i"), r.satisfies("(j->>'a')::double > 1")) == [
        1,
        1,
        2,
    ]


def test_mysql_time_is_a_duration(mariadb_url):
    sql_sources.execute(
        mariadb_url,
        "create table waits (w time(6))",
        "insert into waits values ('30:00'), ('-00:05'), ('18:00:00.000001')",
    )
    rules = (
        r.between("w", "00:00", "18:00"),
        r.max("w"),
        r.satisfies("w <= '18:00'"),
        r.schema({"w": "other"}),
    )
    assert values(dq.table(mariadb_url, "waits"), *rules) == [3, 108_000, 2, 0]


def test_a_postgres_enum_is_ordered(postgres, postgres_url):
    sql_sources.execute(postgres_url, "create type level as enum ('low', 'mid', 'high')")
    data = postgres("select * from unnest(enum_range(null::level)) with ordinality t(s, i)")
    assert values(data, r.increasing("s", order_by="i"), r.satisfies("s < 'high'")) == [0, 1]


def test_json_beyond_the_rows_that_gave_its_shape(postgres):
    late = """case when i < 10100 then '{"n": 1}' else '{"n": 1.5, "rare": "x"}' end"""
    duck = duckdb.sql(f"select ({late})::json j from range(10101) t(i)")
    for data in (duck, postgres(f"select ({late})::jsonb j from generate_series(0, 10100) i")):
        assert values(
            data, r.in_set("j.rare", ["y"]), r.schema({"j.n": "integer", "j.secret": "absent"})
        ) == [1, 0]
        assert only(data, r.sum("j.n")).status == "error"
