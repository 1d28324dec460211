"""polars expressions in conditions, and `r.custom`."""

import pickle
import subprocess
import sys
from datetime import date
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.rules import python
from tests.support import column, only, values

ORDERS = pl.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "amount": [10.0, -1.0, None, 30.0, -5.0],
        "shop": ["x", "x", "y", "y", "y"],
        "day": [date(2026, 3, day) for day in (1, 1, 2, 2, 2)],
    }
)
POSITIVE = pl.col("amount") > 0


def positive(frame):
    return frame["amount"] > 0


def total(frame):
    return frame["amount"].sum()


@pytest.fixture(params=["polars", "lazy", "pandas", "arrow", "csv"])
def orders(request, tmp_path):
    ORDERS.write_csv(path := tmp_path / "orders.csv")
    made = {"lazy": ORDERS.lazy, "pandas": ORDERS.to_pandas, "arrow": ORDERS.to_arrow, "csv": lambda: path}
    return made.get(request.param, ORDERS.clone)()


@pytest.fixture
def forget(monkeypatch):
    """As in a new process."""
    return lambda: monkeypatch.setattr(python, "_KNOWN", {})


def test_an_expression_is_a_condition(orders):
    report = dq.check(orders, [rule := r.satisfies(POSITIVE)])
    assert (rule.label, report[0].value, report[0].skipped) == ('col("amount") > 0', 2, 1)
    assert column(report.bad_rows(), "id") == [2, 5]
    assert column(report.split()[0], "id") == [1, 3, 4]


def test_an_expression_is_a_where_of_any_kind(orders):
    in_y = pl.col("shop") == "y"
    assert values(
        orders,
        r.sum("amount", where=in_y),
        r.sum(expr="amount * 2", where=in_y),
        r.satisfies("amount > 0", where=in_y),
        r.satisfies(POSITIVE, where="shop = 'x'"),
        r.unique("day", where=in_y),
        r.increasing("amount", order_by="id", where=in_y),
        r.reconcile(r.row_count(where=POSITIVE), ORDERS.head(3), where=in_y),
        r.match_rate(POSITIVE, where=in_y),
    ) == [25, 50, 1, 1, 2, 1, 1, 1 / 3]


def test_selectors_aggregates_and_python_inside_an_expression(orders):
    assert values(
        orders,
        r.satisfies(pl.all_horizontal(cs.numeric() > 0)),
        r.satisfies(pl.col("id") > pl.col("id").min().over("shop")),
        r.satisfies(pl.col("id").max() < 5),
        r.satisfies(pl.col("id").map_elements(lambda n: n % 2 == 0, pl.Boolean)),
        r.satisfies(~pl.col("shop").str.contains_any(["*/", "/*", "$[", "${X}", "x"])),
    ) == [2, 2, 5, 3, 2]
    assert values(orders, r.satisfies(pl.col("id") > pl.col("id").min()), scope="shop=y") == [1]


def test_expressions_that_print_alike_are_told_apart():
    lists = [0, 1, 2, 3, 4, 99], [0, 1, 20, 30, 40, 99]
    assert values(ORDERS, *(r.satisfies(pl.col("id").is_in(each)) for each in lists)) == [1, 4]


def test_nan_is_what_it_is_in_the_users_library():
    frame, rule = pl.DataFrame({"a": [float("nan"), 1.0]}), r.satisfies(pl.col("a").is_not_null())
    assert values(frame, rule, r.satisfies(pl.col("a").is_not_nan())) == [0, 1]
    assert values(frame.to_pandas(), rule) == [1]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (pl.col("amont") > 0, "Did you mean 'amount'"),
        (pl.col("amount"), "gives Float64 values"),
        (pl.col("id", "amount") > 0, "gives 2 columns"),
        (POSITIVE.drop_nulls(), "4 values for 5 rows"),
        (POSITIVE.head(1), "1 values for 5 rows"),
        (pl.col("shop").cast(pl.Int8) > 0, "raised InvalidOperationError"),
        (pl.col("id").map_elements(lambda n: {}[n], pl.Boolean), "KeyError"),
    ],
)
def test_a_wrong_expression_fails_alone(expression, message):
    said, rows = values(ORDERS, r.satisfies(expression), r.row_count())
    assert message in said
    assert rows == 5


def test_a_database_is_not_read_out():
    relation = duckdb.sql("select 1 as amount")
    for said in values(relation, r.satisfies(POSITIVE), r.custom(positive)):
        assert "works on frames and files" in said


def test_a_function_gets_the_kind_of_frame_that_was_given(orders):
    seen = []
    assert values(orders, r.custom(lambda frame: seen.append(frame) or 7)) == [7]
    assert [type(each) for each in seen] == [pl.DataFrame if hasattr(orders, "suffix") else type(orders)]


def test_a_function_of_rows_has_thresholds_and_bad_rows_and_is_called_once(orders):
    calls = []
    rule = r.custom(lambda frame: calls.append(1) or POSITIVE, expect="< 30%", name="positive")
    report = dq.check(orders, [rule])
    assert (report[rule].status, report[rule].share, report[rule].skipped) == ("critical", 0.4, 1)
    assert column(report.bad_rows(), "id") == [2, 5]
    assert list(report.split(broken_rules=True)[1]["broken_rules"].to_list()[0]) == ["positive"]
    assert "positive" in report.to_html()
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("data", "function"),
    [
        (ORDERS, lambda frame: [each < 4 for each in frame["id"]]),
        (ORDERS, lambda frame: frame["id"].to_numpy() < 4),
        (ORDERS.lazy(), lambda frame: frame.select(pl.col("id") < 4)),
        (ORDERS.to_arrow(), lambda frame: pc.less(frame["id"], 4)),
        (ORDERS.to_pandas().set_axis(list("edcba")), lambda frame: frame.sort_values("amount")["id"] < 4),
        (ORDERS.to_pandas().set_axis([0] * 5), lambda frame: (frame["id"] < 4).astype(object)),
    ],
)
def test_answers_in_each_form_pick_the_same_rows(data, function):
    assert column(dq.check(data, r.custom(function)).bad_rows(), "id") == [4, 5]


def test_a_number_or_one_verdict():
    assert only(ORDERS, r.custom(total)).status == "measured"
    assert only(ORDERS.to_pandas(), r.custom(total, expect="> 40")).message == "34, expected > 40"
    numbers = [lambda _: np.float32(0.5), lambda _: pa.scalar(0.5), lambda _: pl.col("id").min() / 2]
    assert values(ORDERS, *map(r.custom, numbers)) == [0.5] * 3
    report = dq.check(ORDERS, [r.custom(lambda frame: len(frame) > 9), r.custom(lambda _: np.True_)])
    assert [result.status for result in report] == ["critical", "passed"]
    assert len(report.split()[0]) == 5


def test_where_by_and_scope_choose_what_the_function_sees(orders):
    largest = r.custom(lambda _: pl.col("id") < pl.col("id").max(), by="shop", where="id < 5")
    report = dq.check(orders, [largest, r.custom(lambda _: pl.col("id").sum(), by="shop")], scope="id > 1")
    assert column(report.bad_rows(), "id") == [2, 4]
    assert dict(report[1].groups.select("shop", "value").rows()) == {"x": 2, "y": 12}
    assert values(orders, r.custom(lambda _: POSITIVE, where="id > 9", by="shop")) == [0]


def test_a_function_cannot_change_the_users_frame():
    def meddle(frame):
        frame.loc[:, "id"] = 0
        return 0

    frame = pd.DataFrame({"id": [1, 2]})
    assert values(frame, r.custom(meddle), r.sum("id")) == [0, 3]
    assert frame["id"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda frame: frame["amont"], "raised KeyError"),
        (lambda frame: None, "returned None"),
        (lambda frame: "yes", "returned a str"),
        (lambda frame: float("nan"), "returned NaN"),
        (lambda frame: frame["id"], "5 Int64 values for 5 rows"),
        (lambda frame: frame.head(2)["id"] > 0, "2 Boolean values for 5 rows"),
        (lambda frame: (frame["id"] > 0).set_axis(list("abcde")), "another index"),
    ],
)
def test_a_wrong_function_is_an_error_and_no_row_is_good(function, message):
    report = dq.check(ORDERS.to_pandas(), [r.custom(function)])
    assert report.blocked
    assert message in report[0].message
    with pytest.raises(dq.DqError, match="No row is known to be good"):
        report.split()


def test_functions_that_differ_have_different_histories():
    def above(limit):
        return lambda frame: frame["id"] > limit

    functions = [above(1), above(2), above(ORDERS), lambda f: 1, lambda f: 2, total, partial(total, 1)]
    assert len({r.custom(each).metric_key for each in functions}) == len(functions)
    assert r.custom(above(1)).metric_key == r.custom(above(1), returns="rows").metric_key


def test_two_functions_of_one_name_are_not_saved_as_one(tmp_path):
    rules = []
    for value in (1, 2):
        exec(f"def same(frame): return {value}", names := {"__name__": "__main__"})
        rules.append(r.custom(names["same"]))
    assert [only(ORDERS, rule).value for rule in rules] == [1, 2]
    with pytest.raises(dq.DefinitionError, match="Two different functions are called same"):
        dq.Workspace(tmp_path).save(dq.Monitor("orders", rules=rules))


def test_a_backtest_sees_each_period_alone():
    rules = [r.custom(total), r.custom(positive), r.satisfies(pl.col("id") > pl.col("id").min())]
    rules.append(r.satisfies(POSITIVE))
    past = dq.backtest(ORDERS, rules, over="day")
    assert [line.frame["value"].to_list() for line in past.lines] == [[9, 25], [1, 1], [1, 1], [1, 1]]


def test_a_monitor_keeps_history_and_problem_rows(tmp_path):
    ws = dq.Workspace(tmp_path)
    rules = [r.custom(total, expect=dq.Fluctuation("1d")), r.custom(positive, retain=True)]
    ws.save(dq.Monitor("orders", rules=[*rules, r.satisfies(POSITIVE, retain=True)]))
    ws.run("orders", at="2026-03-01", data=ORDERS)
    run = ws.run("orders", at="2026-03-02", data=pl.concat([ORDERS] * 2))
    assert [(result.status, result.value) for result in run] == [("critical", n) for n in (68, 4, 4)]
    assert column(ws.problem_rows(run.run_id), "id") == [2] * 4 + [5] * 4
    assert ws.report(run.run_id)[1].share == 0.4
    assert ws.history("orders").to_polars()["value"].sum() == 34 + 68 + 2 * (2 + 4)


def test_yaml_keeps_only_names_and_loading_runs_nothing(tmp_path, forget):
    rules = [r.custom(positive), r.satisfies(POSITIVE)]
    dq.save_rules(rules, path := tmp_path / "rules.yaml")
    assert dq.load_rules(path) == rules == [eval(repr(rule)) for rule in rules]
    assert values(ORDERS, *dq.load_rules(path)) == [2, 2]
    forget()
    for said in values(ORDERS, *dq.load_rules(path), r.custom("builtins.len")):
        assert "is not known here" in said


def test_pickle_carries_the_code_where_it_can(forget):
    rules = pickle.dumps([r.custom(positive), r.row_count(where=POSITIVE)])
    report = pickle.dumps(dq.check(ORDERS, [r.custom(lambda frame: frame["id"] > 1)]))
    forget()
    assert values(ORDERS, *pickle.loads(rules)) == [2, 2]
    assert pickle.loads(report)[0].value == 1


def test_a_backtest_judges_again_by_the_new_threshold():
    past = dq.backtest(ORDERS, [r.custom(total, expect="> 0")], over="day")
    again = past.rejudge([r.custom(total, expect="> 10")])
    assert again.to_polars()["status"].to_list() == ["critical", "passed"]


def test_explaining_a_number_that_is_no_sum_of_its_parts():
    frame = pl.DataFrame({"shop": ["x", "y"] * 50, "amount": [1.0, 2.0] * 50})
    now = frame.with_columns(amount=pl.when(shop="y").then(9.0).otherwise("amount"))
    report = dq.check(now, r.custom(lambda frame: frame["amount"].max()))
    assert "shop = y" in str(report.explain(0, against=frame, by="shop")).splitlines()[0]


def test_an_expression_reads_much_as_it_was_typed():
    typed = (pl.col("a") < pl.col("a").max() - 1) & pl.col("s").is_in(["([", "b"])
    assert r.satisfies(typed).label == '(col("a") < (col("a").max() - 1)) & col("s").is_in(["([", "b"])'


def test_the_command_line_imports_the_code_that_it_is_given(tmp_path):
    ORDERS.write_csv(tmp_path / "orders.csv")
    (tmp_path / "shop_checks.py").write_text(
        "import polars as pl\nfrom dqkit import rules as r\n"
        "RULE = r.satisfies(pl.col('amount') > 0)\n"
        "def large(frame): return frame['id'] > 3\n"
    )
    dq.save_rules([r.custom("large"), r.satisfies(POSITIVE)], tmp_path / "rules.yaml")
    command = ["--import", "shop_checks.py", "check", "orders.csv", "--rules", "rules.yaml"]
    done = subprocess.run(
        [sys.executable, "-m", "dqkit.cli", *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "3 of 5 rows" in done.stdout
    assert "2 of 5 rows" in done.stdout
