"""Paths into structs, lists and JSON mean the same on every source that can hold them."""

import json
import pickle
from itertools import count
from random import Random

import duckdb
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests import sql_sources
from tests.support import column, only, values
from tests.thresholds.histories import past_of


def item(sku, qty, *tags):
    return {"sku": sku, "qty": qty, "tags": list(tags)}


def user(age, zip):
    return {"age": age, "geo": zip and {"zip": zip}}


ORDERS = pl.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "shop": ["a", "a", "b", "b", "c"],
        "user": [user(30, "A1"), user(-1, "B22"), user(None, None), None, user(50, "A1")],
        "items": [
            [item("x", 1, "new"), item("y", 2)],
            [item("x", -1, "old", "bad!"), item("z", -2)],
            [],
            None,
            [item("w", None, "new")],
        ],
        "sizes": [[1, 2, 3], [4], [], None, [None, 9]],
    }
)
_KINDS = ("polars", "lazy", "arrow", "pandas", "parquet", "jsonl", "duckdb-relation", "spark", "postgres")
_NUMBERS = count()


@pytest.fixture(params=sql_sources.chosen(*_KINDS, "duckdb-json", "parquet-json"))
def kind(request):
    return request.param


@pytest.fixture
def nested(kind, load, request, tmp_path):
    """PostgreSQL holds a list of integers as an array, and all else that is nested as jsonb."""

    def stored(frame):
        if kind.endswith("-json"):
            connection = duckdb.connect()
            request.addfinalizer(connection.close)
            connection.from_arrow(frame.to_arrow()).create("t")
            inside = ", ".join(f'to_json("{c.name}") as "{c.name}"' for c in frame if c.dtype.is_nested())
            relation = connection.sql(f"select * replace ({inside}) from t")
            relation.write_parquet(path := str(tmp_path / "documents.parquet"))
            return path if kind == "parquet-json" else relation
        if kind != "postgres":
            return load(frame)
        types = {pl.Int64: "bigint", pl.String: "text", pl.List(pl.Int64): "bigint[]"}
        named = {
            name: next((t for d, t in types.items() if d == dtype), "jsonb")
            for name, dtype in frame.schema.items()
        }
        url, table = request.getfixturevalue("postgres_url"), f"nested{next(_NUMBERS)}"
        fields = ", ".join(f'"{name}" {native}' for name, native in named.items())
        rows = f"jsonb_to_recordset($${json.dumps(frame.to_dicts())}$$) as t({fields})"
        sql_sources.execute(url, f"create table {table} as select * from {rows}")
        return dq.table(sql_sources.engine_for(url), table)

    return stored


def assert_values(data, expected, **options):
    report = dq.check(data, [rule for rule, _ in expected], **options)
    found = [(each.rule.label, each.message if each.value is None else each.value) for each in report.results]
    assert found == [(rule.label, value) for rule, value in expected]


def test_a_field_is_a_column(nested):
    assert_values(
        nested(ORDERS),
        [
            (r.not_null("user.geo.zip"), 2),
            (r.not_null("user.geo"), 2),
            (r.between("USER.Age", 0, 120), 1),
            (r.matches("user.geo.zip", "[A-Z][0-9]"), 1),
            (r.unique("user.geo.zip"), 1),
            (r.sum("user.age"), 79),
            (r.max(expr="user.age * 2"), 100),
            (r.satisfies("user.age > 0 and user.geo.zip = 'A1'"), 1),
            (r.row_count(where='"user.geo.zip" is null'), 2),
            (r.increasing("user.age", order_by="id"), 1),
        ],
    )


def test_a_row_rule_counts_the_rows_that_have_a_bad_element(nested):
    assert_values(
        nested(ORDERS),
        [
            (r.between("items[].qty", 0, None), 1),
            (r.not_null("items[].qty"), 1),
            (r.not_null("sizes[]"), 1),
            (r.in_set("items[].sku", ["x", "y"]), 2),
            (r.matches("items[].tags[]", "[a-z]+"), 1),
            (r.length("items", 1, None), 1),
            (r.length("sizes", 1, 2), 2),
            (r.length("items[].tags", 1, None), 2),
            (r.satisfies("items[].qty <= id"), 1),
            (r.between("items[].qty", 2, None, where="items[].sku = 'y'"), 0),
            (r.between("items[].qty", 2, None, where="sizes[] = 4"), 1),
            (r.between("items[].qty", 2, None, where="id = 1"), 1),
            (r.not_null("user.age", where="items[].sku = 'x'"), 0),
            (r.references("items[].sku", pl.DataFrame({"sku": ["x", "y", "w"]}), "sku"), 1),
            (r.references("id", ORDERS, "sizes[]"), 1),
        ],
    )


def test_to_a_metric_the_elements_are_the_rows(nested):
    assert_values(
        nested(ORDERS),
        [
            (r.sum("sizes[]"), 19),
            (r.mean("sizes[]"), 3.8),
            (r.median("sizes[]"), 3),
            (r.null_rate("items[].qty"), 0.2),
            (r.distinct_count("items[].tags[]"), 3),
            (r.unique("items[].sku"), 1),
            (r.unique("id", "items[].sku"), 0),
            (r.sum("items[].qty", where="items[].sku <> 'x'"), 0),
            (r.sum("items[].qty", where="count(*) over (partition by shop) = 2 and id = 1"), 3),
            (r.sum(expr="items[].qty * id"), -3),
            (r.row_count(where="items[].qty < 0"), 1),
            (r.drift("items[].tags[]", ORDERS), 0),
        ],
    )


def test_groups_and_scopes(nested):
    def groups(rule):
        return {(key,): value for key, value in only(data, rule).groups.select(*rule.by, "value").rows()}

    data = nested(ORDERS)
    assert groups(r.sum("sizes[]", by="shop")) == {("a",): 10, ("c",): 9}
    assert groups(r.sum("items[].qty", by="items[].sku")) == {("x",): 0, ("y",): 2, ("z",): -2, ("w",): 0}
    assert groups(r.row_count(by="user.geo.zip")) == {("A1",): 2, ("B22",): 1, (None,): 2}
    assert values(data, r.sum("sizes[]"), scope="user.geo.zip = 'A1'") == [15]
    assert values(data, r.sum("sizes[]"), r.between("sizes[]", 5, 9), scope="items[].sku = 'z'") == [4, 1]


def test_bad_rows_are_whole_rows(nested):
    report = dq.check(nested(ORDERS), [r.between("items[].qty", 0, None), r.unique("items[].sku")])
    assert (report.results[0].rows, report.results[0].skipped) == (5, 1)
    assert [sorted(column(report.bad_rows(each.rule), "id")) for each in report.results] == [[2], [1, 2]]
    assert [len(part) for part in report.split()] == [3, 2]
    assert "items" in report.to_html()
    assert pickle.loads(pickle.dumps(report)).results[0].value == 1


def test_the_schema_sees_inside(nested):
    data = nested(ORDERS)
    wanted = {"user": "struct", "user.geo.zip": "text", "items": "list", "items[].qty": "integer"}
    assert values(data, r.schema(wanted), r.schema({"user": "other", "items": "other"})) == [0, 0]
    assert values(data, r.schema({"user.age": "text", "user.name": "any", "items[].sku": "absent"})) == [3]
    result = only(data, r.schema(["id", "shop", "user.age", "items", "sizes"], exact=True))
    assert result.value == 1 and "user.geo is extra" in result.message
    assert "'user.geo.zip'" in only(data, r.not_null("user.geo.zap")).message
    assert "'user.geo.zip'" in only(data, r.satisfies("user.geo.zap = 'a'")).message


def test_profiles_and_suggestions_see_inside(nested):
    profile = dq.profile(nested(ORDERS))
    qty, zips = profile["items[].qty"], profile["user.geo.zip"]
    assert (qty.rows, qty.missing, qty.min, qty.max, zips.distinct, zips.missing) == (5, 1, -2, 2, 2, 2)
    assert profile["items[].tags"].lengths == (0, 2)
    assert "5 rows · 5 columns" in repr(profile)
    suggested = dq.suggest(profile)
    assert "items[].sku is not null" in [rule.label for rule in suggested]
    assert suggested[0].columns["items[].qty"] == "number"


def test_other_features_still_see_whole_rows():
    report = dq.check(ORDERS, [r.custom(lambda rows: len(rows), where="items[].qty < 0")])
    assert report.results[0].value == 1
    assert "· 5 rows" in repr(dq.check(ORDERS, [r.row_count(), r.sum("sizes[]")]))
    many = pl.DataFrame({"l": [[1, 2]] * 200 + [[-1]]})
    assert "l[]" in repr(suggested := dq.suggest(many)) and "l[]" in suggested._repr_html_()
    with pytest.raises(dq.DefinitionError, match="name 'sizes'"):
        dq.compare(ORDERS, ORDERS, "sizes[]")


def test_two_lists_do_not_pair_up():
    rules = [r.satisfies("items[].qty < sizes[]"), r.row_count()]
    broken, other = dq.check(ORDERS, rules).results
    assert "different lists" in broken.message and other.value == 5


def test_a_column_that_has_the_name_wins():
    frame = pl.DataFrame({"a": [{"b": None, "c.d": 1}], "a.b": [1]})
    assert values(frame, r.not_null("a.b"), r.sum("a.c.d")) == [0, 1]
    assert [each.name for each in dq.profile(frame)] == ["a", "a.c.d", "a.b"]


def test_any_name_works_for_a_field():
    frame = pl.DataFrame({"s": [{"*": 1, "^a.*$": None, "ab": 2}]})
    assert values(frame, r.sum("s.*"), r.not_null("s.^a.*$")) == [1, 1]


def test_nan_inside_is_missing():
    frame = pl.DataFrame({"s": [{"n": 1.0}, {"n": float("nan")}], "l": [[1.0], [float("nan")]]})
    for data in (frame, frame.to_pandas(), duckdb.from_arrow(frame.to_arrow())):
        assert values(data, r.satisfies("s.n < 5"), r.not_null("s.n"), r.between("l[]", 0, 5)) == [0, 1, 0]


def test_sql_on_lists_is_left_alone():
    conditions = (
        "sizes <> []::bigint[]",
        "'a[]' <> shop and len(sizes) > 0",
        "items[1].qty is distinct from -1",
    )
    assert values(ORDERS, *map(r.satisfies, conditions)) == [1, 1, 1]


def test_many_elements_agree_with_plain_python():
    random = Random(1)
    lists = [[random.randrange(1_000) for _ in range(random.randrange(4))] for _ in range(60_000)]
    frame = pl.DataFrame({"l": [[{"n": n, "t": f"v{n}"} for n in each] for each in lists]})
    flat = [n for each in lists for n in each]
    rules = [r.between("l[].n", 5, None), r.matches("l[].t", "v..+"), r.sum("l[].n"), r.unique("l[].t")]
    expected = [
        *(sum(min(each, default=99) < least for each in lists) for least in (5, 10)),
        sum(flat),
        len(flat) - 1_000,
    ]
    assert values(frame, *rules) == values(duckdb.from_arrow(frame.to_arrow()), *rules) == expected
    assert dq.profile(frame)["l[].n"].distinct == 1_000


def changes(before, now):
    def state(data):
        return r.schema_change().plan(type("Table", (), {"schema": dq.profile(data).scoped.schema})).state

    return (
        r.schema_change()
        .review(state(now), past_of([before if isinstance(before, list) else state(before)]))
        .said
    )


def test_schema_change_sees_inside():
    before = pl.DataFrame({"u": [{"a": 1, "b": "x"}], "l": [[{"q": 1}]], "s": [{"z": 1}]})
    now = pl.DataFrame({"u": [{"a": "1", "c": {"d": 1}}], "l": [[]], "t": [{"z": 1}]})
    assert changes(before, now) == "u.b is gone, s is gone, u.a was integer and is text, u.c is new, t is new"


def test_a_state_from_before_types_had_names_raises_no_alarm():
    stored = [["id", "integer"], ["shop", "text"], ["user", "other"], ["items", "other"], ["sizes", "other"]]
    assert changes(stored, ORDERS) == ""
    assert changes([["user", "text"]], ORDERS[["user"]]) == ""
    assert changes(pl.DataFrame({"user": ["x"]}), ORDERS[["user"]]) == "user was text and is struct"
    assert changes(stored, ORDERS.with_columns(user=1)) == "user was other and is integer"


def test_anomalies_see_inside():
    random = Random(1)
    days = pl.date_range(pl.date(2026, 1, 1), pl.date(2026, 2, 9), eager=True).to_list()
    rows = [
        {
            "day": day,
            "items": [{"price": random.uniform(5, 50) * (100 if day == days[-1] else 1)} for _ in "ab"],
        }
        for day in days
        for _ in range(60)
    ]
    (failure,) = dq.backtest(pl.DataFrame(rows), [r.anomalies()], over="day").failures().to_dicts()
    assert "items[].price" in failure["message"]
