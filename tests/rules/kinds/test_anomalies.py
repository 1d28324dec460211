"""A made-up shop's days, with one thing done to the last of them."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.engine.frames.fast import routing, weighted
from dqkit.engine.scoped_table import ScopedTable
from dqkit.sources.open import open_source

START, DAYS = date(2026, 1, 5), 30
RULE = r.anomalies(
    segments={"country": ["DE", "FR", "PL"]}, formats={"sku": r"[A-Z]{2}-\d{4}"}, severity="weak"
)
amount, city, sku, at = map(pl.col, ("amount", "city", "sku", "at"))
HALF = pl.int_range(pl.len()) % 2 == 0


def day(number, rows=400, seed=0):
    random = np.random.RandomState(1_000 * seed + number)
    rows += random.randint(-rows // 20, rows // 20 + 1)
    midnight = datetime(2026, 1, 5) + timedelta(number)
    return pl.DataFrame(
        {
            "day": midnight.date(),
            "at": [midnight + timedelta(seconds=int(each)) for each in random.randint(28_800, 72_000, rows)],
            "country": random.choice(["DE", "FR", "PL"], rows, p=[0.5, 0.4, 0.1]),
            "city": random.choice(["Lyon", "Berlin", "Gdansk", "Bonn", "Nantes"], rows),
            "sku": [f"AB-{each:04}" for each in random.randint(0, 10_000, rows)],
            "amount": random.lognormal(3, 0.5, rows).round(2),
            "weight": random.lognormal(7, 0.3, rows).round(2),
            "paid": random.rand(rows) < 0.8,
        }
    )


GOOD = [day(number) for number in range(DAYS + 20)]


def results(days, rule=RULE, load=lambda frame: frame):
    return dq.backtest(load(pl.concat(days)), [rule], over="day", timezone="UTC").lines[0].results


def changed(*columns):
    return lambda rows: rows.with_columns(*columns)


FAULTS = {
    "half load": (lambda rows: rows.head(200), r"200 rows arrived, half the usual \d+$"),
    "double load": (
        lambda rows: pl.concat([rows, rows]),
        "half of the rows are exact repeats: each is there twice$",
    ),
    "some twice": (
        lambda rows: pl.concat([rows, rows.head(40)]),
        r"9% of the rows are exact repeats \(usually 0%\)$",
    ),
    "loaded again": (
        lambda rows: GOOD[DAYS - 2].with_columns(day=rows["day"][0]),
        "the rows are those of 2026-02-02, loaded again$",
    ),
    "segment gone": (
        lambda rows: rows.filter(pl.col("country") != "PL"),
        r"country = PL is gone \(usually 10% of rows\)$",
    ),
    "segment renamed": (
        changed(pl.col("country").replace("FR", "FX")),
        r"country has uncommon or new values in \d\d% of rows \(usually 0%\)$",
    ),
    "missing": (changed(pl.when(HALF).then(amount)), r"amount is missing in 50% of rows \(usually 0%\)$"),
    "missing together": (
        changed(pl.when(HALF).then(pl.col("amount", "city"))),
        "city and amount are missing in 50%",
    ),
    "defaulted": (changed(pl.when(HALF).then(amount).otherwise(0)), "amount is 0 in 50% of rows"),
    "defaulted within range": (
        changed(pl.when(HALF).then(amount).otherwise(19.99)),
        "amount holds one and the same value in 50%",
    ),
    "placeholder": (
        changed(pl.when(HALF).then(city).otherwise(pl.lit("N/A"))),
        "city holds a placeholder such as N/A in 50%",
    ),
    "stuck": (changed(amount.first()), "amount holds one and the same value in every row"),
    "unit": (changed(amount * 10), "amount is ten times its usual size$"),
    "sign": (changed(-amount), "amount is negative in every row"),
    "precision": (changed(amount.round()), "amount is a whole number in every row"),
    "case": (
        changed(city.str.to_uppercase()),
        r"city has lower-case letters in 0% of rows \(usually 100%\)$",
    ),
    "padding": (changed(city + " "), "city has outer spaces in every row"),
    "cut short": (changed(city.str.head(2)), r"city is \d\d% of its usual length$"),
    "format": (changed(sku.str.replace("-", "/")), "sku breaks its usual format in every row"),
    "clock": (changed(at - timedelta(hours=6)), "at is 6h earlier than usual$"),
    "swap": (
        changed(amount.alias("weight"), pl.col("weight").alias("amount")),
        "amount and weight look swapped$",
    ),
    "flag": (changed(~pl.col("paid")), r"paid is true in \d\d% of rows"),
}


def test_a_short_load_does_not_blame_the_value_that_it_leaves_commonest():
    basket = pl.int_range(pl.len()).clip(23).alias("basket")
    days = [each.with_columns(basket) for each in GOOD[:DAYS]]
    said = results([*days[:-1], days[-1].head(80)], r.anomalies("basket"))[-1].message
    assert said.startswith("80 rows arrived") and "same value" not in said


@pytest.mark.parametrize(("spoil", "said"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_one_finding_in_plain_words_and_the_next_day_passes(spoil, said):
    *_, before, bad, after = results([*GOOD[:DAYS], spoil(GOOD[DAYS]), GOOD[DAYS + 1]])
    assert (before.status, bad.status.failed, bad.value, after.status) == ("passed", True, 1, "passed")
    assert pl.Series([bad.message]).str.contains(f"^{said}").item(), bad.message


@pytest.mark.parametrize("rows", [20, 200, 2_000])
def test_good_days_are_quiet_at_any_size(rows):
    statuses = [each.status for each in results([day(number, rows, seed=1) for number in range(60)])]
    assert statuses == ["learning"] * 7 + ["passed"] * 53


def signals(data):
    with ScopedTable(open_source(data), datetime(2026, 2, 1, tzinfo=ZoneInfo("UTC"))) as table:
        return table.read([RULE.replace(cols=["city", "sku", "amount", "paid"])])[0].state


def test_every_source_gives_the_same_signals(load):
    rows = GOOD[0].head(40).with_columns(pl.when(HALF).then(city + " ").otherwise(pl.lit("Köln")), -amount)
    found = signals(load(rows))
    assert found == pytest.approx(signals(rows))
    assert [found["city", name] for name in ("padded", "foreign", "lower", "digits")] == [0.5, 0.5, 1, 0]
    assert (found["amount", "negative"], found["amount", "hundredths"], found["sku", "format"]) == (1, 1, 0)


@pytest.mark.parametrize("held", [10**9, 2_000, 1])
def test_the_fast_path_says_what_the_plain_one_does(held, monkeypatch):
    rows = pl.concat([*GOOD[:12], changed(amount * 100, city + " ")(GOOD[12])]).with_row_index("id")
    plain, plain_signals = results([rows]), signals(rows)
    monkeypatch.setattr(routing, "FEWEST_ROWS", 0)
    monkeypatch.setattr(weighted, "_HELD_CELLS", held * 6)
    assert results([rows]) == plain and plain[-1].value == 2
    assert signals(rows) == pytest.approx(plain_signals)


def test_a_weak_rule_takes_a_level_after_14_periods_and_watches_the_rest_meanwhile():
    dearer = [rows.with_columns(amount * 100) for rows in GOOD[DAYS:]]
    dearer[5], dearer[17] = (each.with_columns(city + " ") for each in (dearer[5], dearer[17]))
    found = results([*GOOD[:DAYS], *dearer])[DAYS:]
    assert "".join(each.status[0] for each in found) == "c" * 14 + "pppcpp"
    assert [each.value for each in found[4:7]] == [1, 2, 1]
    assert found[14].new_levels and "Took a new level: amount is a hundred times" in found[14].message


def test_a_strong_rule_never_takes_a_level_and_no_rule_takes_an_empty_column():
    for rule, change in (
        (RULE.replace(severity="strong"), amount * 100),
        (RULE, pl.when(False).then(amount)),
    ):
        found = results([*GOOD[:DAYS], *map(changed(change), GOOD[DAYS:])], rule)[DAYS:]
        assert {each.status for each in found} == {"critical"}
        assert ("accept_level" in found[-1].message) == (rule.severity == "strong")


def test_a_table_that_seldom_changes_may_repeat_itself():
    days = [GOOD[number // 10].with_columns(day=START + timedelta(number)).drop("at") for number in range(40)]
    assert not any(each.status.failed for each in results(days))


def test_counts_that_are_all_even_by_chance_are_no_double_load():
    def labels(number, *counts):
        return pl.DataFrame({"day": START + timedelta(number), "label": np.repeat(["a", "b"], counts)})

    usual = [labels(number, 45 - number % 3, 44 + 2 * (number % 2) + 1) for number in range(20)]
    assert results([*usual, labels(20, 44, 46)], r.anomalies())[-1].status == "passed"
    assert "each is there twice" in results([*usual, labels(20, 90, 92)], r.anomalies())[-1].message


def test_an_ignored_or_absent_column_raises_nothing():
    rule = RULE.replace(ignore=["amount", "gone"], segments={"gone": ["x"]})
    assert results([*GOOD[:DAYS], GOOD[DAYS].with_columns(amount * 10)], rule)[-1].status == "passed"


def test_a_monitor_learns_from_its_runs_as_a_backtest_does_even_when_a_column_is_added(tmp_path):
    days = [*(rows.drop("weight") for rows in GOOD[:5]), *GOOD[5:20], GOOD[20].with_columns(amount * 10)]
    ws = dq.Workspace(tmp_path)
    ws.save(dq.Monitor("m", rules=[RULE], timezone="UTC"))
    runs = [ws.run("m", at=rows["day"][0], data=rows) for rows in days]
    assert [run.status for run in runs] == ["learning"] * 7 + ["passed"] * 13 + ["critical"]
    assert ws.report(runs[-1].run_id).results[0].message == "amount is ten times its usual size"


def test_it_needs_history_and_takes_no_fixed_limit():
    assert "a single check has none" in dq.check(GOOD[0], [RULE]).results[0].message
    for options in ({"expect": "= 0"}, {"by": "country"}, {"formats": {"sku": "("}}):
        with pytest.raises(dq.DefinitionError):
            r.anomalies(**options)
