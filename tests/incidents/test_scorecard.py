from datetime import timedelta

import pytest

import dqkit as dq
from dqkit import rules as r
from tests.incidents.depot import rows, with_gaps

RULES = [r.not_null("amount"), r.unique("id"), r.row_count(), r.not_null("day", enabled=False)]


@pytest.fixture
def ws(depot):
    """Sunday 1 March is backfilled, and `a` fails from Monday noon until Tuesday noon."""
    depot.watch("a", rules=RULES, owner="ana", tags=["gold", "sales"])
    depot.watch("b", rules=RULES[:1], tags="gold")
    rows(0).write_parquet(depot.folder / "spare.parquet")
    depot.run("b", 0, lambda frame: frame)
    depot.run("a", 0, with_gaps)
    depot.run("a", 0, with_gaps)
    depot.ws.test_run("a")
    depot.run("a", 1)
    return depot.ws


def test_it_counts_each_periods_last_judged_checks(ws):
    card = ws.scorecard()
    assert card.to_polars().drop("period").rows() == [
        ("a.parquet", 2, 2, 1.0, 1.0, 0.5, 0, None),
        ("a.parquet", 4, 3, 0.75, 1.0, 0.5, 1, timedelta(days=1)),
        ("b.parquet", 1, 1, 1.0, 1.0, 0.25, 0, None),
        ("b.parquet", 1, 1, 1.0, 1.0, 0.25, 0, None),
    ]
    assert (card.unwatched, card.total.table_coverage, card.total.column_coverage) == (
        ["spare.parquet"],
        2 / 3,
        3 / 8,
    )
    assert [list(trace.y) for trace in card.plot().data] == [[1, 0.75], [1, 0.8]]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("owner", [("ana", 6, 5, 1), ("(no owner)", 2, 2, 0)]),
        ("tag", [("sales", 6, 5, 1), ("gold", 8, 7, 1)]),
        ("dimension", [("completeness", 5, 4, 1), ("uniqueness", 3, 3, 0)]),
    ],
)
def test_it_is_also_by_owner_tag_and_dimension(ws, by, expected):
    assert ws.scorecard(by, "1mo").to_polars()[by, "checks", "passed", "incidents"].rows() == expected


def test_it_opens_the_report_of_all_monitors_and_keeps_names_as_text(ws):
    ws.reopen_incident(1)
    ws.update_incident(1, owner="<b>ana</b>")
    page = ws.to_html()
    assert page.index("Scorecard") < page.index("&lt;b&gt;ana") < page.index("each with its latest run")
    assert "Scorecard" not in ws.to_html(monitors="b")


def test_an_empty_workspace_and_a_source_that_is_gone_have_one_too(desk):
    assert desk.ws.scorecard().to_polars().is_empty() and desk.ws.scorecard().plot()
    desk.ws.add_source("old", "gone.duckdb")
    assert "old did not answer" in repr(desk.ws.scorecard())
    with pytest.raises(dq.DefinitionError, match="Did you mean 'owner'"):
        desk.ws.scorecard("owners")
