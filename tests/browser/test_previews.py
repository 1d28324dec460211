"""Previews on a table that others change: on a server, and in a file."""

import pytest
import sqlalchemy as sa

from tests.browser.lab import expect, on_show, press
from tests.servers import PASSWORD

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]

_VISITS = """
create table visits as
select n as id, date '2026-01-01' + n / 10 as day, case when n in (7, 8) then 140 else 30 end as age
from generate_series(0, 599) n where n not between 502 and 509
"""
_ON_POSTGRES = """
import os, dqkit as dq
from dqkit import rules as r
os.environ["PASSWORD"] = {password!r}
rules = [r.between("age", 0, 120), r.row_count(expect=dq.Fluctuation("1d", warn="50%", direction="drop"))]
dq.workbench(dq.table({url!r}, "visits"), rules)
"""


def test_rules_are_previewed_on_postgres_and_checked_again(postgres_url, notebook):
    with sa.create_engine(
        postgres_url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool
    ).connect() as server:
        server.exec_driver_sql("create database previews")
    url = postgres_url.replace("/postgres", "/previews")
    database = sa.create_engine(url, poolclass=sa.NullPool)
    with database.begin() as connection:
        connection.exec_driver_sql(_VISITS)

    out = notebook.run(_ON_POSTGRES.format(password=PASSWORD, url=url.replace(PASSWORD, "${PASSWORD}")))
    on_show(out.get_by_role("row", name="critical")).click()
    expect(out.get_by_text("2 bad rows")).to_be_visible()
    expect(out.get_by_role("cell", name="140")).to_have_count(2)
    out.get_by_label("At most").fill("20")
    expect(out.get_by_text("The first 200 bad rows")).to_be_visible()
    press(out, "Cancel")

    # One day of the sixty has two rows in place of ten.
    on_show(out.get_by_role("row", name="row count")).click()
    expect(out.get_by_text("Would have raised 1 alert")).to_be_visible()
    expect(out.get_by_text("Over 60 days")).to_be_visible()
    expect(out.locator(".dq-figure .point").first).to_be_visible()
    press(out, "Cancel")

    with database.begin() as connection:
        connection.exec_driver_sql("update visits set age = 30")
    press(out, "Check again")
    expect(on_show(out.get_by_role("row", name="passed"))).to_contain_text("age is between")


def test_a_double_click_deletes_one_rule_and_a_changed_file_is_noticed(notebook):
    (notebook.folder / "a.csv").write_text("id,age\n1,140\n")
    out = notebook.run(
        "import dqkit as dq\nfrom dqkit import rules as r\n"
        "(bench := dq.workbench('a.csv', [r.unique('id'), r.not_null('id'), r.between('age', 0, 120)]))"
    )
    expect(out.get_by_text("1 critical")).to_be_visible()
    # Slow enough for the next row to have moved up under the pointer.
    on_show(out.get_by_role("button", name="Delete")).first.hover()
    for clicks in (1, 2):
        notebook.page.mouse.down(click_count=clicks), notebook.page.mouse.up(click_count=clicks)
        expect(out.get_by_text("Deleted 1 rule.")).to_be_visible()
        on_show(out.get_by_role("button", name="Delete")).first.hover()
    notebook.settle()
    assert notebook.value("bench.rules") == ["r.unique('id')", "r.not_null('id')"]

    (notebook.folder / "a.csv").write_text("id,age\n1,40\n1,41\n")
    expect(out.get_by_text("1 critical · 1 passed")).to_be_visible()
